// Reads the format of docs/packed-deltas.md.

import type { Delta, Edit } from "./copy.js";
import { type Layout, readLayout } from "./layout.js";
import { Reader } from "./reader.js";
import type { Entity } from "./types.js";

const FLAG = { complete: 1, reset: 2, seq: 4, layout: 8 };
const KIND = { gone: 1, leave: 2, enter: 3, unset: 4, value: 5, moves: 6 };

function rowReader(reader: Reader, layout: Layout, edit: Edit): (entity: Entity) => void {
  const kind = reader.byte();
  if (kind === KIND.gone) return (entity) => edit.leave(entity, "destroyed");
  if (kind === KIND.leave) return (entity) => edit.leave(entity, "removed");
  if (kind === KIND.enter) return (entity) => edit.enter(entity, {});
  const component = layout.get(reader.count());
  if (!component) throw new RangeError("a packed delta has a component that its layout lacks");
  const { name, read } = component;
  if (kind === KIND.unset) return (entity) => edit.unset(entity, name);
  if (kind === KIND.value) return (entity) => edit.set(entity, name, read(reader));
  if (kind !== KIND.moves) throw new RangeError(`a packed delta has a section of kind ${kind}`);
  return (entity) => edit.set(entity, name, read(reader, edit.get(entity, name)));
}

/** `layouts` holds each subscription's, from one delta to the next. */
export function readPacked(bytes: Uint8Array, layouts: Map<number, Layout>): Delta {
  const reader = new Reader(bytes);
  const sub = reader.count();
  const flags = reader.byte();
  return {
    head: {
      sub,
      complete: Boolean(flags & FLAG.complete),
      reset: Boolean(flags & FLAG.reset),
      tick: reader.count(),
      time: reader.f64(),
      seq: flags & FLAG.seq ? reader.uint() : null,
    },
    applyTo(edit) {
      if (flags & FLAG.layout) layouts.set(sub, readLayout(reader.sized()));
      const layout = layouts.get(sub);
      if (!layout) throw new RangeError("the first packed delta has no layout");
      while (!reader.done) {
        const readRow = rowReader(reader, layout, edit);
        for (let rows = reader.count(), entity = 0; rows > 0; rows--) {
          entity += reader.count();
          readRow(entity);
        }
      }
    },
  };
}
