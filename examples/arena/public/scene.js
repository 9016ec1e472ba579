// The world as this player sees it: a live copy, with the avatar predicted and the rest interpolated.
import { Interpolation, Prediction } from "/worldd.js";

import { REACH, STEP_MS, distance, isDown, step } from "./rules.js";

/** @import { Client, Subscription } from "/worldd.js" */
/** @import { Game, Point, Values } from "./rules.js" */
/** @typedef {{ entity: number, values: Values, at: Point }} Figure */

/** Further than anybody runs between two deltas, so it must be a return to camp. */
const JUMP = 8;
/** After a slow frame, the steps of this long are made up. */
const CATCH_UP_MS = 250;

/** @type {(keyof Game["components"])[]} */
// prettier-ignore
export const DRAWN = [
  "@owner", "Position", "Player", "Fighter", "Health", "Shield", "Durability", "Armor", "Weapon",
  "Gold", "LastBlow", "KnockedOut", "Defeated", "Item", "Chest", "AddChild", "Shopkeeper",
];

export class Scene {
  #client;
  #others;
  #mine;
  /** The frame's time; or while a step is sent, the time at which it was due. */
  #clock = 0;
  #nextStepAt = 0;

  /**
   * @param {Client<Game>} client
   * @param {Subscription<Game>} copy
   */
  constructor(client, copy) {
    this.#client = client;
    this.copy = copy;
    this.#others = new Interpolation(copy, "Position", { snapDistance: JUMP });
    this.#mine = new Prediction(client, copy, {
      command: "move",
      read: () => this.#findAvatar()?.[1].Position,
      apply: (position, input) =>
        step(position, input, this.#findAvatar()?.[1].Fighter?.speed ?? 0),
      inputMs: STEP_MS,
      snapDistance: JUMP,
      now: () => this.#clock,
    });
  }

  /** @returns {Figure | undefined} */
  get avatar() {
    const found = this.#findAvatar();
    const at = this.#mine.shown;
    return found && at && { entity: found[0], values: found[1], at };
  }

  /** @returns {Figure[]} Everything with a place, from the back to the front. */
  figures() {
    const { avatar } = this;
    return [...this.copy.entities]
      .flatMap(([entity, values]) => {
        const at = entity === avatar?.entity ? avatar.at : this.#others.get(entity);
        return at ? [{ entity, values, at }] : [];
      })
      .sort((a, b) => a.at.y - b.at.y);
  }

  /** @param {Values} values */
  inReach({ Position }) {
    const from = this.#mine.state;
    return Boolean(from && Position && distance(from, Position) <= REACH);
  }

  /**
   * Sends a step each STEP_MS while a direction is held, whatever the frame rate.
   * @param {{ dx: number, dy: number }} direction
   * @param {number} now
   */
  walk(direction, now) {
    const values = this.#findAvatar()?.[1];
    if (!values || isDown(values) || (direction.dx === 0 && direction.dy === 0)) {
      this.#nextStepAt = Math.max(this.#nextStepAt, now);
    } else {
      this.#nextStepAt = Math.max(this.#nextStepAt, now - CATCH_UP_MS);
      for (; this.#nextStepAt <= now; this.#nextStepAt += STEP_MS) {
        this.#clock = this.#nextStepAt;
        this.#mine.send(direction);
      }
    }
    this.#clock = now;
  }

  #findAvatar() {
    const { identity } = this.#client.joined;
    return [...this.copy.entities].find(
      ([, values]) => values.Player && values["@owner"] === identity,
    );
  }
}
