-- Damage to a component that is chosen at run time. To make another type damageable, bind it.
local wd = require "worldd"

wd.interface("Damageable", { "apply_damage" })

wd.bind("Vitality", "Damageable", {
  apply_damage = function(self, amount)
    self.value = math.max(self.value - amount, 0)
  end,
})

wd.bind("Durability", "Damageable", {
  apply_damage = function(self, amount)
    self.value = math.max(self.value - math.max(amount - self.hardness, 1), 0)
  end,
})

wd.visitor("damage", {
  interface = "Damageable",
  unconstrained = function(world, component, args)
    return function(entity, value)
      component.methods.apply_damage(value, args.amount)
    end
  end,
})

---@param world worldd.World
---@param victim worldd.Entity
---@param component string
---@param amount integer
return function(world, victim, component, amount)
  world:visit("damage", { component }, { target = victim, args = { amount = amount } })
end
