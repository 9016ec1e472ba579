-- A world that always wants more ticks than a core can give it.
local wd = require "worldd"

wd.settings { tick_rate = 1000 }
wd.register("Spinner", { turns = "u32", height = "f64" }, { save = "snapshot" })

wd.system("spin", {
  query = { all = { "Spinner" } },
  each = function(_, entity, spinner)
    spinner.turns = spinner.turns + 1
    spinner.height = math.sin(spinner.turns + entity) * math.cos(spinner.height)
  end,
})
