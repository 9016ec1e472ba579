// The user's unanswered requests, which outlive a connection where that is safe.

import { WorlddError } from "./errors.js";
import { type Link, encodeBody } from "./link.js";
import { READS, SLOW } from "./methods.js";
import type { RetryOptions } from "./types.js";

const MOST_SENDS = 8;
const MOST_BYTES = 64 * 2 ** 20;
const DEFAULT_KEY_SECONDS = 600;

interface Request {
  readonly body: Uint8Array;
  readonly isRead: boolean;
  readonly isSlow: boolean;
  /** How long after it was made a write may be sent again; 0 without a key. */
  readonly retryMs: number;
  readonly madeAt: number;
  readonly resolve: (result: unknown) => void;
  readonly reject: (error: WorlddError) => void;
  sends: number;
  expiry?: ReturnType<typeof setTimeout>;
}

/** A key for `call` or `batch` that no other request has. */
export function newKey(): string {
  return Array.from({ length: 3 }, () => Math.random().toString(36).slice(2)).join("");
}

function retryMs(method: string, args: unknown[]): number {
  const options = method === "call" ? args[2] : method === "batch" ? args[1] : undefined;
  const { key, key_seconds } = (options ?? {}) as RetryOptions;
  return typeof key === "string" ? ((key_seconds ?? DEFAULT_KEY_SECONDS) * 1000) / 2 : 0;
}

function maySend(request: Request, sameIdentity: boolean): boolean {
  if (request.sends === 0) return true;
  const age = Date.now() - request.madeAt;
  const keyHolds = sameIdentity && age >= 0 && age < request.retryMs;
  return request.sends < MOST_SENDS && (request.isRead || keyHolds);
}

export class Requests {
  readonly #inOrder = new Set<Request>();
  readonly #timeoutMs: number;
  #link: Link | undefined;
  #bytes = 0;
  #lastLoss = "";

  constructor(timeoutMs: number) {
    this.#timeoutMs = timeoutMs;
  }

  add(method: string, args: unknown[]): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const body = encodeBody(method, args);
      if (this.#bytes + body.length > MOST_BYTES) {
        throw new WorlddError("overloaded", "more than 64 MiB of requests would be unanswered");
      }
      const request: Request = {
        body,
        isRead: READS.has(method),
        isSlow: SLOW.has(method),
        retryMs: retryMs(method, args),
        madeAt: Date.now(),
        resolve,
        reject,
        sends: 0,
      };
      this.#inOrder.add(request);
      this.#bytes += body.length;
      if (this.#link) this.#send(this.#link, request);
      else this.#hold(request);
    });
  }

  /** Keys belong to an identity, so under another one a retry would act twice. */
  connected(link: Link, sameIdentity: boolean): void {
    this.#link = link;
    for (const request of this.#inOrder) {
      if (maySend(request, sameIdentity)) this.#send(link, request);
      else this.#giveUp(request);
    }
  }

  disconnected(cause: WorlddError): void {
    this.#lastLoss = cause.message;
    if (!this.#link) return;
    this.#link = undefined;
    for (const request of this.#inOrder) {
      if (maySend(request, true)) this.#hold(request);
      else this.#giveUp(request);
    }
  }

  /** A write that was sent may have taken effect, whatever ended the client. */
  close(cause: WorlddError): void {
    this.#lastLoss = cause.message;
    for (const request of this.#inOrder) {
      if (request.sends > 0 && !request.isRead) this.#giveUp(request);
      else this.#settle(request, cause);
    }
  }

  #send(link: Link, request: Request): void {
    clearTimeout(request.expiry);
    request.sends++;
    link.request(
      request.body,
      (error, result) => this.#settle(request, error, result),
      request.isSlow,
    );
  }

  #hold(request: Request): void {
    request.expiry = setTimeout(() => this.#giveUp(request), this.#timeoutMs);
  }

  #giveUp(request: Request): void {
    const error =
      request.sends === 0
        ? new WorlddError("unreachable", `the request was not sent: ${this.#lastLoss}`)
        : new WorlddError("connection_lost", `the request got no answer: ${this.#lastLoss}`);
    this.#settle(request, error);
  }

  #settle(request: Request, error: WorlddError | null, result?: unknown): void {
    clearTimeout(request.expiry);
    this.#inOrder.delete(request);
    this.#bytes -= request.body.length;
    if (error) request.reject(error);
    else request.resolve(result);
  }
}
