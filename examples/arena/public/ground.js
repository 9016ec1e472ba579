// The scenery, which is painted once and is the same for everybody.
import { TEAM_COLOURS, WOOD, INK, box, line, oval, penOf, shape } from "./paint.js";
import { CAMPS, FIELD_SIZE } from "./rules.js";

/** @import { Pen } from "./paint.js" */

/** The forest around the field is this deep. */
export const BORDER = 12;
export const GROUND_SIZE = FIELD_SIZE + 2 * BORDER;
const PIXELS_PER_UNIT = 22;
const MIDDLE = FIELD_SIZE / 2;

let seed = 1;

/** @type {(low: number, high: number) => number} */
const random = (low, high) => {
  seed = (seed * 48271) % 2147483647;
  return low + (seed / 2147483647) * (high - low);
};

/** @type {(count: number, paint: (x: number, y: number, i: number) => void) => void} */
const sprinkle = (count, paint) => {
  for (let i = 0; i < count; i++) paint(random(0, FIELD_SIZE), random(0, FIELD_SIZE), i);
};

/** @param {Pen} pen */
function paintMeadow(pen) {
  box(pen, "#47804d", [-2, -2, FIELD_SIZE + 4, FIELD_SIZE + 4, 3], false);
  sprinkle(260, (x, y, i) => {
    oval(pen, i % 2 ? "#9fd06a12" : "#123c3014", [x, y, random(2, 7), random(1.5, 4)]);
  });
  sprinkle(1300, (x, y, i) => {
    line(pen, i % 2 ? "#68a35d" : "#386b43", 0.11, [x - 0.25, y - 0.4, x, y, x + 0.2, y - 0.5]);
  });
  sprinkle(240, (x, y, i) => {
    oval(pen, ["#fff3c4", "#f7a8c4", "#a9d6ff"][i % 3] ?? "", [x, y, 0.17]);
  });
}

/** @param {Pen} pen */
function paintRoads(pen) {
  for (const { x, y } of CAMPS) {
    for (let share = 0; share < 1; share += 0.012) {
      const bend = Math.sin(share * 7) * 1.5;
      const [atX, atY] = [
        MIDDLE + (x - MIDDLE) * share + bend,
        MIDDLE + (y - MIDDLE) * share - bend,
      ];
      oval(pen, "#a58b5c70", [atX, atY, random(1.2, 2.1)]);
    }
    oval(pen, "#9c8458", [x, y, 7.5, 6.5]);
  }
  oval(pen, "#6a6c68", [MIDDLE, MIDDLE, 9.3]);
  for (let radius = 1.4; radius < 9; radius += 1.42) {
    const stones = Math.round(radius * 3.4);
    for (let i = 0; i < stones; i++) {
      const turn = (2 * Math.PI) / stones;
      pen.beginPath();
      pen.arc(MIDDLE, MIDDLE, radius, radius + i * turn, radius + (i + 1) * turn - 0.14 / radius);
      pen.strokeStyle = `hsl(45 7% ${random(50, 59)}%)`;
      pen.lineWidth = 1.28;
      pen.lineCap = "butt";
      pen.stroke();
    }
  }
}

/** @param {Pen} pen */
function paintCamps(pen) {
  for (const { team, x, y } of CAMPS) {
    const colour = TEAM_COLOURS[team] ?? INK;
    for (const at of [x - 4, x + 4]) {
      oval(pen, "#0003", [at, y - 1, 3, 0.7]);
      shape(pen, colour, [at - 2.6, y - 1, at, y - 4.6, at + 2.6, y - 1]);
      shape(pen, INK, [at - 0.7, y - 1, at, y - 3, at + 0.7, y - 1]);
    }
    line(pen, WOOD, 0.25, [x, y - 2, x, y - 7]);
    shape(pen, colour, [x, y - 7, x + 2.4, y - 6.2, x, y - 5.4]);
  }
}

/** @param {Pen} pen */
function paintForest(pen) {
  for (let row = -BORDER + 6; row < FIELD_SIZE + BORDER - 1; row += 2.6) {
    for (let column = -BORDER + 3.5; column < FIELD_SIZE + BORDER - 3; column += 3.4) {
      const [x, y] = [column + random(-1, 1), row + random(-1, 1)];
      if (x > -3 && x < FIELD_SIZE + 3 && y > -2 && y < FIELD_SIZE + 6) continue;
      const colour = `hsl(${random(135, 165)} 38% ${random(20, 30)}%)`;
      shape(pen, colour, [x - 2.1, y, x, y - 3.6, x + 2.1, y]);
      shape(pen, colour, [x - 1.5, y - 1.9, x, y - 5, x + 1.5, y - 1.9]);
    }
  }
}

export function paintGround() {
  const canvas = document.createElement("canvas");
  canvas.width = canvas.height = GROUND_SIZE * PIXELS_PER_UNIT;
  const pen = penOf(canvas);
  pen.scale(PIXELS_PER_UNIT, PIXELS_PER_UNIT);
  pen.translate(BORDER, BORDER);
  for (const paint of [paintMeadow, paintRoads, paintCamps, paintForest]) paint(pen);
  return canvas;
}
