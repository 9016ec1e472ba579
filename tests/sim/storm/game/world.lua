-- A bank that keeps the books from which a lost, repeated, reordered or half-done write shows.
local wd = require "worldd"

local NUMBER_OF = { north = 1, south = 2, west = 3 }

wd.settings { tick_rate = 20, leave_after_seconds = 1 }

wd.register("Gold", "u32")
wd.register("Position", { x = "f32", y = "f32" })
wd.register("Birth", "f64")
wd.register("Life", "u8")
wd.register("Book", { client = "u8", trades = "u32", sum = "u32", connection = "u32", stamp = "u32" })
wd.register("Vault", {
  runs = "u32", unseen_stamps = "u32", misordered = "u32",
  gold_out = "u32", gold_in = "u32", posted = "u32[3]", taken = "u32[3]", bounced = "u32", returned = "u32",
}, { unique = true })

wd.on_create(function(world)
  world:create { Vault = {} }
  for client = 0, 5 do
    world:create { Book = { client = client }, Gold = 100, Position = { x = client } }
  end
end)

local function first(world, query)
  return world:query(query, { select = wd.list() }).rows[1][1]
end

local function vault_of(world)
  return world:ref(first(world, { all = { "Vault" } }), "Vault")
end

local function account_of(world, client)
  return first(world, { where = { { "Book.client", "=", client } } })
end

local function withdraw(world, client, most)
  local gold = world:ref(account_of(world, client), "Gold")
  local amount = math.min(gold.value, most)
  gold.value = gold.value - amount
  return amount
end

local function credit(world, client, amount)
  local gold = world:ref(account_of(world, client), "Gold")
  gold.value = gold.value + amount
end

local function count_letter(vault, list, name)
  local counts = vault[list]
  counts[NUMBER_OF[name]] = counts[NUMBER_OF[name]] + 1
  return counts[NUMBER_OF[name]]
end

wd.on_join(function(world, identity)
  if identity == "snob" then
    world:set_sight(identity, { where = { { "Gold", ">=", 100 } } })
  end
end)

wd.system("count", {
  run = function(world)
    local vault = vault_of(world)
    vault.runs, vault.unseen_stamps = vault.runs + 1, 0
    world:emit("run", { number = vault.runs, padding = string.rep(".", 100) })
    if world:random() < 0.2 then
      world:create { Birth = world.now, Life = 10 }
    end
  end,
})

wd.system("wander", {
  query = { all = { "Position" }, where = { { "Position.x", "<", 3 } } },
  each = function(_, _, position) position.y = (position.y + 0.25) % 16 end,
})

wd.system("age", {
  query = { all = { "Life" } },
  each = function(world, entity, life)
    life.value = life.value - 1
    if life.value == 0 then
      world:destroy(entity)
    end
  end,
})

local function command(name, args, run)
  wd.command(name, { args = args, roles = { "player", "service" }, run = run })
end

-- What a cut connection had already sent may run after its successor's requests.
command("stamp", { client = "u8", connection = "u32", stamp = "u32" }, function(world, args)
  local book, vault = world:ref(account_of(world, args.client), "Book"), vault_of(world)
  if args.connection == book.connection and args.stamp <= book.stamp then
    vault.misordered = vault.misordered + 1
  elseif args.connection >= book.connection then
    book.connection, book.stamp = args.connection, args.stamp
  end
  vault.unseen_stamps = vault.unseen_stamps + 1
  return { tick = world.tick }
end)

command("trade", { client = "u8", to = "u8", number = "u32", spoils = "bool" }, function(world, args)
  local book = world:ref(account_of(world, args.client), "Book")
  local amount = withdraw(world, args.client, args.number % 30)
  book.trades, book.sum = book.trades + 1, book.sum + args.number
  if args.spoils then
    world:reject("spoilt half way")
  end
  credit(world, args.to, amount)
  return { tick = world.tick, trades = book.trades }
end)

command("mint", { birth = "f64" }, function(world, args)
  return { tick = world.tick, entity = world:create { Birth = args.birth, Life = 20 } }
end)

command("remit", { client = "u8", to = "string", bounces = "bool" }, function(world, args)
  local vault = vault_of(world)
  local letter = { client = args.client, amount = withdraw(world, args.client, 5) }
  vault.gold_out = vault.gold_out + letter.amount
  if args.bounces or not NUMBER_OF[args.to] then
    vault.bounced = vault.bounced + 1
  else
    letter.number = count_letter(vault, "posted", args.to)
  end
  world:post(args.to, "deposit", letter)
  return { tick = world.tick }
end)

local function deposit(world, letter)
  local vault = vault_of(world)
  vault.gold_in = vault.gold_in + letter.amount
  credit(world, letter.client, letter.amount)
  return vault
end

wd.command("deposit", {
  args = { client = "u8", amount = "u32", number = "u32" },
  roles = { "world" },
  run = function(world, letter)
    local vault = deposit(world, letter)
    if letter.number == 0 then
      world:reject("return to sender")
    elseif letter.number ~= count_letter(vault, "taken", world.caller:sub(2)) then
      vault.misordered = vault.misordered + 1
    end
  end,
})

wd.on_returned(function(world, _, letter)
  local vault = deposit(world, letter)
  vault.returned = vault.returned + 1
end)
