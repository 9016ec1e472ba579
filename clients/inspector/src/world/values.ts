// Values as text: briefly to be read, and exactly to be edited.

import { clip } from "../ui/format.js";
import { isNumeric } from "./catalog.js";

const SHOWN_CHARACTERS = 200;
const NUMBER = /^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?$/i;
const INTEGER = /^[+-]?\d+$/;

function hex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** JSON with exact integers. It stops soon after `most` characters. */
function toJson(value: unknown, most = Infinity): string {
  if (typeof value === "string") return JSON.stringify(value.slice(0, most));
  if (value instanceof Uint8Array) return `0x${hex(value.subarray(0, most))}`;
  if (typeof value !== "object" || value === null) return String(value);
  const isList = Array.isArray(value);
  const entries: Iterable<[unknown, unknown]> = isList ? value.entries() : Object.entries(value);
  let text = "";
  for (const [key, item] of entries) {
    if (text.length >= most) break;
    const head = `${text && ", "}${isList ? "" : `${toJson(key, most)}: `}`;
    text += head + toJson(item, most - text.length);
  }
  return isList ? `[${text}]` : `{${text}}`;
}

function parseNumber(text: string): number | bigint {
  if (!NUMBER.test(text)) throw new SyntaxError(`"${clip(text, 40)}" is not a number`);
  const number = Number(text);
  const isWide = !Number.isSafeInteger(number) && number >= -(2 ** 63) && number <= 2 ** 64;
  return isWide && INTEGER.test(text) ? BigInt(text) : number;
}

export function parseJson(text: string): unknown {
  return JSON.parse(text, (_, value: unknown, context?: { source?: string }) => {
    if (typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
    if (!context?.source) throw new RangeError("this browser would round a number that large");
    return parseNumber(context.source);
  });
}

/** The fewest digits that give the same f32. */
function shortestF32(value: number): number {
  for (let digits = 1; digits <= 9; digits++) {
    const short = Number(value.toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value;
}

export function showValue(value: unknown): string {
  if (value === undefined) return "";
  if (value === null) return "nil";
  if (typeof value === "string") return value ? clip(value, SHOWN_CHARACTERS) : '""';
  if (typeof value === "number" && !Number.isInteger(value)) {
    return String(Number(Math.abs(value) < 1 ? value.toPrecision(3) : value.toFixed(2)));
  }
  return clip(toJson(value, SHOWN_CHARACTERS), SHOWN_CHARACTERS);
}

/** Reads what someone typed for a value of that type. The daemon checks its range. */
export function parseValue(typed: string, type: string): unknown {
  if (type === "string") return typed;
  const text = typed.trim();
  if (isNumeric(type)) return parseNumber(text);
  if (type === "entity")
    return /^(?:nil|null|)$/.test(text) ? null : parseNumber(text.replace(/^#/, ""));
  if (type === "bool" && !/^(?:true|false)$/.test(text))
    throw new SyntaxError("type true or false");
  if (type !== "bytes") return parseJson(text);
  const digits = text.replace(/^0x|\s/g, "");
  if (digits.length % 2 || /[^\da-f]/i.test(digits)) {
    throw new SyntaxError("bytes are pairs of hex digits, such as 0x00ff");
  }
  return Uint8Array.from(digits.match(/../g) ?? [], (pair) => parseInt(pair, 16));
}

function fitsJson(value: unknown): boolean {
  if (typeof value === "number") return Number.isFinite(value);
  if (typeof value !== "object" || value === null) return true;
  return !(value instanceof Uint8Array) && Object.values(value).every(fitsJson);
}

export interface Draft {
  text: string;
  parse(text: string): unknown;
}

/** The text to start an edit from. It throws if text could not give the value back whole. */
export function draftOf(value: unknown, type: string): Draft {
  const parse = (text: string): unknown => parseValue(text, type);
  if (type === "string") {
    // An input would drop line ends.
    const isQuoted = /\p{Cc}/u.test(value as string);
    return isQuoted ? { text: toJson(value), parse: parseJson } : { text: value as string, parse };
  }
  if (type === "f32") return { text: String(shortestF32(value as number)), parse };
  if (type === "entity" && value === null) return { text: "nil", parse };
  if (type !== "bytes" && !isNumeric(type) && !fitsJson(value)) {
    throw new TypeError(
      "This value holds bytes, NaN or infinity, which JSON cannot. Set it with an SDK.",
    );
  }
  return { text: toJson(value), parse };
}
