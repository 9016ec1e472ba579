-- The record of a state that calls self:wait: all that it has asked of the world, with the answers.
--
-- A coroutine cannot be saved, but it can be made again. The state is run from its top, and each
-- time that it asks something it is given the recorded answer, and nothing is done. For
--
--   world:set(e, { Gold = world:get(e).Gold + 100 })
--   self:wait { seconds = 5 }
--
-- the entries are { "begin", vars }, { "get 7", 1, { Gold = 0 } }, { "set 7 Gold", 1, 1 } and
-- { "wait" }. Each begins with a signature, which the replayed code must ask for in the same order.
--
-- recording.lua stands between a state and the world, and folding.lua keeps a loop's record short.
-- Records are stored, so what a release has written must stay readable.
local check = require "check"
local native = require "native"

local journal = {}

---@class Record
---@field saved string the packed entries of earlier steps
---@field added string[] those of this step
---@field bytes integer of both
---@field lost string? why the state cannot be replayed
---@field offset integer? of the next entry in `saved`, while it is replayed
---@field entry table? that entry, once it has been unpacked
---@field entry_end integer?
---@field divergence string? kept here, since the game's code may catch the error

--- Of the state whose own code is running; nil while the world runs what the state has asked of it.
---@type Record?
journal.active = nil

---@param saved string? to replay
---@return Record
function journal.new(saved)
  return { saved = saved or "", added = {}, bytes = saved and #saved or 0, offset = saved and 0 }
end

--- The state runs on, but will not outlast its coroutine.
---@param record Record
---@param why string
function journal.lose(record, why)
  record.lost, record.saved, record.added = why, native.pack_entry { "lost", why }, {}
  journal.active = nil
end

---@param record Record
---@param entry table
function journal.write(record, entry)
  if record.lost then
    return
  end
  local packed, why_not = native.pack_entry(entry)
  record.bytes = record.bytes + (packed and #packed or 0)
  if not packed then
    journal.lose(record, "it has read a value that cannot be saved: " .. why_not)
  elseif record.bytes > native.record_bytes then
    local why = "the record of what it has read and done is over %d bytes (limit machine_record_bytes)"
    journal.lose(record, string.format(why, native.record_bytes))
  else
    record.added[#record.added + 1] = packed
  end
end

---@param record Record
---@return string
function journal.save(record)
  record.saved, record.added = record.saved .. table.concat(record.added), {}
  return record.saved
end

---@param record Record
---@param bytes integer that it had at the end of an earlier entry
function journal.truncate(record, bytes)
  record.saved, record.bytes = string.sub(journal.save(record), 1, bytes), bytes
end

--- The signature of the next entry to replay; nil at the end.
---@param record Record
---@return string?
function journal.peek(record)
  if not record.entry and record.offset < #record.saved then
    record.entry, record.entry_end = native.unpack_entry(record.saved, record.offset)
  end
  return record.entry and record.entry[1]
end

---@param record Record
---@param instead string what the code does now
function journal.diverge(record, instead)
  local words = "%s: its code now takes another path, and comes to %s where it came to '%s'"
  record.divergence = record.divergence or string.format(words, native.where(), instead, journal.peek(record))
  check.fail("%s", record.divergence)
end

---@param record Record
---@param signature string
---@return table entry
function journal.read(record, signature)
  if journal.peek(record) ~= signature or record.divergence then
    journal.diverge(record, "'" .. signature .. "'")
  end
  local entry = record.entry
  record.offset, record.entry = record.entry_end, nil
  return entry
end

---@return boolean
function journal.is_replaying()
  return journal.active ~= nil and journal.active.offset ~= nil
end

--- For a number that a state gets other than from `world`, such as a random one.
---@param signature string
---@param get fun(from: any): number
---@param from any
---@return number
function journal.ask(signature, get, from)
  local record = journal.active
  if record and record.offset then
    return journal.read(record, signature)[2]
  end
  local number = get(from)
  if record then
    journal.write(record, { signature, number })
  end
  return number
end

return journal
