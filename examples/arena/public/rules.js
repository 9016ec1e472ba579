// What the page must know of the game's Lua, in order to draw and to predict.

/** @typedef {import("../game.js").Game} Game */
/** @typedef {import("/worldd.js").Values<Game>} Values */
/** @typedef {{ x: number, y: number }} Point */

export const FIELD_SIZE = 100;
export const SIGHT = 30;
export const REACH = 6;
export const STEP_MS = 50;

export const CAMPS = [
  { team: "Human", x: 50, y: 9 },
  { team: "Elf", x: 90, y: 38 },
  { team: "Goblin", x: 75, y: 86 },
  { team: "Golem", x: 25, y: 86 },
  { team: "Dwarf", x: 10, y: 38 },
];

/**
 * One step, as the command `move` takes it.
 * @param {Point} from
 * @param {{ dx: number, dy: number }} direction
 * @param {number} speed
 * @returns {Point}
 */
export function step(from, { dx, dy }, speed) {
  const scale = (speed * STEP_MS) / 1000 / Math.hypot(dx, dy);
  return { x: clamp(from.x + dx * scale), y: clamp(from.y + dy * scale) };
}

/** @type {(coordinate: number) => number} */
const clamp = (coordinate) => Math.min(Math.max(coordinate, 0), FIELD_SIZE);

/** @type {(a: Point, b: Point) => number} */
export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

/** @type {(values: Values) => boolean} */
export const isDown = (values) => Boolean(values.KnockedOut ?? values.Defeated);
