local wd = require "worldd"

wd.register("Seed", { woken = "u32" })
wd.register("Sprout", { of = "entity" })

wd.system("sprout", {
  query = { all = { "Seed" } },
  each = function(world, entity)
    world:create({ Sprout = { of = entity } })
    world:send(entity, "Wake", nil, { seconds = entity % 101 / 100 })
  end,
})

wd.on_message("Wake", function(world, entity)
  local seed = world:ref(entity, "Seed")
  seed.woken = seed.woken + 1
end)
