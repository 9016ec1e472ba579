-- The ground that is fought over: a square from (0, 0) to (SIZE, SIZE).
local field = { SIZE = 100 }

---@alias Point { x: number, y: number }

---@type Point
field.CENTRE = { x = field.SIZE / 2, y = field.SIZE / 2 }

--- Where each team starts, and comes back to.
---@type table<string, Point>
field.CAMPS = {
  Human = { x = 50, y = 9 },
  Elf = { x = 90, y = 38 },
  Goblin = { x = 75, y = 86 },
  Golem = { x = 25, y = 86 },
  Dwarf = { x = 10, y = 38 },
}

---@param coordinate number
---@return number
function field.clamp(coordinate)
  return math.min(math.max(coordinate, 0), field.SIZE)
end

---@param a Point
---@param b Point
---@return number
function field.distance(a, b)
  return math.sqrt((a.x - b.x) ^ 2 + (a.y - b.y) ^ 2)
end

--- A random point on the field, at most `radius` from `centre`.
---@param world worldd.World
---@param centre Point
---@param radius number
---@return Point
function field.scatter(world, centre, radius)
  local angle, distance = world:random() * 2 * math.pi, math.sqrt(world:random()) * radius
  return {
    x = field.clamp(centre.x + math.cos(angle) * distance),
    y = field.clamp(centre.y + math.sin(angle) * distance),
  }
end

--- Where a fighter appears: in its team's camp, or anywhere if the team has none.
---@param world worldd.World
---@param team string
---@return Point
function field.spawn_point(world, team)
  if field.CAMPS[team] then
    return field.scatter(world, field.CAMPS[team], 7)
  end
  return field.scatter(world, field.CENTRE, field.SIZE * 0.45)
end

return field
