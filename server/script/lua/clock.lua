-- The library `os`, as a game has it: the world's clock, in UTC wherever the daemon runs.
local check = require "check"
local journal = require "journal"

local date, floor = os.date, math.floor

local clock = {}

--- Where there is no world, as in a test file, time stands at zero.
local now, simulated = { [0] = 0 }, { [0] = 0 }

---@param unix_seconds ffi.cdata* a pointer
---@param simulated_seconds ffi.cdata*
function clock.use_world(unix_seconds, simulated_seconds)
  now, simulated = unix_seconds, simulated_seconds
end

---@param pointer ffi.cdata*
---@return number
local function read(pointer)
  return pointer[0]
end

---@param fields table
---@param key string
---@param default integer?
---@return integer
local function field(fields, key, default)
  return floor(tonumber(fields[key]) or default or check.fail("field '%s' missing in date table", key))
end

--- Years are counted from March, so that a leap day is the last of one. Any field may overflow.
---@param fields table
---@return integer
local function to_unix_seconds(fields)
  local DAYS_BEFORE_1970 = 719468
  local months = field(fields, "year") * 12 + field(fields, "month") - 3
  local year, month = floor(months / 12), months % 12
  local leap_days = floor(year / 4) - floor(year / 100) + floor(year / 400)
  local days = year * 365 + leap_days + floor((153 * month + 2) / 5) + field(fields, "day") - 1 - DAYS_BEFORE_1970
  return ((days * 24 + field(fields, "hour", 12)) * 60 + field(fields, "min", 0)) * 60 + field(fields, "sec", 0)
end

clock.library = { difftime = os.difftime }

---@param fields table?
---@return integer
function clock.library.time(fields)
  check.value(fields, "table?", "the argument of os.time")
  return fields and to_unix_seconds(fields) or floor(journal.ask("os.time", read, now))
end

---@param format string?
---@param time number?
---@return string|table
function clock.library.date(format, time)
  return date("!" .. string.gsub(format or "%c", "^!", ""), time or journal.ask("os.time", read, now))
end

---@return number
function clock.library.clock()
  return journal.ask("os.clock", read, simulated)
end

--- A game has no environment variables.
function clock.library.getenv()
  return nil
end

return clock
