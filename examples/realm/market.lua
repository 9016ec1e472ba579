-- Each zone's market buys and sells at its own prices, from a stock that everyone can see.
local wd = require "worldd"
local traders = require "traders"
local zones = require "zones"

local market = { FIRST_STOCK = { gold = 5000, wool = 500, iron = 500 } }

wd.register("Stock", "Goods", { unique = true })
wd.register("Prices", { wool = "u32", iron = "u32" })

---@param world worldd.World
function market.open(world)
  world:create { Stock = market.FIRST_STOCK, Prices = zones.PRICES[world.name] }
end

---@param name string
---@param buys boolean whether it is the trader who gets the goods
local function declare_deal(name, buys)
  wd.command(name, {
    args = { good = "string", count = "u16" },
    run = function(world, args)
      local pack = world:ref(traders.find(world, world.caller), "Pack")
      local stall = world:only("Stock")
      local price = world:get(stall).Prices[args.good] or world:reject("the market deals in wool and iron")
      local stock = world:ref(stall, "Stock")
      local seller, buyer = buys and stock or pack, buys and pack or stock
      traders.move_goods(world, seller, buyer, args.good, args.count)
      traders.move_goods(world, buyer, seller, "gold", args.count * price)
      return pack
    end,
  })
end

declare_deal("buy", true)
declare_deal("sell", false)

return market
