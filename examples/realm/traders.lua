-- Each player has one trader, which is in one zone at a time, with a pack that only they can see.
local wd = require "worldd"
local zones = require "zones"

local traders = { STARTING_GOLD = 100 }

---@class Goods
---@field gold integer
---@field wool integer
---@field iron integer
wd.define_type("Goods", { gold = "u32", wool = "u32", iron = "u32" })
wd.register("Pack", "Goods", { read = "owner" })
wd.register("Trader", {})

-- It stays in the town wherever its trader is, so that nobody is given a second one.
wd.register("Citizen", { wins = "u32" })

---@param world worldd.World
---@param identity string
---@return worldd.Entity
function traders.citizen(world, identity)
  return world:owned(identity, "Citizen") or world:reject(identity .. " is no citizen of " .. world.name)
end

---@param world worldd.World
---@param identity string
---@return worldd.Entity
function traders.find(world, identity)
  return world:owned(identity, "Trader") or world:reject(identity .. " is not in " .. world.name)
end

---@param world worldd.World
---@param identity string
---@param pack Goods
function traders.place(world, identity, pack)
  world:create({ Trader = true, Pack = pack }, { owner = identity })
end

---@param world worldd.World
---@param identity string
function traders.welcome(world, identity)
  assert(world.name == zones.TOWN)
  if not world:owned(identity, "Citizen") then
    world:create({ "Citizen" }, { owner = identity })
    traders.place(world, identity, { gold = traders.STARTING_GOLD })
  end
end

--- A rejection undoes the whole command, so a deal is two of these with no checks before them.
---@param world worldd.World
---@param from Goods
---@param to Goods
---@param good string
---@param count integer
function traders.move_goods(world, from, to, good, count)
  if from[good] < count then
    world:reject("there is not enough " .. good, { has = from[good], needs = count })
  end
  from[good] = from[good] - count
  to[good] = to[good] + count
end

wd.command("give", {
  args = { to = "string", goods = "Goods" },
  defaults = { goods = { gold = 0, wool = 0, iron = 0 } },
  run = function(world, args)
    local mine = world:ref(traders.find(world, world.caller), "Pack")
    local theirs = world:ref(traders.find(world, args.to), "Pack")
    for _, good in ipairs { "gold", "wool", "iron" } do
      traders.move_goods(world, mine, theirs, good, args.goods[good])
    end
    world:emit("gift", { from = world.caller, goods = args.goods }, { to = args.to })
  end,
})

return traders
