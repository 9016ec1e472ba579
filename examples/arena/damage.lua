-- Damage to a component that is chosen at run time.
local wd = require "worldd"

local function wound(self, amount)
  self.value = math.max(self.value - amount, 0)
end

local function chip(self, amount)
  wound(self, math.max(amount - self.hardness, 1))
end

-- The visitor is for tools: it damages any target, in whichever components have a type that is bound.
wd.interface("Damageable", { "apply_damage" })
wd.bind("Vitality", "Damageable", { apply_damage = wound })
wd.bind("Durability", "Damageable", { apply_damage = chip })

wd.visitor("damage", {
  interface = "Damageable",
  unconstrained = function(world, component, args)
    return function(entity, value)
      component.methods.apply_damage(value, args.amount)
    end
  end,
})

-- A blow has one victim and is struck in a system's loop, where a ref is far cheaper than a visit.
---@type table<string, fun(self: worldd.Ref, amount: integer)>
return { Health = wound, Shield = wound, Durability = chip }
