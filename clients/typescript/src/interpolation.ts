import type { Change } from "./copy.js";
import { combine, distance } from "./numbers.js";
import type { Subscription } from "./subscription.js";
import type { ComponentName, Entity, GameTypes, Values } from "./types.js";

export interface InterpolationOptions {
  /** How far behind the newest delta to show the world: by default three deltas' time. */
  delayMs?: number;
  /** A longer move is shown as a jump. */
  snapDistance?: number;
  /** The clock, in milliseconds: `performance.now` by default. */
  now?: () => number;
}

interface Sample<V> {
  time: number;
  value: V;
}

const DEFAULT_DELAY_PERIODS = 3;
/** How much of a delta's earliness or lateness moves the clock. */
const CLOCK_GAIN = 0.05;
/** Past this the world was paused or stalled, and the clock is set afresh. */
const CLOCK_JUMP_SECONDS = 0.5;

/** Shows one component a little in the past, moving evenly between the deltas around that time. */
export class Interpolation<G extends GameTypes, Name extends ComponentName<G>> {
  readonly #subscription: Subscription<G>;
  readonly #component: Name;
  readonly #options: InterpolationOptions;
  /** Oldest first, for each entity that has changed. */
  readonly #tracks = new Map<Entity, Sample<G["components"][Name]>[]>();
  /** Local seconds less simulated ones. */
  #clockOffset = -Infinity;
  #shownTime = -Infinity;
  #previousTime: number;

  /** Stops following the subscription. */
  readonly stop: () => void;

  constructor(subscription: Subscription<G>, component: Name, options: InterpolationOptions = {}) {
    this.#subscription = subscription;
    this.#component = component;
    this.#options = options;
    this.#previousTime = subscription.time;
    this.stop = subscription.onDelta((changes) => this.#follow(changes));
  }

  /** The value to draw now. It never runs ahead of the newest delta. */
  get(entity: Entity): G["components"][Name] | undefined {
    const track = this.#tracks.get(entity);
    if (!track) return this.#subscription.entities.get(entity)?.[this.#component];
    const time = this.#advance(track);
    const [from, to] = track;
    if (!from || !to || time <= from.time) return from?.value;
    if (distance(from.value, to.value) > (this.#options.snapDistance ?? Infinity)) {
      return from.value;
    }
    const share = (time - from.time) / (to.time - from.time);
    return combine(from.value, to.value, (a, b) => a + (b - a) * share);
  }

  #seconds(): number {
    return (this.#options.now?.() ?? performance.now()) / 1000;
  }

  /** Gives the time to show, and drops the samples that it has passed. */
  #advance(track: Sample<unknown>[]): number {
    const { period, time: newest } = this.#subscription;
    const delay = (this.#options.delayMs ?? 1000 * DEFAULT_DELAY_PERIODS * period) / 1000;
    const wanted = Math.min(this.#seconds() - this.#clockOffset - delay, newest);
    this.#shownTime = Math.max(this.#shownTime, wanted);
    while (track[1] && track[1].time <= this.#shownTime) track.shift();
    return this.#shownTime;
  }

  #follow(changes: readonly Change<Values<G>>[]): void {
    const { time } = this.#subscription;
    if (time < this.#previousTime) this.#shownTime = -Infinity; // a crash lost some ticks
    const offset = this.#seconds() - time;
    const error = offset - this.#clockOffset;
    this.#clockOffset =
      Math.abs(error) > CLOCK_JUMP_SECONDS ? offset : this.#clockOffset + error * CLOCK_GAIN;
    for (const change of changes) this.#record(change, time);
    this.#previousTime = time;
  }

  #record(change: Change<Values<G>>, time: number): void {
    const value = change.values[this.#component];
    const before = change.kind === "change" ? change.before[this.#component] : undefined;
    if (value === undefined || before === undefined) {
      this.#tracks.delete(change.entity);
    } else if (value !== before) {
      const track = this.#tracks.get(change.entity) ?? [];
      // Rest sends no deltas, so the move began with this one, not at the last sample.
      const restedUntil = Math.max(this.#previousTime, time - this.#subscription.period);
      if (restedUntil > (track.at(-1)?.time ?? -Infinity)) {
        track.push({ time: Math.min(restedUntil, time), value: before });
      }
      if (track.at(-1)?.time === time) track.pop(); // paused
      track.push({ time, value });
      this.#tracks.set(change.entity, track);
      this.#advance(track);
    }
  }
}
