// Where a client starts to look for its world: the addresses that it was given, and then those that
// its last `join` named.

import { WorlddError } from "./errors.js";
import { nodeUrl, socketUrl } from "./url.js";

export type Addresses = string | URL | readonly (string | URL)[];

const MOST_LEARNT = 16;

export class Homes {
  /** The first that was given. */
  readonly name: string;
  readonly #given: string[];
  #all: string[];
  #at = 0;
  #tried = 0;

  constructor(given: Addresses | undefined) {
    const list = (Array.isArray(given) ? given : [given]) as (string | URL | undefined)[];
    this.#all = this.#given = [...new Set(list.map(socketUrl))];
    if (this.#given[0] === undefined) throw new WorlddError("bad_request", "url is an empty list");
    this.name = this.#given[0];
  }

  get current(): string {
    return this.#all[this.#at] ?? this.name;
  }

  /** After a success at `url`. */
  learn(url: string, nodes: unknown): void {
    const named: unknown[] = Array.isArray(nodes) ? nodes.slice(0, MOST_LEARNT) : [];
    const learnt = named.flatMap((address) => nodeUrl(url, address) ?? []);
    this.#all = [...new Set([...this.#given, ...learnt])];
    this.#at %= this.#all.length;
    this.beginAgain();
  }

  /** Turns to the next, which is not `failed` if there is another. False once each has had its turn. */
  turn(failed: string): boolean {
    const count = this.#all.length;
    const steps = this.#all[(this.#at + 1) % count] === failed ? 2 : 1;
    this.#at = (this.#at + steps) % count;
    this.#tried += steps;
    return this.#tried < count;
  }

  beginAgain(): void {
    this.#tried = 0;
  }
}
