// Draws a frame: the field around the avatar, and the map.
import { byId } from "./dom.js";
import { BORDER, GROUND_SIZE, paintGround } from "./ground.js";
import { GOLD, INK, WOOD, box, label, oval, penOf } from "./paint.js";
import { FIELD_SIZE, SIGHT, isDown } from "./rules.js";
import { colourOf, drawFighter, drawThing } from "./sprites.js";

/** @import { Effects } from "./effects.js" */
/** @import { Point } from "./rules.js" */
/** @import { Figure, Scene } from "./scene.js" */
/** @typedef {{ at: Point, facing: number, stride: number }} Gait */

/** How much of the field fits across the window's longer side. */
const UNITS_ACROSS = 2.15 * SIGHT;

export class View {
  #pen = penOf(byId("field", HTMLCanvasElement));
  #map = penOf(byId("map", HTMLCanvasElement));
  #ground = paintGround();
  /** @type {Map<number, Gait>} */
  #gaits = new Map();
  #scene;
  #effects;

  /**
   * @param {Scene} scene
   * @param {Effects} effects
   */
  constructor(scene, effects) {
    this.#scene = scene;
    this.#effects = effects;
    addEventListener("resize", () => this.#fit());
    this.#fit();
  }

  /** @param {Figure} avatar */
  draw(avatar) {
    const pen = this.#pen;
    const { width, height } = pen.canvas;
    const scale = Math.max(width, height) / UNITS_ACROSS;
    pen.resetTransform();
    pen.clearRect(0, 0, width, height);
    pen.setTransform(scale, 0, 0, scale, width / 2, height / 2);
    pen.translate(-avatar.at.x, -avatar.at.y);
    pen.drawImage(this.#ground, -BORDER, -BORDER, GROUND_SIZE, GROUND_SIZE);
    oval(pen, "#ffffff14", [avatar.at.x, avatar.at.y, avatar.values.Weapon?.range ?? 0]);

    const figures = this.#scene.figures();
    this.#gaits = new Map(figures.map((figure) => [figure.entity, this.#gaitOf(figure)]));
    for (const figure of figures) this.#drawBody(figure);
    for (const figure of figures) this.#drawLabels(figure);
    this.#effects.draw(pen, (entity) => this.#gaits.get(entity)?.at);
    this.#drawMap(figures, avatar);
  }

  #fit() {
    this.#pen.canvas.width = innerWidth * devicePixelRatio;
    this.#pen.canvas.height = innerHeight * devicePixelRatio;
    const sight = (SIGHT * Math.max(innerWidth, innerHeight)) / UNITS_ACROSS;
    byId("fog", HTMLElement).style.setProperty("--sight", `${sight}px`);
  }

  /**
   * A figure faces the way it goes, or whom it strikes.
   * @param {Figure} figure
   * @returns {Gait}
   */
  #gaitOf({ entity, values, at }) {
    const last = this.#gaits.get(entity) ?? { at, facing: 1, stride: 0 };
    const striking = this.#effects.ageOf(entity, "swing") < 1;
    const victim = striking && this.#gaits.get(values.LastBlow?.victim ?? 0);
    const dx = victim ? victim.at.x - at.x : at.x - last.at.x;
    const moved = Math.hypot(at.x - last.at.x, at.y - last.at.y);
    return {
      at,
      facing: Math.abs(dx) > 0.02 ? Math.sign(dx) : last.facing,
      stride: moved > 0.01 ? last.stride + moved : 0,
    };
  }

  /** @param {Figure} figure */
  #drawBody(figure) {
    const pen = this.#pen;
    const { entity, values, at } = figure;
    const { facing = 1, stride = 0 } = this.#gaits.get(entity) ?? {};
    pen.save();
    pen.translate(at.x, at.y);
    if (!values.Item) oval(pen, "#00000038", [0, 0, values.Shopkeeper ? 3.2 : 1.15, 0.42]);
    if (values.Fighter) {
      const flinch = Math.max(0, 0.25 - this.#effects.ageOf(entity, "hurt"));
      pen.scale(facing * (1 + flinch), 1 - flinch);
      pen.translate(0, -0.3 * Math.abs(Math.sin(stride * 1.2)));
      if (isDown(values)) {
        pen.globalAlpha = values.Defeated ? 0.25 : 0.7;
        pen.rotate(-1.45);
      }
      drawFighter(pen, figure, Math.sin(Math.PI * this.#effects.ageOf(entity, "swing")));
    } else {
      drawThing(pen, figure);
    }
    pen.restore();
  }

  /** @param {Figure} figure */
  #drawLabels(figure) {
    const pen = this.#pen;
    const { values } = figure;
    const { x, y } = figure.at;
    if (values.Player) label(pen, colourOf(figure), values.Player.name, [x, y - 4.3, 0.85]);
    if ((values.Shopkeeper ?? values.AddChild) && this.#scene.inReach(values)) {
      label(pen, GOLD, values.Chest ? "E: open" : "E: shop", [
        x,
        y - (values.Chest ? 2.4 : 5.2),
        0.85,
      ]);
    }
    if (!values.Health || isDown(values)) return;
    const top = y - (values.Player ? 3.95 : 3.5);
    const guard = values.Shield ?? values.Durability;
    const health = values.Health.value / values.Health.max;
    box(pen, INK, [x - 1.2, top, 2.4, guard?.value ? 0.56 : 0.38], false);
    box(pen, `hsl(${health * 115} 75% 56%)`, [x - 1.12, top + 0.08, 2.24 * health, 0.22], false);
    if (guard?.value) {
      box(pen, "#8fd0ff", [x - 1.12, top + 0.35, (2.24 * guard.value) / guard.max, 0.13], false);
    }
  }

  /**
   * @param {Figure[]} figures
   * @param {Figure} avatar
   */
  #drawMap(figures, avatar) {
    const pen = this.#map;
    const scale = pen.canvas.width / FIELD_SIZE;
    pen.setTransform(scale, 0, 0, scale, 0, 0);
    pen.clearRect(0, 0, FIELD_SIZE, FIELD_SIZE);
    oval(pen, "#47804d70", [avatar.at.x, avatar.at.y, SIGHT]);
    for (const figure of figures) {
      const { values, at } = figure;
      if (values.Chest ?? values.Shopkeeper) {
        const colour = values.Shopkeeper ? "#d9485a" : values.AddChild ? GOLD : WOOD;
        box(pen, colour, [at.x - 2.2, at.y - 1.7, 4.4, 3.4, 0.8], false);
      } else if (values.Fighter && !isDown(values)) {
        oval(pen, colourOf(figure), [at.x, at.y, values.Player ? 2.2 : 1.1]);
      }
    }
    oval(pen, "#fff", [avatar.at.x, avatar.at.y, 1.3]);
  }
}
