// Each is drawn around (0, 0), where it stands, and faces right.
import {
  GOLD,
  INK,
  STEEL,
  TEAM_COLOURS,
  WOOD,
  box,
  line,
  oval,
  playerColour,
  shape,
} from "./paint.js";

/** @import { Pen } from "./paint.js" */
/** @import { Figure } from "./scene.js" */

const SKIN = "#f6cfa6";

/** @type {(pen: Pen, clothes: string, skin?: string) => void} */
const person = (pen, clothes, skin = SKIN) => {
  box(pen, clothes, [-0.65, -1.15, 1.3, 1.15, 0.45]);
  oval(pen, skin, [0, -1.6, 0.78, 0.7], true);
  oval(pen, INK, [0.05, -1.55, 0.09, 0.14]);
  oval(pen, INK, [0.45, -1.55, 0.09, 0.14]);
};

/** @type {(pen: Pen, plume: string) => void} */
const helmet = (pen, plume) => {
  oval(pen, plume, [-0.25, -2.55, 0.5, 0.28], true);
  shape(pen, STEEL, [-0.85, -1.3, -0.8, -2, -0.35, -2.42, 0.35, -2.42, 0.85, -1.85, -0.3, -1.85]);
};

/** @type {Record<string, (pen: Pen, colour: string) => void>} */
const BODIES = {
  Goblin(pen, colour) {
    pen.scale(0.85, 0.85);
    shape(pen, colour, [-1.5, -2.2, 0, -1.9, 1.5, -2.2, 0.6, -1.3, -0.6, -1.3]);
    person(pen, "#6b4a32", colour);
  },
  Dwarf(pen, colour) {
    pen.scale(1.1, 0.88);
    person(pen, "#7d3f2a");
    shape(pen, colour, [-0.6, -1.4, 0.2, -1.25, 0.8, -1.4, 0.6, -0.7, 0.15, -0.3, -0.4, -0.7]);
    box(pen, "#8d96a3", [-0.8, -2.4, 1.6, 0.6, 0.3]);
  },
  Elf(pen, colour) {
    shape(pen, SKIN, [-1.3, -2, -0.5, -1.75, -0.6, -1.3]);
    person(pen, colour);
    shape(pen, colour, [-0.85, -1.85, -0.7, -3.2, 0.85, -1.9]);
  },
  Human(pen, colour) {
    person(pen, colour);
    helmet(pen, colour);
  },
  Golem(pen, colour) {
    box(pen, "#7c858f", [-1.75, -2, 3.5, 1.5, 0.5]);
    box(pen, colour, [-1.15, -2.9, 2.3, 2.9, 0.6]);
    oval(pen, "#5f9a58", [-0.4, -2.7, 0.55, 0.2]);
    line(pen, INK, 0.08, [-0.7, -1.3, -0.3, -0.9, -0.5, -0.4]);
    for (const x of [0, 0.6]) oval(pen, "#6ff3ff", [x, -2, 0.17], true);
  },
};

/** @type {(pen: Pen, colour: string) => void} */
const hero = (pen, colour) => {
  pen.scale(1.15, 1.15);
  shape(pen, colour, [-0.3, -1.3, -1.45, -0.1, 0.2, -0.1]);
  person(pen, colour);
  shape(
    pen,
    GOLD,
    [-0.65, -2, -0.75, -2.8, -0.35, -2.45, 0, -2.9, 0.35, -2.45, 0.75, -2.8, 0.65, -2],
  );
};

/** @type {(pen: Pen, length: number) => void} */
const blade = (pen, length) => {
  shape(pen, STEEL, [-0.16, -0.3, -0.16, -length, 0, -length - 0.3, 0.16, -length, 0.16, -0.3]);
  line(pen, GOLD, 0.18, [-0.35, -0.3, 0.35, -0.3]);
  line(pen, WOOD, 0.2, [0, -0.15, 0, 0.2]);
};

/** @type {(head: (pen: Pen) => void) => (pen: Pen) => void} */
const hafted = (head) => (pen) => {
  line(pen, "#5c3a20", 0.2, [0, 0.4, 0, -1.5]);
  head(pen);
};

/**
 * Held at (0, 0) and pointing up. A knight's sword is an entity of its own.
 * @type {Record<string, (pen: Pen) => void>}
 */
const WEAPONS = {
  Blade: (pen) => blade(pen, 1.7),
  Dagger: (pen) => blade(pen, 0.8),
  Mace: hafted((pen) => oval(pen, STEEL, [0, -1.5, 0.42], true)),
  Staff: hafted((pen) => oval(pen, "#ff9df5", [0, -1.7, 0.35], true)),
  Pick: hafted((pen) => shape(pen, STEEL, [-0.8, -1.1, 0, -1.65, 0.8, -1.1, 0, -1.3])),
  Sling: (pen) => line(pen, "#5c3a20", 0.16, [-0.3, -1, 0, -0.5, 0, 0, 0, -0.5, 0.3, -1]),
  Bow(pen) {
    line(pen, "#e8c48a", 0.18, [0, -1.2, 0.4, -0.7, 0.5, -0.2, 0.4, 0.3, 0, 0.8]);
    line(pen, STEEL, 0.05, [0, -1.2, 0, 0.8]);
  },
};

/** @param {Figure} figure */
export const colourOf = ({ entity, values }) =>
  values.Player ? playerColour(entity) : (TEAM_COLOURS[values.Fighter?.team ?? ""] ?? GOLD);

/**
 * @param {Pen} pen
 * @param {Figure} figure
 * @param {number} swing From 0, at rest, to 1.
 */
export function drawFighter(pen, figure, swing) {
  const { Fighter, Shield, Weapon } = figure.values;
  (BODIES[Fighter?.team ?? ""] ?? hero)(pen, colourOf(figure));
  if (Shield?.value) oval(pen, "#7fb8e8", [-0.55, -0.6, 0.45, 0.55], true);
  pen.translate(0.85, -0.6);
  pen.rotate(0.3 + swing * 1.7);
  WEAPONS[Weapon?.name ?? ""]?.(pen);
}

/** @param {Pen} pen */
function drawStall(pen) {
  for (const x of [-2.2, 2.2]) box(pen, WOOD, [x - 0.15, -3.8, 0.3, 3.8]);
  pen.save();
  pen.translate(0, -0.7);
  person(pen, "#3f9e8f");
  line(pen, "#f4f1ea", 0.22, [-0.15, -1.2, 0.25, -1.3, 0.65, -1.2]);
  pen.restore();
  box(pen, "#a8713f", [-2.5, -1.1, 5, 1.3]);
  for (let i = 0; i < 6; i++) box(pen, i % 2 ? "#f4f1ea" : "#d9485a", [i - 3, -4.6, 1, 1.3, 0.35]);
  oval(pen, "#7fb8e8", [-1.6, -1.35, 0.3, 0.38], true);
  oval(pen, GOLD, [1.6, -1.25, 0.42, 0.25], true);
}

/** @type {(pen: Pen, full: boolean) => void} */
const drawChest = (pen, full) => {
  if (full) oval(pen, "#ffd16638", [0, -0.6, 2.4, 1.8]);
  box(pen, full ? "#b5773c" : "#3d2817", [-1.2, full ? -1.7 : -2.1, 2.4, 1.2, 0.45]);
  box(pen, WOOD, [-1.2, -1, 2.4, 1.1]);
  box(pen, GOLD, [-0.22, -1.2, 0.44, 0.6]);
};

/**
 * Anything that is not a fighter.
 * @param {Pen} pen
 * @param {Figure} figure
 */
export function drawThing(pen, { values }) {
  if (values.Shopkeeper) drawStall(pen);
  else if (values.Chest) drawChest(pen, Boolean(values.AddChild));
  else if (values.Item?.kind === "Sword") blade(pen, 1.5);
  else shape(pen, "#6ff3ff", [-0.8, -0.8, -0.4, -1.3, 0.4, -1.3, 0.8, -0.8, 0, 0.2]);
}
