// The numbers of docs/packed-deltas.md.

import { narrow } from "./codec.js";

/** Seven bytes of seven bits always fit in a number. */
const SHORT_BYTES = 7;
const LONGEST_BYTES = 10;

export function unzigzag(n: number): number {
  return n % 2 === 0 ? n / 2 : -(n + 1) / 2;
}

export class Reader {
  readonly #bytes: Uint8Array;
  readonly #view: DataView;
  #at = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  get done(): boolean {
    return this.#at === this.#bytes.length;
  }

  byte(): number {
    return this.#view.getUint8(this.#advance(1));
  }

  f32(): number {
    return this.#view.getFloat32(this.#advance(4), true);
  }

  f64(): number {
    return this.#view.getFloat64(this.#advance(8), true);
  }

  /** A uint that is below 2^53 by its nature, such as an id or a count. */
  count(): number {
    return Number(this.uint());
  }

  uint(): number | bigint {
    let value = 0;
    for (let i = 0, scale = 1; i < SHORT_BYTES; i++, scale *= 0x80) {
      const byte = this.byte();
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    let wide = BigInt(value);
    for (let i = SHORT_BYTES; i < LONGEST_BYTES; i++) {
      const byte = this.byte();
      wide |= BigInt(byte & 0x7f) << BigInt(7 * i);
      if (byte < 0x80) return narrow(wide);
    }
    throw new RangeError("an integer has more than 64 bits");
  }

  int(): number | bigint {
    const n = this.uint();
    return typeof n === "number" ? unzigzag(n) : narrow((n >> 1n) ^ -(n & 1n));
  }

  /** A size and that many bytes, as a view. */
  sized(): Uint8Array {
    const start = this.#advance(this.count());
    return this.#bytes.subarray(start, this.#at);
  }

  #advance(size: number): number {
    if (size > this.#bytes.length - this.#at) throw new RangeError("a packed delta is cut short");
    this.#at += size;
    return this.#at - size;
  }
}
