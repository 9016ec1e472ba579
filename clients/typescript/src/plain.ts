import type { Delta, DeltaHead, Row } from "./copy.js";
import type { Entity } from "./types.js";

export interface PlainDelta extends DeltaHead {
  gone?: Entity[];
  leave?: Entity[];
  enter?: [Entity, Row][];
  unset?: [Entity, string[]][];
  update?: [Entity, Row][];
}

export function readPlain(delta: PlainDelta): Delta {
  return {
    head: delta,
    applyTo(edit) {
      for (const entity of delta.gone ?? []) edit.leave(entity, "destroyed");
      for (const entity of delta.leave ?? []) edit.leave(entity, "removed");
      for (const [entity, values] of delta.enter ?? []) edit.enter(entity, values);
      for (const [entity, names] of delta.unset ?? []) {
        for (const name of names) edit.unset(entity, name);
      }
      for (const [entity, values] of delta.update ?? []) {
        for (const [name, value] of Object.entries(values)) edit.set(entity, name, value);
      }
    },
  };
}
