// A client's subscriptions: it asks for them on each connection, and hands each its deltas.

import type { Delta } from "./copy.js";
import { WorlddError } from "./errors.js";
import type { Layout } from "./layout.js";
import { type Link, encodeBody } from "./link.js";
import { readPacked } from "./packed.js";
import { type PlainDelta, readPlain } from "./plain.js";
import type { Subscription } from "./subscription.js";
import type { GameTypes } from "./types.js";

const OVERLOAD_RETRY_MS = 1000;

interface Entry<G extends GameTypes> {
  readonly copy: Subscription<G>;
  readonly body: Uint8Array;
  /** The promise of `subscribe`, until the first set is in. */
  first?: { resolve(): void; reject(error: WorlddError): void };
  /** The daemon's, on this connection. */
  id?: number;
  timer?: ReturnType<typeof setTimeout>;
}

export class Subscriptions<G extends GameTypes> {
  readonly #entries = new Map<Subscription<G>, Entry<G>>();
  readonly #byId = new Map<number, Entry<G>>();
  readonly #layouts = new Map<number, Layout>();
  readonly #timeoutMs: number;
  readonly #onError: (error: WorlddError) => void;
  #link: Link | undefined;

  constructor(timeoutMs: number, onError: (error: WorlddError) => void) {
    this.#timeoutMs = timeoutMs;
    this.#onError = onError;
  }

  add(copy: Subscription<G>, args: unknown[]): Promise<void> {
    return new Promise((resolve, reject) => {
      const entry = { copy, body: encodeBody("subscribe", args), first: { resolve, reject } };
      this.#entries.set(copy, entry);
      if (this.#link) this.#ask(this.#link, entry);
      else this.#hold(entry);
    });
  }

  /** Gives the id that the daemon must be told of, if it has one. */
  remove(copy: Subscription<G>): number | undefined {
    const entry = this.#entries.get(copy);
    if (!entry) return undefined;
    this.#entries.delete(copy);
    clearTimeout(entry.timer);
    copy.interrupt();
    if (entry.id !== undefined) {
      this.#byId.delete(entry.id);
      this.#layouts.delete(entry.id);
    }
    return entry.id;
  }

  /** Empties every copy. */
  clear(): void {
    for (const copy of this.#entries.keys()) copy.clear();
  }

  connected(link: Link): void {
    this.#link = link;
    for (const entry of this.#entries.values()) this.#ask(link, entry);
  }

  disconnected(): void {
    if (!this.#link) return;
    this.#link = undefined;
    this.#byId.clear();
    this.#layouts.clear();
    for (const entry of this.#entries.values()) {
      clearTimeout(entry.timer);
      entry.id = undefined;
      entry.copy.interrupt();
      if (entry.first) this.#hold(entry);
    }
  }

  close(cause: WorlddError): void {
    for (const { copy, first } of this.#entries.values()) {
      this.remove(copy);
      first?.reject(cause);
    }
  }

  receivePacked(bytes: Uint8Array): void {
    this.#receive(readPacked(bytes, this.#layouts));
  }

  receivePlain(delta: PlainDelta): void {
    this.#receive(readPlain(delta));
  }

  #receive(delta: Delta): void {
    const entry = this.#byId.get(delta.head.sub);
    entry?.copy.apply(delta);
    if (entry?.first && entry.copy.complete) {
      entry.first.resolve();
      entry.first = undefined;
    }
  }

  #ask(link: Link, entry: Entry<G>): void {
    clearTimeout(entry.timer);
    link.request(entry.body, (error, id) => {
      if (!this.#entries.has(entry.copy)) {
        if (!error) link.request(encodeBody("unsubscribe", [id]), () => undefined);
      } else if (!error) {
        entry.id = id as number;
        this.#byId.set(entry.id, entry);
      } else if (error.code === "overloaded" && !entry.first) {
        entry.timer = setTimeout(() => this.#ask(link, entry), OVERLOAD_RETRY_MS);
      } else {
        this.#fail(entry, error);
      }
    });
  }

  #hold(entry: Entry<G>): void {
    entry.timer = setTimeout(() => {
      this.#fail(entry, new WorlddError("unreachable", "there is no connection to subscribe on"));
    }, this.#timeoutMs);
  }

  #fail(entry: Entry<G>, error: WorlddError): void {
    this.remove(entry.copy);
    if (entry.first) entry.first.reject(error);
    else this.#onError(error);
  }
}
