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

/**
 * Where the daemon at `from` says that another node is. The token goes there too, so it must be a
 * bare HOST:PORT, and is never reached with less than the TLS that `from` was.
 */
export function nodeUrl(from: string, address: unknown): string | undefined {
  if (typeof address !== "string" || !/^([\w.-]+|\[[\da-f:.]+\]):\d+$/i.test(address))
    return undefined;
  return parse(`${new URL(from).protocol}//${address}/ws`)?.href;
}

function parse(text: string): URL | undefined {
  try {
    return new URL(text);
  } catch {
    return undefined;
  }
}
