-- The kinds of fighter.
local wd = require "worldd"
local weapons = require "weapons"

local prefabs = {}

---@class FighterKind
---@field team string
---@field health integer
---@field armor integer?
---@field speed number
---@field weapon Weapon
---@field with table<string, any>? further components
---@field children table<string, string>?

--- Declares a prefab with all that the rules of combat need.
---@param name string
---@param kind FighterKind
function prefabs.fighter(name, kind)
  local components = {
    Fighter = { kind = name, team = kind.team, speed = kind.speed },
    Position = {},
    Velocity = {},
    Health = { value = kind.health, max = kind.health },
    Armor = { value = kind.armor or 0 },
    Mana = {},
    Weapon = kind.weapon,
    AttackCooldown = {},
    LastBlow = {},
    Score = {},
    [kind.weapon.range > 5 and "Ranged" or "Melee"] = true,
  }
  for component, value in pairs(kind.with or {}) do
    components[component] = value
  end
  wd.prefab(name, { components = components, children = kind.children })
end

--- Declares a fighter that the systems in bots.lua play. Its team is also its tag.
---@param name string
---@param kind FighterKind
local function bot(name, kind)
  local with = kind.with or {}
  with[kind.team], with.Bot, with.Acceleration, with.Destination, with.Target = true, true, {}, {}, {}
  kind.with = with
  prefabs.fighter(name, kind)
end

wd.prefab("Sword", { components = { Item = { kind = "Sword" }, Position = {}, Offset = { x = 1.2, y = -0.4 } } })

bot("Raider", { team = "Goblin", health = 50, speed = 9, weapon = weapons.dagger, with = { Recruitable = true } })
bot("Slinger", { team = "Goblin", health = 40, speed = 8, weapon = weapons.sling })
bot("Miner", { team = "Dwarf", health = 100, armor = 3, speed = 5, weapon = weapons.pick })
bot("Guard", {
  team = "Dwarf", health = 90, armor = 2, speed = 5, weapon = weapons.mace,
  with = { Shield = {}, Recruitable = true },
})
bot("Archer", { team = "Elf", health = 60, speed = 7, weapon = weapons.bow, with = { Recruitable = true } })
bot("Mage", { team = "Elf", health = 50, speed = 6, weapon = weapons.staff })
bot("Hunter", { team = "Human", health = 70, armor = 1, speed = 7, weapon = weapons.bow })
bot("Knight", {
  team = "Human", health = 90, armor = 2, speed = 6, weapon = weapons.sword,
  with = { Shield = {}, Mortal = true },
  children = { sword = "Sword" },
})
bot("Colossus", {
  team = "Golem", health = 180, armor = 2, speed = 3.5, weapon = weapons.boulder,
  with = { Durability = {} },
})

return prefabs
