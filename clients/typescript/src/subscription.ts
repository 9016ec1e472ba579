import { type Change, type Delta, Edit, type LeaveReason, type Row, replaceRows } from "./copy.js";
import { callBack } from "./errors.js";
import type { Component, Entity, GameTypes, Values } from "./types.js";

export interface SubscribeOptions<G extends GameTypes> {
  select?: readonly Component<G>[];
  rate?: number;
  margin?: number;
  /** "packed" by default. */
  format?: "packed" | "plain";
  onEnter?: (entity: Entity, values: Values<G>) => void;
  onChange?: (entity: Entity, values: Values<G>, before: Values<G>) => void;
  onLeave?: (entity: Entity, values: Values<G>, reason: LeaveReason) => void;
}

type DeltaListener<G extends GameTypes> = (changes: readonly Change<Values<G>>[]) => void;

/** A live copy of what matches a query. It lasts across reconnects. */
export class Subscription<G extends GameTypes> {
  readonly #rows = new Map<Entity, Row>();
  readonly #options: SubscribeOptions<G>;
  readonly #listeners = new Set<DeltaListener<G>>();
  readonly #tickRate: () => number;
  /** A first set, kept apart until it is whole. */
  #arriving: Map<Entity, Row> | undefined = new Map();
  #tick = 0;
  #time = 0;
  #seq: number | null = null;

  /** @internal */
  constructor(options: SubscribeOptions<G>, tickRate: () => number) {
    this.#options = options;
    this.#tickRate = tickRate;
  }

  get entities(): ReadonlyMap<Entity, Values<G>> {
    return this.#rows as ReadonlyMap<Entity, Values<G>>;
  }

  /** False while the copy is out of date: with no connection, or until a new first set is in. */
  get complete(): boolean {
    return !this.#arriving;
  }

  get tick(): number {
    return this.#tick;
  }

  /** In simulated seconds. */
  get time(): number {
    return this.#time;
  }

  /** That of the last `call` that the copy reflects, on this connection. */
  get seq(): number | null {
    return this.#seq;
  }

  /** @internal The least time between two deltas, in seconds. */
  get period(): number {
    return 1 / Math.min(this.#tickRate(), this.#options.rate ?? Infinity);
  }

  /** Calls `listener` after each delta, even one with no changes. Call the result to stop. */
  onDelta(listener: DeltaListener<G>): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** @internal */
  apply(delta: Delta): void {
    const { reset, complete, tick, time, seq } = delta.head;
    if (reset) this.interrupt();
    const arriving = this.#arriving;
    const edit = new Edit(arriving ?? this.#rows);
    delta.applyTo(edit);
    if (arriving && !complete) return;
    this.#arriving = undefined;
    this.#tick = tick;
    this.#time = time;
    this.#seq = seq === undefined || seq === null ? null : Number(seq);
    this.#announce(arriving ? replaceRows(this.#rows, arriving, "removed") : edit.changes);
  }

  /** @internal */
  interrupt(): void {
    this.#arriving = new Map();
  }

  /** @internal */
  clear(): void {
    this.#announce(replaceRows(this.#rows, new Map(), "reset"));
  }

  #announce(rowChanges: Change<Row>[]): void {
    const changes = rowChanges as Change<Values<G>>[];
    const { onEnter, onChange, onLeave } = this.#options;
    for (const change of changes) {
      const { entity, values } = change;
      if (change.kind === "enter") callBack(onEnter, entity, values);
      else if (change.kind === "change") callBack(onChange, entity, values, change.before);
      else callBack(onLeave, entity, values, change.reason);
    }
    for (const listener of this.#listeners) callBack(listener, changes);
  }
}
