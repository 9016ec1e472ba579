// Counts each unit's neighbours with a grid, as a Node server would by hand.
// Arguments: a JSON file of points, the side of their square, the radius and the ticks.
import { readFileSync } from "node:fs";

const [side, radius, ticks] = process.argv.slice(3).map(Number);
const units = JSON.parse(readFileSync(process.argv[2])).map(([x, y]) => ({ x, y }));
const width = Math.ceil(side / radius) + 2;
const cells = Array.from({ length: width * width }, () => []);
const cellOf = ({ x, y }) => (Math.floor(y / radius) + 1) * width + Math.floor(x / radius) + 1;
for (const unit of units) cells[cellOf(unit)].push(unit);

function neighbours(unit) {
  const middle = cellOf(unit);
  let count = 0;
  for (let row = middle - width; row <= middle + width; row += width) {
    for (let cell = row - 1; cell <= row + 1; cell++) {
      for (const other of cells[cell]) {
        const dx = other.x - unit.x;
        const dy = other.y - unit.y;
        if (dx * dx + dy * dy <= radius * radius) count++;
      }
    }
  }
  return count;
}

function run() {
  let total = 0;
  for (let tick = 0; tick < ticks; tick++) {
    for (const unit of units) total += neighbours(unit);
  }
  return total;
}

run();
const before = process.cpuUsage();
const total = run();
const { user, system } = process.cpuUsage(before);
console.log(((user + system) * 1000) / ticks / units.length, total / ticks);
