// One WebSocket: it matches replies to requests, and notices a peer that has gone silent.

import { decodeAll, encode } from "./codec.js";
import { WorlddError, errorFrom, errorFromWire } from "./errors.js";

export interface SocketEvents {
  open(): void;
  message(bytes: Uint8Array): void;
  /** May come more than once. */
  close(reason: string): void;
}

export interface Socket {
  send(bytes: Uint8Array): void;
  close(): void;
}

export interface LinkEvents {
  open(): void;
  notification(name: string, argument: unknown): void;
  /** Comes once, and nothing follows it. Unanswered requests are not told. */
  lost(error: WorlddError): void;
}

export type OnReply = (error: WorlddError | null, result: unknown) => void;

/** Checks are counted rather than timed, so a page that was asleep gives the peer its chance. */
const CHECKS_IN_TIMEOUT = 3;

export class Link {
  readonly #socket: Socket;
  readonly #events: LinkEvents;
  readonly #watch: ReturnType<typeof setInterval>;
  readonly #awaited = new Map<number, { onReply: OnReply; isSlow: boolean }>();
  #state: "opening" | "open" | "ended" = "opening";
  #lastId = 0;
  #silentChecks = 0;

  constructor(dial: (events: SocketEvents) => Socket, timeoutMs: number, events: LinkEvents) {
    this.#events = events;
    this.#socket = dial({
      open: () => {
        if (this.#state !== "opening") return;
        this.#state = "open";
        events.open();
      },
      message: (bytes) => this.#receive(bytes),
      close: (reason) => this.#lose(reason),
    });
    this.#watch = setInterval(() => this.#check(timeoutMs), timeoutMs / CHECKS_IN_TIMEOUT);
  }

  /** `body` is from `encodeBody`. `onReply` runs before any later message is looked at. */
  request(body: Uint8Array, onReply: OnReply, isSlow = false): void {
    this.#awaited.set(++this.#lastId, { onReply, isSlow });
    this.#send([0, this.#lastId], body);
  }

  notify(body: Uint8Array): void {
    this.#send([2], body);
  }

  /** Closes it and reports `error`. */
  fail(error: WorlddError): void {
    if (this.#state === "ended") return;
    this.close();
    this.#events.lost(error);
  }

  close(): void {
    if (this.#state === "ended") return;
    this.#state = "ended";
    clearInterval(this.#watch);
    this.#socket.close();
  }

  #send(head: number[], body: Uint8Array): void {
    if (this.#state !== "open") return;
    const start = encode(head);
    const message = new Uint8Array(start.length + body.length);
    message.set(start);
    message.set(body, start.length);
    message[0] = SHORT_ARRAY + head.length + BODY_ITEMS;
    this.#socket.send(message);
  }

  #lose(reason: string): void {
    this.fail(new WorlddError(this.#state === "open" ? "connection_lost" : "unreachable", reason));
  }

  #check(timeoutMs: number): void {
    const [oldest] = this.#awaited.values();
    if (oldest?.isSlow) return;
    if (++this.#silentChecks > CHECKS_IN_TIMEOUT) {
      this.#lose(`the daemon said nothing for ${timeoutMs / 1000} seconds`);
    } else if (this.#silentChecks > 1 && this.#awaited.size === 0) {
      this.request(encodeBody("ping", []), () => undefined);
    }
  }

  #receive(bytes: Uint8Array): void {
    this.#silentChecks = 0;
    try {
      for (const message of decodeAll(bytes)) {
        if (this.#state === "open") this.#dispatch(message);
      }
    } catch (cause) {
      this.fail(errorFrom("bad_response", "the peer does not speak worldd's protocol", cause));
    }
  }

  #dispatch(message: unknown): void {
    if (Array.isArray(message) && message[0] === 1) {
      const [, id, error, result] = message as [1, number, unknown, unknown];
      const onReply = this.#awaited.get(id)?.onReply;
      this.#awaited.delete(id);
      onReply?.(error === null ? null : errorFromWire(error), result);
    } else if (Array.isArray(message) && message[0] === 2) {
      const [, name, [argument]] = message as [2, string, unknown[]];
      if (name === "closing") this.fail(errorFromWire(argument));
      else this.#events.notification(name, argument);
    } else {
      throw new TypeError("a message is neither a response nor a notification");
    }
  }
}

const SHORT_ARRAY = 0x90;
const BODY_ITEMS = 2;

/** The end of a message. Made once, it fixes the arguments however late or often it is sent. */
export function encodeBody(method: string, args: readonly unknown[]): Uint8Array {
  let count = args.length;
  while (count > 0 && args[count - 1] === undefined) count--;
  return encode([method, args.slice(0, count)]).subarray(1);
}
