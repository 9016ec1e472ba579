-- The town's lobby pairs players off for stone, paper, shears, each pair in a temporary world.
-- Mail from a temporary world can be lost in a crash, so they play for a tally and never for goods.
local wd = require "worldd"
local traders = require "traders"
local zones = require "zones"

local matches = {}

local MATCH_SECONDS = 60
local BEATS = { stone = "shears", shears = "paper", paper = "stone" }

wd.register("Lobby", { waiting = "string", matches = "u32" }, { unique = true })
wd.register("Hand", "string", { read = "owner" })

-- In the town

---@param world worldd.World
function matches.open_lobby(world)
  world:create { "Lobby" }
end

---@param world worldd.World
---@return { waiting: string, matches: integer }
local function lobby_of(world)
  return world:ref(world:only("Lobby") or world:reject("the lobby is in the town"), "Lobby")
end

wd.command("queue", {
  rate = 1,
  run = function(world)
    local lobby = lobby_of(world)
    traders.citizen(world, world.caller)
    if lobby.waiting == "" or lobby.waiting == world.caller then
      lobby.waiting = world.caller
      return
    end
    lobby.matches = lobby.matches + 1
    world:create_world("match-" .. lobby.matches, {
      temporary = true,
      args = { players = { lobby.waiting, world.caller } },
    })
    lobby.waiting = ""
  end,
})

wd.on_leave(function(world, identity)
  if world.name == zones.TOWN and lobby_of(world).waiting == identity then
    lobby_of(world).waiting = ""
  end
end)

-- The match says so itself, so that nobody is sent to a world that is not there yet.
wd.command("match_ready", {
  args = { players = "string[2]" },
  roles = { "world" },
  run = function(world, args)
    for _, identity in ipairs(args.players) do
      world:emit("match", { world = world.caller:sub(2), players = args.players }, { to = identity })
    end
  end,
})

wd.command("match_won", {
  args = { winner = "string" },
  roles = { "world" },
  run = function(world, args)
    local citizen = world:ref(traders.citizen(world, args.winner), "Citizen")
    citizen.wins = citizen.wins + 1
    world:emit("won", args.winner)
  end,
})

-- In a match

---@param world worldd.World
---@param players string[]
function matches.begin(world, players)
  assert(players, "the realm's worlds are main, hills, and the matches that its lobby starts")
  for _, identity in ipairs(players) do
    world:create({ "Hand" }, { owner = identity })
  end
  world:send(world:create {}, "TimeUp", nil, { seconds = MATCH_SECONDS })
  world:post(zones.TOWN, "match_ready", { players = players })
end

---@param world worldd.World
---@param identity string
---@return worldd.Entity
local function seat_of(world, identity)
  return world:owned(identity, "Hand") or world:reject("you have no seat here")
end

wd.on_connect(function(world, identity)
  if not zones.is_zone(world.name) then
    seat_of(world, identity)
  end
end)

---@param world worldd.World
---@param first table a seat's values
---@param second table
local function settle(world, first, second)
  world:emit("hands", { [first["@owner"]] = first.Hand, [second["@owner"]] = second.Hand })
  if first.Hand == second.Hand then
    world:set({ all = { "Hand" } }, { Hand = "" })
    return
  end
  local winner = BEATS[first.Hand] == second.Hand and first or second
  world:post(zones.TOWN, "match_won", { winner = winner["@owner"] })
  world:destroy { all = { "Hand" } }
  world:close()
end

wd.command("throw", {
  args = { hand = "string" },
  run = function(world, args)
    local hand = world:ref(seat_of(world, world.caller), "Hand")
    if not BEATS[args.hand] then
      world:reject("throw stone, paper or shears")
    elseif hand.value ~= "" then
      world:reject("you have thrown already")
    end
    hand.value = args.hand
    local thrown = world:query { where = { { "Hand", "!=", "" } } }.rows
    if #thrown == 2 then
      settle(world, thrown[1][2], thrown[2][2])
    end
  end,
})

wd.on_message("TimeUp", function(world)
  world:close()
end)

return matches
