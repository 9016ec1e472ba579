-- Numbered purses that wander between worlds and into timers. Each edition multiplies the gold by ten,
-- so a purse that was migrated twice, or not at all, shows. The third has a bug that the fourth mends.
local wd = require "worldd"
local EDITION = require "edition"

local PLACES = { "north", "south", "west" }

wd.settings { tick_rate = 20 }

wd.register("Purse", { number = "u32", gold = "u32" })
wd.register("Bank", { is_closed = "bool" }, { unique = true })

local function keep(world, purse)
  world:create { Purse = { number = purse.number, gold = purse.gold } }
end

local function bank_of(world)
  return world:query({ all = { "Bank" } }).rows[1]
end

wd.on_create(function(world, args)
  world:create { "Bank" }
  for number = args.first, args.first + args.count - 1 do
    keep(world, { number = number, gold = 10 ^ (EDITION - 1) })
  end
end)

local function tenfold(_, purse)
  purse.gold = purse.gold * 10
  return purse
end

for edition = 2, EDITION do
  wd.migration("edition " .. edition, function(world)
    world:each({ all = { "Purse" } }, function(_, _, purse) purse.gold = purse.gold * 10 end)
  end, { mail = tenfold, messages = tenfold })
end

wd.system("wander", {
  run = function(world)
    local bank, row = bank_of(world), world:query({ all = { "Purse" } }, { limit = 1 }).rows[1]
    if not row or bank[2].Bank.is_closed or world:random() > 0.15 then
      return
    end
    local purse = row[2].Purse
    world:destroy(row[1])
    if world:random() < 0.2 then
      world:send(bank[1], "Ripe", purse, { seconds = world:random() })
    else
      purse.bounces = world:random() < 0.2
      world:post(PLACES[math.random(#PLACES)], "receive", purse)
    end
  end,
})

wd.command("receive", {
  args = { number = "u32", gold = "u32", bounces = "bool" },
  roles = { "world" },
  run = function(world, purse)
    if purse.bounces then
      world:reject("return to sender")
    end
    keep(world, purse)
  end,
})

local function take_back(world, purse)
  assert(EDITION ~= 3 or purse.number % 4 ~= 0, "the third edition's bug")
  keep(world, purse)
end

wd.on_returned(function(world, _, purse) take_back(world, purse) end)
wd.on_message("Ripe", function(world, _, purse) take_back(world, purse) end)
