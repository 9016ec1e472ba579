// Generated from protocol/api.json by `./dev generate`. Do not edit.

import type * as T from "./types.js";

/** Safe to send again after a lost connection. */
export const READS: ReadonlySet<string> = new Set([
  "schema",
  "get",
  "has",
  "query",
  "count",
  "expect",
  "family",
  "ping",
  "systems",
  "profile",
  "stats",
  "hash",
  "clients",
  "logs",
  "failures",
  "history",
  "worlds",
  "nodes",
]);

/** These may take any time, and a ping would only wait behind them. */
export const SLOW: ReadonlySet<string> = new Set([
  "step",
  "reload",
  "snapshot",
  "drop_label",
  "fork",
  "restore",
  "import",
  "create_world",
  "drop_world",
  "move",
  "drain",
]);

/** The daemon's methods, under the names that docs/protocol.md gives them. */
export abstract class Methods<G extends T.GameTypes> {
  /** Any method, by name. The result is taken to be an `R`, unchecked. */
  abstract request<R = unknown>(method: string, ...args: unknown[]): Promise<R>;

  /**
   * Define a type, or migrate one.
   * @param name The type's name
   * @param fields The type of each field
   * @throws not_found, conflict, schema_conflict
   */
  define_type(name: string, fields: T.Fields, opts?: T.MigrationOptions): Promise<null> {
    return this.request("define_type", name, fields, opts);
  }

  /**
   * Register a component or tag, or migrate one.
   * @param name The component's name
   * @param type A type's name, or fields; no fields make a tag
   * @returns The component's id
   * @throws not_found, no_such_component, conflict, schema_conflict
   */
  register(name: string, type: T.TypeOrFields, opts?: T.RegisterOptions): Promise<number> {
    return this.request("register", name, type, opts);
  }

  /**
   * Remove a component that no entity holds.
   * @param component Its name or id
   * @throws no_such_component, conflict
   */
  unregister(component: T.Component<G>): Promise<null> {
    return this.request("unregister", component);
  }

  /**
   * List the types, components and commands.
   */
  schema(): Promise<T.Schema> {
    return this.request("schema");
  }

  /**
   * Create an entity, or many.
   * @param values Its components
   * @throws no_such_entity, no_such_component, not_found, conflict
   */
  create(
    values: T.NewValues<G>,
    opts: T.CreateOptions & Required<Pick<T.CreateOptions, "count">>,
  ): Promise<T.Entity[]>;
  create(values: T.NewValues<G>, opts?: T.CreateOptions): Promise<T.Entity>;
  create(values: T.NewValues<G>, opts?: T.CreateOptions): Promise<T.Entity | T.Entity[]> {
    return this.request("create", values, opts);
  }

  /**
   * Add components that are missing, never overwriting.
   * @param target The entities to change
   * @param values The components to add
   * @returns How many entities changed
   * @throws no_such_entity, no_such_component, not_found, conflict
   */
  add(target: T.Target<G>, values: T.NewValues<G>): Promise<number> {
    return this.request("add", target, values);
  }

  /**
   * Add or overwrite components.
   * @param target The entities to change
   * @param values The new values; fields that are left out stay as they are
   * @returns How many entities it reached
   * @throws no_such_entity, no_such_component, not_found, conflict
   */
  set(target: T.Target<G>, values: T.NewValues<G>): Promise<number> {
    return this.request("set", target, values);
  }

  /**
   * Remove components.
   * @param target The entities to change
   * @param components The components to remove
   * @returns How many entities changed
   * @throws no_such_entity, no_such_component
   */
  remove(target: T.Target<G>, components: readonly T.Component<G>[]): Promise<number> {
    return this.request("remove", target, components);
  }

  /**
   * Destroy entities and their descendants.
   * @param target The entities to destroy
   * @returns How many entities died, counting descendants
   * @throws no_such_entity, no_such_component
   */
  destroy(target: T.Target<G>): Promise<number> {
    return this.request("destroy", target);
  }

  /**
   * Read an entity's components.
   * @param entity An entity's id
   * @param components Only these components
   * @returns Copies of the values that it has
   * @throws no_such_entity, no_such_component
   */
  get(entity: T.Entity, components?: readonly T.Component<G>[]): Promise<T.Values<G>> {
    return this.request("get", entity, components);
  }

  /**
   * Ask whether an entity is alive and has all of these.
   * @param entity An entity's id
   * @param components The components that it must have
   * @throws no_such_component
   */
  has(entity: T.Entity, components: readonly T.Component<G>[]): Promise<boolean> {
    return this.request("has", entity, components);
  }

  /**
   * List the entities that match.
   * @param query What they must match
   * @throws no_such_component
   */
  query(query: T.Query<G>, opts?: T.QueryOptions<G>): Promise<T.Page<G>> {
    return this.request("query", query, opts);
  }

  /**
   * Count the entities that match.
   * @param query What they must match
   * @throws no_such_component
   */
  count(query: T.Query<G>): Promise<number> {
    return this.request("count", query);
  }

  /**
   * Run several methods, all or nothing.
   * @param ops Each method and its arguments
   * @returns Each op's result
   * @throws unknown_method, no_such_entity, no_such_component, not_found, conflict, precondition_failed, rejected, script_error
   */
  batch(ops: readonly T.Op[], opts?: T.RetryOptions): Promise<unknown[]> {
    return this.request("batch", ops, opts);
  }

  /**
   * Fail unless an entity has these values.
   * @param entity An entity's id
   * @param values The components and fields that it must have
   * @throws no_such_component, precondition_failed
   */
  expect(entity: T.Entity, values: T.NewValues<G>): Promise<null> {
    return this.request("expect", entity, values);
  }

  /**
   * Make an entity the child of another.
   * @param child The child's id
   * @param parent The parent's id
   * @param name The child's name under that parent
   * @throws no_such_entity, conflict
   */
  attach(child: T.Entity, parent: T.Entity, name?: string): Promise<null> {
    return this.request("attach", child, parent, name);
  }

  /**
   * Take an entity from its parent.
   * @param child The child's id
   * @throws no_such_entity
   */
  detach(child: T.Entity): Promise<null> {
    return this.request("detach", child);
  }

  /**
   * Show an entity's parent and children.
   * @param entity An entity's id
   * @throws no_such_entity
   */
  family(entity: T.Entity): Promise<T.Family> {
    return this.request("family", entity);
  }

  /**
   * Hand components to a visitor.
   * @param visitor describe, stats, reset, or one of the game's
   * @param components The components to visit
   * @throws no_such_entity, no_such_component, not_found, conflict, rejected, script_error
   */
  visit(
    visitor: string,
    components: readonly T.Component<G>[],
    opts?: T.VisitOptions<G>,
  ): Promise<T.Visit<G>[]> {
    return this.request("visit", visitor, components, opts);
  }

  /**
   * Run one of the game's commands.
   * @param command The command's name
   * @param args The command's arguments
   * @returns What the command returns
   * @throws no_such_entity, not_found, conflict, rejected, script_error
   */
  call<Name extends T.CommandName<G>>(
    command: Name,
    args?: T.CommandArgs<G, Name>,
    opts?: T.CallOptions,
  ): Promise<unknown> {
    return this.request("call", command, args, opts);
  }

  /**
   * Send an entity a message, now or later.
   * @param entity An entity's id
   * @param message The message's name
   * @param payload What the message carries
   * @throws no_such_entity
   */
  send(entity: T.Entity, message: string, payload?: unknown, opts?: T.SendOptions): Promise<null> {
    return this.request("send", entity, message, payload, opts);
  }

  /**
   * Cancel a named timer.
   * @param entity An entity's id
   * @param timer The timer's name
   * @returns Whether it was pending
   * @throws no_such_entity
   */
  cancel(entity: T.Entity, timer: string): Promise<boolean> {
    return this.request("cancel", entity, timer);
  }

  /**
   * Run the interactions that an entity holds.
   * @param interactor The entity that acts
   * @param interacted The entity that holds the interactions
   * @returns How many interactions ran
   * @throws no_such_entity, no_such_component, not_found, rejected, script_error
   */
  interact(
    interactor: T.Entity,
    interacted: T.Entity | null,
    opts?: T.InteractOptions<G>,
  ): Promise<number> {
    return this.request("interact", interactor, interacted, opts);
  }

  /**
   * Show the tick, the time and what is on disk.
   */
  ping(): Promise<T.Pong> {
    return this.request("ping");
  }

  /**
   * Stop running systems.
   * @returns The tick
   */
  pause(): Promise<number> {
    return this.request("pause");
  }

  /**
   * Run ticks of a paused world.
   * @param n How many (1)
   * @returns The tick after them
   * @throws conflict
   */
  step(n?: number): Promise<number> {
    return this.request("step", n);
  }

  /**
   * Run systems again.
   * @returns The tick
   */
  resume(): Promise<number> {
    return this.request("resume");
  }

  /**
   * List the systems in tick order, with timings.
   */
  systems(): Promise<T.SystemRow[]> {
    return this.request("systems");
  }

  /**
   * Show which of the game's lines and calls its ticks go to.
   * @returns The latest so far; nil if there is none since the game loaded
   * @throws not_found
   */
  profile(opts?: T.ProfileOptions): Promise<T.Profile | null> {
    return this.request("profile", opts);
  }

  /**
   * Switch a system on or off.
   * @param name The system's name
   * @param on Whether it runs: true or false
   * @throws not_found
   */
  enable_system(name: string, on: boolean): Promise<null> {
    return this.request("enable_system", name, on);
  }

  /**
   * Read the game again, in all its worlds or in none.
   * @throws not_found, conflict, schema_conflict, script_error
   */
  reload(opts?: T.ReloadOptions): Promise<T.Reloaded> {
    return this.request("reload", opts);
  }

  /**
   * Show counts, timings and limits.
   */
  stats(): Promise<T.Stats> {
    return this.request("stats");
  }

  /**
   * Show a digest of every entity and value.
   */
  hash(): Promise<string> {
    return this.request("hash");
  }

  /**
   * Save the whole world now.
   * @param label Keep it under this label, for fork, restore and diff
   * @returns The tick that it saved
   * @throws conflict
   */
  snapshot(label?: string, opts?: T.SnapshotOptions): Promise<number> {
    return this.request("snapshot", label, opts);
  }

  /**
   * Stop keeping a point by its label.
   * @param label The kept point's label
   * @throws not_found, conflict
   */
  drop_label(label: string): Promise<null> {
    return this.request("drop_label", label);
  }

  /**
   * List who is connected.
   */
  clients(): Promise<T.ClientRow[]> {
    return this.request("clients");
  }

  /**
   * Close someone's connections.
   * @param identity Whose connections
   * @param reason What they are told
   * @returns How many connections it closed
   */
  kick(identity: string, reason?: string): Promise<number> {
    return this.request("kick", identity, reason);
  }

  /**
   * Show the world's recent log lines.
   */
  logs(opts?: T.LogsOptions): Promise<T.LogLine[]> {
    return this.request("logs", opts);
  }

  /**
   * List what the game's code could not handle.
   */
  failures(opts?: T.FailuresOptions): Promise<T.Failure[]> {
    return this.request("failures", opts);
  }

  /**
   * Hand failures to the game again.
   * @param ids Which failures
   * @returns How many the game has now handled; the others stay, with their new error
   * @throws not_found
   */
  retry_failures(ids: T.FailureIds): Promise<number> {
    return this.request("retry_failures", ids);
  }

  /**
   * Discard failures.
   * @param ids Which failures
   * @returns How many it discarded
   * @throws not_found
   */
  drop_failures(ids: T.FailureIds): Promise<number> {
    return this.request("drop_failures", ids);
  }

  /**
   * List the kept points.
   */
  history(): Promise<T.KeptPoint[]> {
    return this.request("history");
  }

  /**
   * Make a new, paused world from this one.
   * @param name The new world's name
   * @throws not_found, conflict, schema_conflict, script_error
   */
  fork(name: string, opts?: T.ForkOptions): Promise<null> {
    return this.request("fork", name, opts);
  }

  /**
   * Put this world back to a kept point.
   * @throws not_found, conflict, schema_conflict, script_error
   */
  restore(opts?: T.RestoreOptions): Promise<null> {
    return this.request("restore", opts);
  }

  /**
   * Read the whole world as it is at one tick.
   * @throws not_found, conflict
   */
  export(opts?: T.ExportOptions): Promise<T.ExportPage> {
    return this.request("export", opts);
  }

  /**
   * Replace this world with an export, or create another from it.
   * @param records The next records of the export
   * @throws no_such_entity, no_such_component, not_found, conflict, schema_conflict, script_error
   */
  import(records: readonly T.WorldRecord[], opts?: T.ImportOptions): Promise<null> {
    return this.request("import", records, opts);
  }

  /**
   * Copy every stored world.
   * @throws not_found, conflict
   */
  backup(opts?: T.BackupOptions): Promise<T.BackupPage> {
    return this.request("backup", opts);
  }

  /**
   * List the worlds.
   */
  worlds(): Promise<T.WorldRow[]> {
    return this.request("worlds");
  }

  /**
   * Start another world.
   * @param name The new world's name
   * @throws not_found, conflict, rejected, script_error
   */
  create_world(name: string, opts?: T.WorldOptions): Promise<null> {
    return this.request("create_world", name, opts);
  }

  /**
   * Delete a world, and its history.
   * @param name The world's name
   * @throws not_found, conflict
   */
  drop_world(name: string): Promise<null> {
    return this.request("drop_world", name);
  }

  /**
   * List a cluster's nodes.
   */
  nodes(): Promise<T.NodeRow[]> {
    return this.request("nodes");
  }

  /**
   * Hand a world over to another node.
   * @param name The world's name
   * @param node Where to; the least loaded node if left out
   * @returns The address of its new node
   * @throws not_found, conflict
   */
  move(name: string, node?: string): Promise<string> {
    return this.request("move", name, node);
  }

  /**
   * Move a node's worlds away, and give it no more.
   * @param node The node's address
   * @param on With false, it takes worlds again
   * @returns How many worlds are left on it
   * @throws not_found, conflict
   */
  drain(node: string, on?: boolean): Promise<number> {
    return this.request("drain", node, on);
  }
}
