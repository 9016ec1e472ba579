// Colours and simple shapes, in the units of the field.

/** @typedef {CanvasRenderingContext2D} Pen */

export const INK = "#1b1f2e";
export const GOLD = "#ffd166";
export const STEEL = "#dbe4f0";
export const WOOD = "#8a5a34";

/** @type {Record<string, string>} */
export const TEAM_COLOURS = {
  Human: "#5b8def",
  Elf: "#b07ce8",
  Goblin: "#a3d13f",
  Golem: "#9aa3ad",
  Dwarf: "#e0763c",
};

/** An avatar and its standing take two ids, so hues go up by the golden angle. */
export const playerColour = (/** @type {number} */ avatar) =>
  `hsl(${(avatar * 68.75) % 360} 90% 68%)`;

/** @param {HTMLCanvasElement} canvas */
export function penOf(canvas) {
  const pen = canvas.getContext("2d");
  if (!pen) throw new Error("this browser cannot draw on a canvas");
  return pen;
}

/** @type {(pen: Pen, colour: string, outlined: boolean) => void} */
const finish = (pen, colour, outlined) => {
  pen.fillStyle = colour;
  pen.fill();
  if (!outlined) return;
  pen.strokeStyle = INK;
  pen.lineWidth = 0.12;
  pen.lineJoin = "round";
  pen.stroke();
};

/** @type {(pen: Pen, colour: string, oval: [x: number, y: number, rx: number, ry?: number], outlined?: boolean) => void} */
export const oval = (pen, colour, [x, y, rx, ry = rx], outlined = false) => {
  pen.beginPath();
  pen.ellipse(x, y, rx, ry, 0, 0, 2 * Math.PI);
  finish(pen, colour, outlined);
};

/** @type {(pen: Pen, colour: string, box: [x: number, y: number, w: number, h: number, radius?: number], outlined?: boolean) => void} */
export const box = (pen, colour, [x, y, width, height, radius = 0.15], outlined = true) => {
  pen.beginPath();
  pen.roundRect(x, y, width, height, radius);
  finish(pen, colour, outlined);
};

/** @type {(pen: Pen, coordinates: number[]) => void} */
const trace = (pen, coordinates) => {
  pen.beginPath();
  for (let i = 0; i < coordinates.length; i += 2) {
    pen.lineTo(coordinates[i] ?? 0, coordinates[i + 1] ?? 0);
  }
};

/** @type {(pen: Pen, colour: string, corners: number[]) => void} */
export const shape = (pen, colour, corners) => {
  trace(pen, corners);
  pen.closePath();
  finish(pen, colour, true);
};

/** @type {(pen: Pen, colour: string, width: number, points: number[]) => void} */
export const line = (pen, colour, width, points) => {
  trace(pen, points);
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.lineCap = "round";
  pen.stroke();
};

/** @type {(pen: Pen, colour: string, text: string, place: [x: number, y: number, size: number]) => void} */
export const label = (pen, colour, text, [x, y, size]) => {
  const pixels = 20; // browsers lay out tiny fonts badly, so a usual one is scaled down
  pen.save();
  pen.translate(x, y);
  pen.scale(size / pixels, size / pixels);
  pen.font = `bold ${pixels}px system-ui, sans-serif`;
  pen.textAlign = "center";
  pen.lineJoin = "round";
  pen.lineWidth = 5;
  pen.strokeStyle = INK;
  pen.strokeText(text, 0, 0);
  pen.fillStyle = colour;
  pen.fillText(text, 0, 0);
  pen.restore();
};
