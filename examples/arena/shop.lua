-- The shopkeeper, who idles until somebody interacts with him, and then shows his shop.
local wd = require "worldd"
local field = require "field"
local weapons = require "weapons"

local shop = { OPEN_SECONDS = 8 }

---@class Ware
---@field name string
---@field price integer in gold
---@field gives table<string, any> values to set on the buyer

--- The shop's weapons are finer than those that bots carry.
---@param weapon Weapon
---@param price integer
---@return Ware
local function weapon_ware(weapon, price)
  local fine = {
    name = weapon.name,
    damages = weapon.damages,
    damage = weapon.damage * 3,
    range = weapon.range + 2,
    seconds = weapon.seconds / 2,
    mana = math.ceil(weapon.mana / 3),
  }
  return { name = weapon.name, price = price, gives = { Weapon = fine } }
end

---@type Ware[]
shop.WARES = {
  { name = "Shield", price = 15, gives = { Shield = { value = 100, max = 100 } } },
  { name = "Armor", price = 30, gives = { Armor = { value = 8 } } },
  weapon_ware(weapons.mace, 20),
  weapon_ware(weapons.pick, 20),
  weapon_ware(weapons.bow, 30),
  weapon_ware(weapons.staff, 50),
}

wd.register("Shopkeeper", {})
wd.register("ShopOpen", {})

--- Sends the wares to the player, if any, whose entity this is.
---@param world worldd.World
---@param keeper worldd.Entity
---@param customer worldd.Entity
local function show_wares(world, keeper, customer)
  local player = world:has(customer, { "@owner" }) and world:get(customer, { "@owner" })["@owner"]
  if player then
    world:emit("shop", { keeper = keeper, wares = shop.WARES }, { to = player })
  end
end

-- Both states return their waits, so a restart finds the shopkeeper exactly where he was.
wd.machine("Shopkeeper", {
  start = "Idle",
  states = {
    Idle = function(world, self)
      world:remove(self.entity, { "ShopOpen" })
      return "ShowShop", { message = "Interact" }
    end,
    ShowShop = function(world, self)
      if not self.message then
        return "Idle"
      end
      self.vars.visits = (self.vars.visits or 0) + 1
      world:add(self.entity, { "ShopOpen" })
      show_wares(world, self.entity, self.message.interactor)
      return "ShowShop", { message = "Interact", seconds = shop.OPEN_SECONDS }
    end,
  },
})

---@param world worldd.World
function shop.place(world)
  world:create { Shopkeeper = true, Position = field.CENTRE, ["@machine"] = { name = "Shopkeeper" } }
end

return shop
