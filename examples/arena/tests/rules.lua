-- Run with: worldd --game examples/arena --test
local test = require "worldd.test"
local chest = require "chest"
local weapons = require "weapons"

local SECOND = 20

--- A bot, and beside it a victim that stands still.
local function duel(world, attacker, victim)
  world:destroy { all = { "Bot" } }
  victim = world:create({ Position = { x = 22, y = 50 } }, { prefab = victim })
  world:remove(victim, { "Bot" })
  return world:create({ Position = { x = 20, y = 50 } }, { prefab = attacker }), victim
end

test("a mace breaks a shield before it hurts", function(world)
  local _, knight = duel(world, "Guard", "Knight")
  world:step(SECOND)
  local values = world:get(knight)
  test.equal(values.Shield.value, values.Shield.max - weapons.mace.damage)
  test.equal(values.Health.value, values.Health.max)
end)

test("a mage without mana cannot strike", function(world)
  local mage, miner = duel(world, "Mage", "Miner")
  world:set(mage, { Mana = { value = 0 } })
  world:step(2 * SECOND)
  test.equal(world:get(mage).LastBlow.victim, nil)
  world:step(2 * SECOND)
  test.equal(world:get(mage).LastBlow.victim, miner)
end)

test("a chest pays once", function(world)
  local box = world:query({ all = { "Chest" } }).rows[1][1]
  local finder = world:create { Gold = {} }
  for _ = 1, 3 do
    world:step(SECOND)
    world:interact(finder, box)
  end
  world:step()
  test.equal(world:get(finder).Gold.value, chest.GOLD)
end)
