// Blows, numbers and speech: short-lived drawings, which follow from changes to the copy.
import { GOLD, STEEL, label, line, oval } from "./paint.js";

/** @import { Pen } from "./paint.js" */
/** @import { Point, Values } from "./rules.js" */
/** @typedef {(entity: number) => Point | undefined} Locate */
/** @typedef {(pen: Pen, age: number, at: Point, locate: Locate) => void} Draw `age` runs from 0 to 1. */

const SWING_MS = 220;
const MELEE_RANGE = 6;
const SPEECH_CHARACTERS = 36;

/** @type {(pen: Pen, age: number, at: Point, angle: number) => void} */
const slash = (pen, age, at, angle) => {
  pen.globalAlpha = 1 - age * age;
  pen.beginPath();
  pen.arc(at.x, at.y - 1, 3, angle - 1 + age, angle + age * 1.2);
  pen.arc(at.x, at.y - 1, 2.4, angle + age * 1.2, angle - 0.4 + age, true);
  pen.fillStyle = "#fff";
  pen.fill();
};

/** @type {(victim: number, weapon: NonNullable<Values["Weapon"]>) => Draw} */
const blow = (victim, weapon) => (pen, age, at, locate) => {
  const to = locate(victim) ?? at;
  const angle = Math.atan2(to.y - at.y, to.x - at.x);
  if (weapon.range <= MELEE_RANGE) return slash(pen, age, at, angle);
  pen.translate(at.x + (to.x - at.x) * age, at.y + (to.y - at.y) * age - 1.2);
  pen.rotate(angle);
  line(pen, weapon.mana ? "#ff9df570" : "#ffffff50", weapon.mana ? 0.7 : 0.2, [-2.4, 0, 0, 0]);
  if (weapon.name === "Bow") line(pen, STEEL, 0.14, [-1.2, 0, 0, 0, -0.3, 0.2, 0, 0, -0.3, -0.2]);
  else oval(pen, weapon.mana ? "#ffe3fc" : STEEL, [0, 0, weapon.mana ? 0.45 : 0.25]);
};

/** @type {(text: string, colour: string, size: number) => Draw} */
const rising = (text, colour, size) => {
  const drift = Math.random() * 3 - 1.5;
  return (pen, age, { x, y }) => {
    pen.globalAlpha = Math.min(1, 3 * (1 - age));
    label(pen, colour, text, [x + drift * Math.sqrt(age), y - 4 - 2.5 * Math.sqrt(age), size]);
  };
};

/** @type {Draw} */
const burst = (pen, age, { x, y }) => {
  const reach = 3.2 * Math.sqrt(age);
  for (let i = 0; i < 9; i++) {
    oval(pen, GOLD, [
      x + Math.cos(i * 0.7) * reach,
      y - 1 + Math.sin(i * 0.7) * reach,
      0.35 * (1 - age),
    ]);
  }
};

/** @type {(values: Values) => number} */
const toughness = ({ Health, Shield, Durability }) =>
  (Health?.value ?? 0) + (Shield?.value ?? 0) + (Durability?.value ?? 0);

export class Effects {
  /** @type {{ entity: number, kind: string, start: number, lengthMs: number, draw: Draw }[]} */
  #playing = [];

  /**
   * @param {number} entity
   * @param {Values} values
   * @param {Values} before
   */
  noteChange(entity, values, before) {
    const { LastBlow, Weapon, Player, Gold, KnockedOut } = values;
    if (Weapon && LastBlow?.victim && LastBlow.tick !== before.LastBlow?.tick) {
      this.#play(entity, "swing", SWING_MS, blow(LastBlow.victim, Weapon));
    }
    const lost = toughness(before) - toughness(values);
    if (lost > 0)
      this.#play(entity, "hurt", 700, rising(`${lost}`, Player ? "#ff7b86" : "#fff", 0.95));
    const earned = (Gold?.value ?? 0) - (before.Gold?.value ?? 0);
    if (earned > 0) this.#play(entity, "gold", 1200, rising(`+${earned} gold`, GOLD, 1.2));
    if (KnockedOut && !before.KnockedOut) this.#play(entity, "fall", 500, burst);
  }

  /** @param {number} entity A swing at the air. */
  miss(entity) {
    if (!this.#playing.some((effect) => effect.entity === entity && effect.kind === "swing")) {
      this.#play(entity, "swing", SWING_MS, () => undefined);
    }
  }

  /**
   * @param {number} entity
   * @param {string} text
   */
  speak(entity, text) {
    const letters = [...text];
    const shown =
      letters.length > SPEECH_CHARACTERS
        ? `${letters.slice(0, SPEECH_CHARACTERS).join("")}…`
        : text;
    this.#playing = this.#playing.filter((old) => old.entity !== entity || old.kind !== "speech");
    this.#play(entity, "speech", 4000, (pen, age, { x, y }) => {
      label(pen, "#fff", `“${shown}”`, [x, y - 5.6, 0.85]);
    });
  }

  /**
   * How far the entity's latest effect of that kind has run, from 0 to 1.
   * @param {number} entity
   * @param {"swing" | "hurt"} kind
   */
  ageOf(entity, kind) {
    const effect = this.#playing.findLast((each) => each.entity === entity && each.kind === kind);
    return effect ? Math.min(1, (performance.now() - effect.start) / effect.lengthMs) : 1;
  }

  /**
   * @param {Pen} pen
   * @param {Locate} locate
   */
  draw(pen, locate) {
    const now = performance.now();
    for (const { entity, start, lengthMs, draw } of this.#playing) {
      const at = locate(entity);
      if (!at || now >= start + lengthMs) continue;
      pen.save();
      draw(pen, (now - start) / lengthMs, at, locate);
      pen.restore();
    }
  }

  /**
   * @param {number} entity
   * @param {string} kind
   * @param {number} lengthMs
   * @param {Draw} draw
   */
  #play(entity, kind, lengthMs, draw) {
    const start = performance.now();
    // Swept here and not when drawing, which a hidden tab never does.
    this.#playing = this.#playing.filter((effect) => start < effect.start + effect.lengthMs);
    this.#playing.push({ entity, kind, start, lengthMs, draw });
  }
}
