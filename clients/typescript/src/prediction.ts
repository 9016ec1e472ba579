import type { Client } from "./client.js";
import { type WorlddError, callBack } from "./errors.js";
import { combine, distance } from "./numbers.js";
import type { Subscription } from "./subscription.js";
import type { CommandArgs, CommandName, GameTypes } from "./types.js";

export interface PredictionOptions<Name, Input, State> {
  /** The command that takes each input. */
  command: Name;
  /** The daemon's word on the state, from the subscription's copy; undefined if it has none. */
  read: () => State | undefined;
  /** What the command will make of `state`. It must not alter it. */
  apply: (state: State, input: Input) => State;
  /** The time between your inputs, over which `shown` spreads each. One tick by default. */
  inputMs?: number;
  /** The time over which `shown` makes up for a wrong guess: 200 by default. */
  correctionMs?: number;
  /** A larger correction is shown as a jump. */
  snapDistance?: number;
  onRefused?: (error: WorlddError, input: Input) => void;
  /** The clock, in milliseconds: `performance.now` by default. */
  now?: () => number;
}

/** A change of the state that is still being shown. */
interface Glide {
  change: unknown;
  startMs: number;
  lengthMs: number;
}

const DEFAULT_CORRECTION_MS = 200;
const MOST_PENDING = 256;

/** Shows the player's inputs at once, and on each delta replays those that it does not cover. */
export class Prediction<G extends GameTypes, Name extends CommandName<G>, State> {
  readonly #client: Client<G>;
  readonly #subscription: Subscription<G>;
  readonly #options: PredictionOptions<Name, G["commands"][Name], State>;
  /** By `seq`, oldest first. */
  readonly #pending = new Map<number, G["commands"][Name]>();
  #state: State | undefined;
  #glides: Glide[] = [];

  /** Stops following the subscription. */
  readonly stop: () => void;

  constructor(
    client: Client<G>,
    subscription: Subscription<G>,
    options: PredictionOptions<Name, G["commands"][Name], State>,
  ) {
    this.#client = client;
    this.#subscription = subscription;
    this.#options = options;
    this.#state = options.read();
    this.stop = subscription.onDelta(() => this.#reconcile());
  }

  /** What the state will be once the daemon has handled every input. */
  get state(): State | undefined {
    return this.#state;
  }

  /** The state to draw now, which follows `state` without jumps. */
  get shown(): State | undefined {
    const now = this.#now();
    return this.#glides.reduce((state, { change, startMs, lengthMs }) => {
      const left = Math.min(1, 1 - (now - startMs) / lengthMs);
      return left > 0 ? combine(state, change, (a, b) => a - b * left) : state;
    }, this.#state);
  }

  /** How many inputs the copy does not yet reflect. */
  get pending(): number {
    return this.#pending.size;
  }

  /** False, and nothing happens, while the copy is not complete or 256 inputs are pending. */
  send(input: G["commands"][Name]): boolean {
    if (!this.#subscription.complete || this.#pending.size >= MOST_PENDING) return false;
    const { command, apply, inputMs = 1000 / this.#client.joined.tick_rate } = this.#options;
    const kept = structuredClone(input);
    if (this.#state !== undefined) this.#moveTo(apply(this.#state, kept), inputMs);
    const seq = this.#client.nextSeq();
    this.#pending.set(seq, kept);
    // A request, not a notification: only a reply says which input will never be covered.
    this.#client.call(command, kept as CommandArgs<G, Name>, { seq }).catch((error: unknown) => {
      if (this.#pending.delete(seq) && this.#subscription.complete) this.#reconcile();
      callBack(this.#options.onRefused, error as WorlddError, kept);
    });
    return true;
  }

  #now(): number {
    return this.#options.now?.() ?? performance.now();
  }

  #reconcile(): void {
    const { read, apply, snapDistance = Infinity } = this.#options;
    const handled = this.#subscription.seq ?? 0;
    let state = read();
    for (const [seq, input] of this.#pending) {
      if (seq <= handled) this.#pending.delete(seq);
      else if (state !== undefined) state = apply(state, input);
    }
    if (state === undefined || this.#state === undefined) {
      this.#jumpTo(state);
      return;
    }
    const error = distance(state, this.#state);
    if (error > snapDistance) this.#jumpTo(state);
    else if (error > 0) this.#moveTo(state, this.#options.correctionMs ?? DEFAULT_CORRECTION_MS);
    else this.#state = state;
  }

  #jumpTo(state: State | undefined): void {
    this.#glides = [];
    this.#state = state;
  }

  #moveTo(state: State, lengthMs: number): void {
    const startMs = this.#now();
    // A number that the old state lacks has not moved.
    const from = combine(state, this.#state, (_, old) => old);
    this.#glides = this.#glides.filter((glide) => glide.startMs + glide.lengthMs > startMs);
    this.#glides.push({ change: combine(state, from, (a, b) => a - b), startMs, lengthMs });
    this.#state = state;
  }
}
