import { type Client, type Entity, type Schema, WorlddError } from "/worldd.js";

import { toast } from "../ui/dialogs.js";
import { messageOf } from "../ui/format.js";
import { Catalog, type Values } from "./catalog.js";
import { type Job, Poll } from "./poll.js";
import type { WorldQuery } from "./query.js";

/** What the panels share: the world, and what the user has chosen in it. */
export class Inspection {
  readonly client: Client;
  readonly mayWrite: boolean;
  catalog: Catalog;
  query: WorldQuery = {};
  selected: Entity | undefined;
  readonly #polls: Poll[] = [];

  constructor(client: Client, schema: Schema) {
    this.client = client;
    this.mayWrite = client.joined.role === "admin";
    this.catalog = new Catalog(schema);
  }

  poll(job: Job): Poll {
    const poll = new Poll(job);
    this.#polls.push(poll);
    return poll;
  }

  refresh(): void {
    for (const poll of this.#polls) poll.now();
  }

  select(entity: Entity | undefined): void {
    this.selected = entity;
    this.refresh();
  }

  /** Undefined if it is not alive. */
  async read(entity: Entity, components?: string[]): Promise<Values | undefined> {
    try {
      return await this.client.get(entity, components);
    } catch (error) {
      if (error instanceof WorlddError && error.code === "no_such_entity") return undefined;
      throw error;
    }
  }

  async write<R>(change: (client: Client) => Promise<R>): Promise<R> {
    // The SDK would hold it back, and apply it to a world that the user has not seen.
    if (this.client.state !== "ready")
      throw new Error("There is no connection, so nothing was changed.");
    const result = await change(this.client);
    this.refresh();
    return result;
  }

  /** A write whose failure is shown in a toast. */
  act(change: (client: Client) => Promise<unknown>): void {
    this.write(change).catch((error: unknown) => toast(messageOf(error), "bad"));
  }
}
