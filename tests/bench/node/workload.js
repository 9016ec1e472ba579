// What both sides of the interest workload share.
import assert from "node:assert/strict";

export const ENTITIES = 10_000;
export const CLIENTS = 200;
export const SIDE = 1000;
export const RADIUS = 50;
export const TICK_RATE = 20;
const STEP = 0.5;

// The same places and headings in every run.
export function movers() {
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  return Array.from({ length: ENTITIES }, () => {
    const heading = random() * 2 * Math.PI;
    return {
      x: Math.fround(random() * SIDE),
      y: Math.fround(random() * SIDE),
      dx: Math.fround(Math.cos(heading) * STEP),
      dy: Math.fround(Math.sin(heading) * STEP),
    };
  });
}

// `copy` maps the indexes of the movers that the first client sees to their places, and `places`
// is where the server says that every mover is.
export function checkCopy(copy, places, tolerance) {
  const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
  const near = [...places.keys()].filter((index) => distance(places[index], places[0]) <= RADIUS);
  assert.deepEqual(new Set(copy.keys()), new Set(near));
  for (const [index, { x, y }] of copy) {
    const [dx, dy] = [Math.fround(x) - places[index].x, Math.fround(y) - places[index].y];
    assert(Math.max(Math.abs(dx), Math.abs(dy)) <= tolerance, `mover ${index} is ${dx}, ${dy} off`);
  }
  const moved = movers().filter((start, index) => distance(start, places[index]) > 0);
  assert(moved.length >= ENTITIES * 0.999, `only ${moved.length} moved`);
}
