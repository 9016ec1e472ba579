import { WorlddError } from "./errors.js";

const SCHEMES = new Map([
  ["http:", "ws:"],
  ["https:", "wss:"],
  ["ws:", "ws:"],
  ["wss:", "wss:"],
]);

/** Takes HOST:PORT, or an http, https, ws or wss URL. Without a path it means /ws. */
export function socketUrl(given: string | URL | undefined): string {
  const fallback = typeof location === "undefined" ? "127.0.0.1:7460" : location.origin;
  const text = String(given ?? fallback).trim();
  const url = parse(text.includes("://") ? text : `ws://${text}`);
  const scheme = url && SCHEMES.get(url.protocol);
  if (!scheme) {
    throw new WorlddError("bad_request", `"${text}" is neither HOST:PORT nor a ws or http URL`);
  }
  return `${scheme}//${url.host}${url.pathname === "/" ? "/ws" : url.pathname}${url.search}`;
}

function parse(text: string): URL | undefined {
  try {
    return new URL(text);
  } catch {
    return undefined;
  }
}
