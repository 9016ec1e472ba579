-- Guilds, in the town. A guild is a group, and only its members can read its notes.
local wd = require "worldd"
local traders = require "traders"

local LONGEST_NAME_BYTES, LONGEST_NOTE_BYTES, NOTES_KEPT = 32, 500, 50

wd.register("Guild", { name = "string" }, { index = { "name" } })
wd.register("Invitation", { guild = "string" }, { read = "owner" })
wd.register("Note", { author = "string", text = "string" }, { read = "group" })

---@param world worldd.World
---@param guild string
local function enrol_caller(world, guild)
  local citizen = traders.citizen(world, world.caller)
  if world:has(citizen, { "Guild" }) then
    world:reject("you are in a guild already")
  end
  world:set(citizen, { Guild = { name = guild } })
  world:set_groups(world.caller, { guild })
end

---@param world worldd.World
---@return string
local function callers_guild(world)
  local guild = world:ref(traders.citizen(world, world.caller), "Guild") or world:reject("you are in no guild")
  return guild.name
end

wd.command("found_guild", {
  args = { name = "string" },
  run = function(world, args)
    if #args.name == 0 or #args.name > LONGEST_NAME_BYTES then
      world:reject(("a guild's name has 1 to %d bytes"):format(LONGEST_NAME_BYTES))
    elseif world:count { where = { { "Guild.name", "=", args.name } } } > 0 then
      world:reject("that name is taken")
    end
    enrol_caller(world, args.name)
  end,
})

wd.command("invite", {
  args = { identity = "string" },
  run = function(world, args)
    world:set(traders.citizen(world, args.identity), { Invitation = { guild = callers_guild(world) } })
  end,
})

wd.command("accept", {
  run = function(world)
    local citizen = traders.citizen(world, world.caller)
    local invitation = world:ref(citizen, "Invitation") or world:reject("nobody has invited you")
    enrol_caller(world, invitation.guild)
    world:remove(citizen, { "Invitation" })
  end,
})

wd.command("write_note", {
  args = { text = "string" },
  rate = 2,
  run = function(world, args)
    if #args.text > LONGEST_NOTE_BYTES then
      world:reject(("a note has at most %d bytes"):format(LONGEST_NOTE_BYTES))
    end
    local guild = callers_guild(world)
    world:create { Note = { author = world.caller, text = args.text }, ["@group"] = guild }
    local notes = world:query { all = { "Note" }, where = { { "@group", "=", guild } } }.rows
    if #notes > NOTES_KEPT then
      world:destroy(notes[1][1]) -- the oldest, as rows come by id
    end
  end,
})
