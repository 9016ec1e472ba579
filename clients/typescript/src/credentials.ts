// What goes into `join`, and the guest's token that comes out of it.

import type { WorlddError } from "./errors.js";
import type { Joined, Role } from "./types.js";

export interface TokenStorage {
  getItem(key: string): string | null;
  setItem(key: string, value: string): void;
}

export interface JoinOptions {
  /** A function is asked before each `join`, so it can fetch a fresh token. */
  token?: string | (() => string | Promise<string>);
  /** Where a guest's token is kept: by default `localStorage` in a browser. Null for nowhere. */
  storage?: TokenStorage | null;
  /** Only without auth. */
  identity?: string;
  /** Only without auth. */
  role?: Role;
  /** For the game's `on_connect`. */
  args?: unknown;
  ack?: "applied";
}

export class Credentials {
  readonly #options: JoinOptions;
  readonly #storageKey: string;
  #guestToken: string | undefined;

  constructor(options: JoinOptions, storageKey: string) {
    this.#options = options;
    this.#storageKey = storageKey;
    if (options.token === undefined && options.identity === undefined) {
      this.#guestToken = this.#useStorage((storage) => storage.getItem(storageKey) ?? undefined);
    }
  }

  async joinOptions(): Promise<object> {
    const { token: given, identity, role, args, ack } = this.#options;
    const token = typeof given === "function" ? await given() : (this.#guestToken ?? given);
    return { token, identity, role, args, ack };
  }

  accepted({ token }: Joined): void {
    if (!token) return;
    this.#guestToken = token;
    if (this.#options.token === undefined) {
      this.#useStorage((storage) => storage.setItem(this.#storageKey, token));
    }
  }

  /** Drops a guest's token that no longer works. True if a new guest is worth a try. */
  refused(error: WorlddError): boolean {
    const stale =
      error.code === "unauthenticated" &&
      this.#guestToken !== undefined &&
      this.#options.token === undefined;
    if (stale) this.#guestToken = undefined;
    return stale;
  }

  #useStorage<R>(use: (storage: TokenStorage) => R): R | undefined {
    try {
      const { storage = typeof window === "undefined" ? null : localStorage } = this.#options;
      return storage ? use(storage) : undefined;
    } catch {
      return undefined; // Storage is blocked or full. The guest then lasts as long as the page.
    }
  }
}
