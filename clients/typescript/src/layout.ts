// Turns a packed delta's layout into a function that reads each component.

import { decode, decodeText, put } from "./codec.js";
import type { Row } from "./copy.js";
import { type Reader, unzigzag } from "./reader.js";
import type { Fields } from "./types.js";

/** Given the copy's value as `base`, floats are read as moves from it. */
type ReadValue = (reader: Reader, base?: unknown) => unknown;

export type Layout = ReadonlyMap<number, { name: string; read: ReadValue }>;

interface WireLayout {
  types: Record<string, Fields>;
  components: { id: number; name: string; type: string; precision?: number | null }[];
}

const SCALARS = new Map<string, ReadValue>([
  ["bool", (reader) => reader.byte() !== 0],
  ["entity", (reader) => reader.count() || null],
  ["string", (reader) => decodeText(reader.sized())],
  ["bytes", (reader) => reader.sized().slice()],
  ["any", readAny],
]);
for (const bits of [8, 16, 32, 64]) {
  SCALARS.set(`i${bits}`, (reader) => reader.int());
  SCALARS.set(`u${bits}`, (reader) => reader.uint());
}

function readAny(reader: Reader): unknown {
  const bytes = reader.sized();
  return bytes.length === 0 ? null : decode(bytes);
}

function floatReader(type: "f32" | "f64", precision: number): ReadValue {
  if (!precision) return (reader) => reader[type]();
  return (reader, base) => {
    if (typeof base === "number") {
      return (Math.round(base / precision) + unzigzag(reader.count())) * precision;
    }
    const code = reader.count();
    return code === 0 ? reader[type]() : unzigzag(code - 1) * precision;
  };
}

function arrayReader(element: ReadValue, fixedLength: number | undefined): ReadValue {
  return (reader, base) =>
    Array.from({ length: fixedLength ?? reader.count() }, (_, i) =>
      element(reader, (base as unknown[] | undefined)?.[i]),
    );
}

function structReader(fields: (readonly [string, ReadValue])[]): ReadValue {
  if (fields.length === 0) return () => true;
  return (reader, base) => {
    const value = {};
    for (const [name, read] of fields) {
      put(value, name, read(reader, (base as Row | undefined)?.[name]));
    }
    return value;
  };
}

function valueReader(types: WireLayout["types"], type: string, precision: number): ReadValue {
  const [, element, length] = /^(.+)\[(\d*)\]$/.exec(type) ?? [];
  if (element) {
    return arrayReader(valueReader(types, element, precision), length ? Number(length) : undefined);
  }
  if (type === "f32" || type === "f64") return floatReader(type, precision);
  const scalar = SCALARS.get(type);
  if (scalar) return scalar;
  const fields = types[type];
  if (!fields) throw new RangeError(`the layout lacks the type ${type}`);
  return structReader(
    Object.entries(fields)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([name, field]) => [name, valueReader(types, field, precision)]),
  );
}

export function readLayout(bytes: Uint8Array): Layout {
  const { types, components } = decode(bytes) as WireLayout;
  return new Map(
    components.map(({ id, name, type, precision }) => [
      id,
      { name, read: valueReader(types, type, precision ?? 0) },
    ]),
  );
}
