// MessagePack with exact integers: a number where that is safe, and a bigint beyond.

import { Decoder, Encoder, ExtData, type ExtensionCodecType } from "@msgpack/msgpack";

import { errorFrom } from "./errors.js";

const DEEPEST = 32;
const LARGEST_SAFE = BigInt(Number.MAX_SAFE_INTEGER);
const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

export function narrow(integer: bigint): number | bigint {
  return -LARGEST_SAFE <= integer && integer <= LARGEST_SAFE ? Number(integer) : integer;
}

export function decodeText(bytes: Uint8Array): string {
  return utf8.decode(bytes);
}

/** Like `map[key] = value`, but "__proto__" is a key like any other. */
export function put(map: Record<string, unknown>, key: string, value: unknown): void {
  if (key === "__proto__") {
    Object.defineProperty(map, key, {
      value,
      enumerable: true,
      writable: true,
      configurable: true,
    });
  } else {
    map[key] = value;
  }
}

// Another player may have written an `any`, so nothing in one may stop the decoder. By itself the
// library throws at a malformed timestamp, at a key that is no string or number, and at the key
// "__proto__", which therefore passes through it as a lone surrogate: no UTF-8 decodes to that.
const PROTO_STAND_IN = "\ud800";

const opaqueExtensions: ExtensionCodecType<undefined> = {
  tryToEncode: (value) => (value instanceof ExtData ? value : null),
  decode: (data, type) => new ExtData(type, new Uint8Array(data)),
};

const decoder = new Decoder({
  useBigInt64: true,
  extensionCodec: opaqueExtensions,
  keyDecoder: {
    canBeCached: (size) => size === "__proto__".length,
    decode(bytes, offset, size) {
      const key = decodeText(bytes.subarray(offset, offset + size));
      return key === "__proto__" ? PROTO_STAND_IN : key;
    },
  },
  mapKeyConverter: (key) =>
    typeof key === "object"
      ? JSON.stringify(key, (_, part: unknown) => (typeof part === "bigint" ? String(part) : part))
      : (key as string | number | boolean | bigint).toString(),
});

const encoder = new Encoder({ useBigInt64: true, extensionCodec: opaqueExtensions });

function fromWire(value: unknown): unknown {
  if (typeof value === "bigint") return narrow(value);
  if (typeof value !== "object" || value === null || value instanceof ExtData) return value;
  if (value instanceof Uint8Array) return new Uint8Array(value); // not a view of the whole message
  if (Array.isArray(value)) return value.map(fromWire);
  const map = {};
  for (const [key, item] of Object.entries(value)) {
    put(map, key === PROTO_STAND_IN ? "__proto__" : key, fromWire(item));
  }
  return map;
}

function toWire(value: unknown, depth: number): unknown {
  if (typeof value === "number") {
    // The library would send these as floats, which an id may not be.
    const wide = Number.isSafeInteger(value) && (value >= 2 ** 32 || value < -(2 ** 31));
    return wide ? BigInt(value) : value;
  }
  if (typeof value === "bigint" && (value >= 2n ** 64n || value < -(2n ** 63n))) {
    throw new RangeError(`${value} does not fit in 64 bits`);
  }
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Uint8Array || value instanceof ExtData) return value;
  if (depth > DEEPEST) throw new RangeError(`it is nested more than ${DEEPEST} deep`);
  if (Array.isArray(value)) return value.map((item) => toWire(item, depth + 1));
  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (kind !== "Object") throw new TypeError(`a ${kind} is not plain data`);
  const map = {};
  for (const [key, item] of Object.entries(value)) {
    if (item !== undefined) put(map, key, toWire(item, depth + 1));
  }
  return map;
}

export function encode(message: unknown[]): Uint8Array {
  try {
    return encoder.encode(toWire(message, 1));
  } catch (cause) {
    throw errorFrom("bad_value", "an argument cannot be sent", cause);
  }
}

export function decode(bytes: Uint8Array): unknown {
  return fromWire(decoder.decode(bytes));
}

export function decodeAll(bytes: Uint8Array): unknown[] {
  return Array.from(decoder.decodeMulti(bytes), fromWire);
}
