-- Traders pass gold about, within a world and by mail, and each world counts the trades it has made.
local wd = require "worldd"

wd.settings { tick_rate = 200 }
wd.register("Trader", { number = "u32", gold = "i64" }, { index = { "number" } })
wd.register("Receipts", { customer = "string", count = "u32" }, { index = { "customer" } })
wd.register("Scenery", "f64")

wd.on_create(function(world)
  for number = 1, 8 do
    world:create({ Trader = { number = number, gold = 1000 } })
  end
  world:create({ Scenery = 1 }, { count = 5000 })
end)

local function find(world, component, field, value)
  local row = world:query({ where = { { component .. "." .. field, "=", value } } }).rows[1]
  return world:ref(row and row[1] or world:create({ [component] = { [field] = value } }), component)
end

local function pay(world, number, gold)
  local trader = find(world, "Trader", "number", number)
  trader.gold = trader.gold + gold
end

wd.command("trade", {
  args = { payer = "u32", payee = "u32", gold = "i32", abroad = "string" },
  run = function(world, args)
    pay(world, args.payer, -args.gold)
    if args.abroad == "" then
      pay(world, args.payee, args.gold)
    else
      world:post(args.abroad, "remit", { payee = args.payee, gold = args.gold })
    end
    local receipts = find(world, "Receipts", "customer", world.caller)
    receipts.count = receipts.count + 1
    return receipts.count
  end,
})

wd.command("remit", {
  args = { payee = "u32", gold = "i32" },
  roles = { "world" },
  run = function(world, args)
    pay(world, args.payee, args.gold)
  end,
})
