-- The worlds that last, and what goods cost in each.
local zones = { TOWN = "main", HILLS = "hills" }

---@type table<string, table<string, integer>>
zones.PRICES = {
  [zones.TOWN] = { wool = 8, iron = 5 },
  [zones.HILLS] = { wool = 4, iron = 9 },
}

---@param name string of a world
---@return boolean
function zones.is_zone(name)
  return zones.PRICES[name] ~= nil
end

return zones
