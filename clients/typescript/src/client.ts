import { WorlddError, callBack, errorFromWire } from "./errors.js";
import { type Link, encodeBody } from "./link.js";
import { Methods } from "./methods.js";
import type { PlainDelta } from "./plain.js";
import { Requests } from "./requests.js";
import { type Dial, Session, type SessionOptions, duration } from "./session.js";
import { type SubscribeOptions, Subscription } from "./subscription.js";
import { Subscriptions } from "./subscriptions.js";
import type { AnyGame, GameEvent, GameTypes, Joined, Query } from "./types.js";

export type ClientState = "ready" | "reconnecting" | "closed";

export interface ClientOptions extends SessionOptions {
  /** Only in Node: the PEM certificates to trust for TLS, in place of the usual authorities. */
  ca?: string;
  onEvent?: (event: GameEvent) => void;
  /** Hears of each loss, failed try, return and close after `connect` has resolved. */
  onState?: (state: ClientState, cause?: WorlddError) => void;
  /** A notification failed, or a subscription could not be renewed. By default it is logged. */
  onError?: (error: WorlddError) => void;
}

export class Client<G extends GameTypes = AnyGame> extends Methods<G> {
  readonly #options: ClientOptions;
  readonly #requests: Requests;
  readonly #subscriptions: Subscriptions<G>;
  readonly #session: Session;
  /** Settles `connect`. */
  #onFirstTry: ((error?: WorlddError) => void) | undefined;
  #link: Link | undefined;
  #joined!: Joined;
  #closedBy: WorlddError | undefined;
  #lastSeq = 0;

  /** @internal */
  static open<G extends GameTypes>(options: ClientOptions, dial: Dial): Promise<Client<G>> {
    return new Promise((resolve, reject) => {
      const client: Client<G> = new Client(options, dial);
      client.#onFirstTry = (error) => (error ? reject(error) : resolve(client));
    });
  }

  private constructor(options: ClientOptions, dial: Dial) {
    super();

    const timeoutMs = duration(options, "timeoutMs");
    this.#options = options;
    this.#requests = new Requests(timeoutMs);
    this.#subscriptions = new Subscriptions(timeoutMs, (error) => this.#report(error));
    this.#session = new Session(dial, options, {
      joined: (link, joined) => this.#resume(link, joined),
      notification: (name, argument) => this.#receive(name, argument),
      interrupted: (error) => this.#suspend(error),
      ended: (error) => this.#end(error),
    });
  }

  get state(): ClientState {
    return this.#closedBy ? "closed" : this.#link ? "ready" : "reconnecting";
  }

  /** The reply to the latest `join`. */
  get joined(): Joined {
    return this.#joined;
  }

  request<R = unknown>(method: string, ...args: unknown[]): Promise<R> {
    if (this.#closedBy) return Promise.reject(this.#closedBy);
    return this.#requests.add(method, args) as Promise<R>;
  }

  /** Sends a write that gets no reply. False if there is no connection: it is then dropped. */
  notify(method: string, ...args: unknown[]): boolean {
    this.#link?.notify(encodeBody(method, args));
    return this.#link !== undefined;
  }

  /** Resolves once the copy is complete. */
  async subscribe(query: Query<G>, options: SubscribeOptions<G> = {}): Promise<Subscription<G>> {
    if (this.#closedBy) throw this.#closedBy;
    // Unknown options go on to the daemon, which names them in its refusal.
    const callbacks = { onEnter: undefined, onChange: undefined, onLeave: undefined };
    const sent = { ...options, ...callbacks, format: options.format ?? "packed" };
    const copy = new Subscription(options, () => this.#joined.tick_rate);
    await this.#subscriptions.add(copy, [query, sent]);
    return copy;
  }

  /** No later delta reaches the copy, even before this resolves. It never fails. */
  async unsubscribe(subscription: Subscription<G>): Promise<void> {
    const id = this.#subscriptions.remove(subscription);
    // A subscription ends with its connection too, so a failure leaves nothing to do.
    if (id !== undefined) await this.request("unsubscribe", id).catch(() => undefined);
  }

  close(): void {
    this.#end(new WorlddError("closed", "the client was closed"));
  }

  /** @internal One counter for all predictions, since a connection has one `seq`. */
  nextSeq(): number {
    return ++this.#lastSeq;
  }

  #resume(link: Link, joined: Joined): void {
    const onFirstTry = this.#onFirstTry;
    const previous = onFirstTry ? joined : this.#joined;
    const sameIdentity = previous.identity === joined.identity;
    this.#onFirstTry = undefined;
    this.#joined = joined;
    if (previous.epoch !== joined.epoch || !sameIdentity) this.#subscriptions.clear();
    if (this.#closedBy) return; // by a callback, just now
    this.#link = link;
    this.#subscriptions.connected(link);
    this.#requests.connected(link, sameIdentity);
    if (onFirstTry) onFirstTry();
    else callBack(this.#options.onState, "ready");
  }

  #suspend(cause: WorlddError): void {
    this.#link = undefined;
    this.#subscriptions.disconnected();
    this.#requests.disconnected(cause);
    callBack(this.#options.onState, "reconnecting", cause);
  }

  #end(cause: WorlddError): void {
    if (this.#closedBy) return;
    this.#closedBy = cause;
    this.#link = undefined;
    this.#session.close();
    this.#subscriptions.close(cause);
    this.#requests.close(cause);
    if (this.#onFirstTry) this.#onFirstTry(cause);
    else callBack(this.#options.onState, "closed", cause);
  }

  #receive(name: string, argument: unknown): void {
    if (name === "packed") this.#subscriptions.receivePacked(argument as Uint8Array);
    else if (name === "delta") this.#subscriptions.receivePlain(argument as PlainDelta);
    else if (name === "event") callBack(this.#options.onEvent, argument as GameEvent);
    else if (name === "error") this.#report(errorFromWire(argument));
  }

  #report(error: WorlddError): void {
    callBack(this.#options.onError ?? console.error, error);
  }
}
