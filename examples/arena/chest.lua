-- Chests. The built-in interaction AddChild brings the treasure out; a machine pays the finder.
local wd = require "worldd"

local chest = { GOLD = 15, SHOW_SECONDS = 1, REFILL_SECONDS = 15 }

local SPOTS = { { x = 27, y = 20 }, { x = 73, y = 20 }, { x = 86, y = 64 }, { x = 50, y = 88 }, { x = 14, y = 64 } }

wd.register("Chest", {})
wd.prefab("Treasure", { components = { Item = { kind = "Treasure" }, Position = {}, Offset = { y = -2 } } })

wd.machine("Chest", {
  start = "Full",
  states = {
    Full = function(world, self)
      world:set(self.entity, { AddChild = { prefab = "Treasure", name = "treasure" } })
      return "Open", { message = "Interact" }
    end,
    Open = function(world, self)
      world:remove(self.entity, { "AddChild" })
      local finder = self.message.interactor
      local gold = world:has(finder, { "Gold" }) and world:ref(finder, "Gold")
      if gold then
        gold.value = gold.value + chest.GOLD
      end
      return "Empty", { seconds = chest.SHOW_SECONDS }
    end,
    Empty = function(world, self)
      for _, child in ipairs(world:family(self.entity).children) do
        world:destroy(child[1])
      end
      return "Full", { seconds = chest.REFILL_SECONDS }
    end,
  },
})

---@param world worldd.World
function chest.place(world)
  for _, spot in ipairs(SPOTS) do
    world:create { Chest = true, Position = spot, ["@machine"] = { name = "Chest" } }
  end
end

return chest
