-- What players write: messages, and their own names.
local wd = require "worldd"
local avatars = require "avatars"

local MESSAGE_CHARACTERS, NAME_CHARACTERS = 200, 16

--- The text on one line and trimmed. The command is refused if that is empty or too long.
---@param world worldd.World
---@param text string
---@param most_characters integer
---@return string
local function tidy(world, text, most_characters)
  local line = text:gsub("[%c ]+", " "):gsub("^ ", ""):gsub(" $", "")
  local _, characters = line:gsub("[^\128-\191]", "")
  if characters == 0 or characters > most_characters then
    world:reject(("Write from 1 to %d characters"):format(most_characters))
  end
  return line
end

wd.command("say", {
  args = { text = "string" },
  rate = 3,
  run = function(world, args)
    local avatar = avatars.of_caller(world)
    local text = tidy(world, args.text, MESSAGE_CHARACTERS)
    world:emit("chat", { avatar = avatar, name = world:ref(avatar, "Player").name, text = text })
  end,
})

wd.command("rename", {
  args = { name = "string" },
  rate = 3,
  run = function(world, args)
    world:ref(avatars.of_caller(world), "Player").name = tidy(world, args.name, NAME_CHARACTERS)
  end,
})
