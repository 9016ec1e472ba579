// Keeps one joined link alive: it dials, joins, and after a loss backs off and does so again.

import { Credentials, type JoinOptions } from "./credentials.js";
import { WorlddError, errorFrom } from "./errors.js";
import { type Addresses, Homes } from "./homes.js";
import { Link, type Socket, type SocketEvents, encodeBody } from "./link.js";
import type { Joined } from "./types.js";
import { nodeUrl } from "./url.js";

export type Dial = (url: string, events: SocketEvents) => Socket;

export interface SessionOptions extends JoinOptions {
  /**
   * The daemon, or several nodes of a cluster. By default the one that served the page, or in Node
   * 127.0.0.1:7460.
   */
  url?: Addresses;
  /** "main" by default. */
  world?: string;
  /** With false, the first lost connection closes the client. */
  reconnect?: boolean;
  longestBackoffMs?: number;
  /** How long the daemon may be silent, and a request may wait for a connection. */
  timeoutMs?: number;
}

export interface SessionEvents {
  joined(link: Link, joined: Joined): void;
  notification(name: string, argument: unknown): void;
  /** Another try follows. */
  interrupted(error: WorlddError): void;
  /** None does. */
  ended(error: WorlddError): void;
}

const FIRST_BACKOFF_MS = 100;
const PROTOCOL = 1;
const MOST_REDIRECTS = 8;
/** The others go on pointing at a node that has died for half of its lease, by default 3 s. */
const MISDIRECTION_MS = 5000;
const MISDIRECTION_PAUSE_MS = 250;
/** The refusals of a `join` that another try may not meet. */
const PASSING = ["overloaded", "storage_error", "redirect"];
const DEFAULT_MS = { timeoutMs: 30_000, longestBackoffMs: 5000 };
/** A timer set for longer fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function duration(options: SessionOptions, name: keyof typeof DEFAULT_MS): number {
  const ms = options[name] ?? DEFAULT_MS[name];
  if (!(ms > 0)) throw new WorlddError("bad_request", `${name} must be above zero, not ${ms}`);
  return Math.min(ms, LONGEST_TIMER_MS);
}

export class Session {
  readonly #dial: Dial;
  readonly #homes: Homes;
  readonly #options: SessionOptions;
  readonly #events: SessionEvents;
  readonly #credentials: Credentials;
  readonly #world: string;
  readonly #longestBackoffMs: number;
  #link: Link | undefined;
  #url = "";
  #redirects = 0;
  #firstRedirectedAt: number | undefined;
  #retry: ReturnType<typeof setTimeout> | undefined;
  #backoffMs = FIRST_BACKOFF_MS;
  #joinedAt: number | undefined;
  #everJoined = false;

  constructor(dial: Dial, options: SessionOptions, events: SessionEvents) {
    this.#dial = dial;
    this.#homes = new Homes(options.url);
    this.#options = options;
    this.#events = events;
    this.#world = options.world ?? "main";
    this.#longestBackoffMs = duration(options, "longestBackoffMs");
    this.#credentials = new Credentials(options, `worldd guest ${this.#homes.name}`);
    this.#open();
  }

  close(): void {
    clearTimeout(this.#retry);
    this.#link?.close();
    this.#link = undefined;
  }

  #open(url = this.#homes.current, redirects = 0): void {
    this.#url = url;
    this.#redirects = redirects;
    const dial = (events: SocketEvents): Socket => this.#dial(url, events);
    const link: Link = new Link(dial, duration(this.#options, "timeoutMs"), {
      open: () => {
        this.#join(link).catch((cause: unknown) => {
          link.fail(errorFrom("unreachable", "cannot join", cause));
        });
      },
      notification: (name, argument) => this.#events.notification(name, argument),
      lost: (error) => this.#lose(error, error.code === "kicked" || error.code === "bad_response"),
    });
    this.#link = link;
  }

  async #join(link: Link): Promise<void> {
    const body = encodeBody("join", [this.#world, await this.#credentials.joinOptions()]);
    link.request(body, (error, result) => {
      if (error) this.#refused(link, error);
      else this.#accepted(link, result as Joined);
    });
  }

  #accepted(link: Link, joined: Joined): void {
    if (joined.protocol !== PROTOCOL) {
      throw new RangeError(`its version is ${joined.protocol}, not ${PROTOCOL}`);
    }
    this.#credentials.accepted(joined);
    this.#homes.learn(this.#url, joined.nodes);
    this.#everJoined = true;
    this.#joinedAt = performance.now();
    this.#events.joined(link, joined);
  }

  #refused(link: Link, error: WorlddError): void {
    link.close();
    const elsewhere = error.code === "redirect" ? nodeUrl(this.#url, error.address) : undefined;
    if (elsewhere) this.#firstRedirectedAt ??= performance.now();
    if (elsewhere && this.#redirects < MOST_REDIRECTS) this.#open(elsewhere, this.#redirects + 1);
    else if (this.#credentials.refused(error)) this.#open();
    else this.#lose(error, !PASSING.includes(error.code));
  }

  /** A client that has joined before tries again in any case. */
  #mayHaveBeenMisdirected(error: WorlddError): boolean {
    const patienceMs = Math.min(MISDIRECTION_MS, duration(this.#options, "timeoutMs"));
    const endsAt = (this.#firstRedirectedAt ?? -Infinity) + patienceMs;
    return !this.#everJoined && error.code === "unreachable" && performance.now() < endsAt;
  }

  #lose(error: WorlddError, final: boolean): void {
    // A try has not failed until it has been to every address.
    if (this.#homes.turn(this.#url) && !final && this.#joinedAt === undefined) {
      this.#open();
      return;
    }
    this.#homes.beginAgain();
    if (!final && this.#mayHaveBeenMisdirected(error)) {
      this.#retry = setTimeout(() => this.#open(), MISDIRECTION_PAUSE_MS);
      return;
    }
    if (final || !this.#everJoined || this.#options.reconnect === false) {
      this.#events.ended(error);
      return;
    }
    // A link that dies young does not count as a success, or a fault would be hit in a tight loop.
    const lastedMs = this.#joinedAt === undefined ? 0 : performance.now() - this.#joinedAt;
    if (lastedMs > this.#backoffMs) this.#backoffMs = FIRST_BACKOFF_MS;
    this.#joinedAt = undefined;
    const waitMs = Math.min(this.#backoffMs, this.#longestBackoffMs);
    this.#backoffMs = 2 * waitMs;
    // Jitter keeps a restarted daemon's players from all coming back at once.
    this.#retry = setTimeout(() => this.#open(), waitMs * (1 - Math.random() / 2));
    this.#events.interrupted(error);
  }
}
