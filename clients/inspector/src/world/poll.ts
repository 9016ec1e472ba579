// The inspector asks rather than subscribes: a page has a limit, and a subscription has none, so
// a crowd that arrives all at once can flood neither the browser nor the daemon.

import { WorlddError } from "/worldd.js";

import { toast } from "../ui/dialogs.js";
import { messageOf } from "../ui/format.js";

/** A slow answer earns the daemon a rest this many times as long. */
const REST_FACTOR = 5;
const LONGEST_REST_MS = 5000;
/** The header shows these. */
const LINK_FAULTS = new Set(["unreachable", "connection_lost", "closed", "unauthenticated"]);

export interface Job {
  /** Nothing is asked while this is out of sight. */
  panel: HTMLElement;
  periodMs: number;
  /** `outdated` turns true once the user has changed something, and another run then follows. */
  run: (outdated: () => boolean) => Promise<void>;
  /** By default a toast. */
  failed?: (message: string) => void;
}

export class Poll {
  readonly #job: Job;
  #timer: number | undefined;
  #running = false;
  #again = false;
  #lastFailure = "";

  constructor(job: Job) {
    this.#job = job;
    this.#timer = setTimeout(() => this.now());
  }

  now(): void {
    clearTimeout(this.#timer);
    this.#again = this.#running;
    if (!this.#running) void this.#run();
  }

  async #run(): Promise<void> {
    const { panel, periodMs, run } = this.#job;
    const began = performance.now();
    this.#running = true;
    try {
      if (!document.hidden && !panel.closest("[hidden]")) await run(() => this.#again);
      this.#lastFailure = "";
    } catch (error) {
      this.#report(error);
    }
    this.#running = false;
    const tookMs = performance.now() - began;
    const restMs = Math.max(periodMs - tookMs, Math.min(REST_FACTOR * tookMs, LONGEST_REST_MS));
    this.#timer = setTimeout(() => this.now(), this.#again ? 0 : restMs);
  }

  #report(error: unknown): void {
    if (this.#again || (error instanceof WorlddError && LINK_FAULTS.has(error.code))) return;
    const message = messageOf(error);
    if (this.#job.failed) this.#job.failed(message);
    else if (message !== this.#lastFailure) toast(message, "bad");
    this.#lastFailure = message;
  }
}
