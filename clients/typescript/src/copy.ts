// A subscription's entities. Values are replaced and never altered, so a user may keep them.

import { put } from "./codec.js";
import type { Entity } from "./types.js";

export type Row = Record<string, unknown>;

/** `removed`: it no longer matches or can be seen. `reset`: the world was opened again. */
export type LeaveReason = "destroyed" | "removed" | "reset";

export type Change<V> =
  | { kind: "enter"; entity: Entity; values: V }
  | { kind: "change"; entity: Entity; values: V; before: V }
  | { kind: "leave"; entity: Entity; values: V; reason: LeaveReason };

/** What both formats say before their edits. */
export interface DeltaHead {
  sub: number;
  tick: number;
  time: number;
  seq?: number | bigint | null;
  reset?: boolean;
  complete?: boolean;
}

export interface Delta {
  readonly head: DeltaHead;
  applyTo(edit: Edit): void;
}

/** One delta's changes to `rows`. */
export class Edit {
  readonly #rows: Map<Entity, Row>;
  readonly #left: Change<Row>[] = [];
  readonly #touched = new Map<Entity, Change<Row>>();

  constructor(rows: Map<Entity, Row>) {
    this.#rows = rows;
  }

  get changes(): Change<Row>[] {
    return [...this.#left, ...this.#touched.values()];
  }

  leave(entity: Entity, reason: LeaveReason): void {
    this.#left.push({ kind: "leave", entity, values: this.#row(entity), reason });
    this.#rows.delete(entity);
  }

  enter(entity: Entity, values: Row): void {
    this.#rows.set(entity, values);
    this.#touched.set(entity, { kind: "enter", entity, values });
  }

  get(entity: Entity, name: string): unknown {
    return this.#row(entity)[name];
  }

  set(entity: Entity, name: string, value: unknown): void {
    put(this.#writable(entity), name, value);
  }

  unset(entity: Entity, name: string): void {
    Reflect.deleteProperty(this.#writable(entity), name);
  }

  #row(entity: Entity): Row {
    const row = this.#rows.get(entity);
    if (!row) throw new RangeError(`a delta names entity ${entity}, which is not in the copy`);
    return row;
  }

  #writable(entity: Entity): Row {
    const touched = this.#touched.get(entity);
    if (touched) return touched.values;
    const before = this.#row(entity);
    const values = { ...before };
    this.#rows.set(entity, values);
    this.#touched.set(entity, { kind: "change", entity, values, before });
    return values;
  }
}

function equal(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return false;
  const keys = Object.keys(a);
  return (
    Object.getPrototypeOf(a) === Object.getPrototypeOf(b) &&
    keys.length === Object.keys(b).length &&
    keys.every((key) => Object.hasOwn(b, key) && equal((a as Row)[key], (b as Row)[key]))
  );
}

/** Makes `rows` equal to `wanted`, and says what that took. */
export function replaceRows(
  rows: Map<Entity, Row>,
  wanted: ReadonlyMap<Entity, Row>,
  reason: LeaveReason,
): Change<Row>[] {
  const changes: Change<Row>[] = [];
  for (const [entity, values] of rows) {
    if (wanted.has(entity)) continue;
    rows.delete(entity);
    changes.push({ kind: "leave", entity, values, reason });
  }
  for (const [entity, values] of wanted) {
    const before = rows.get(entity);
    if (equal(before, values)) continue;
    rows.set(entity, values);
    changes.push(
      before ? { kind: "change", entity, values, before } : { kind: "enter", entity, values },
    );
  }
  return changes;
}
