import type * as T from "./types.js";

/** Safe to send again after a lost connection. The pages of `export` and `backup` end with theirs. */
export const READS: ReadonlySet<string> = new Set(
  "schema get has query count expect family ping clients systems hash stats logs worlds nodes history".split(
    " ",
  ),
);

/** These may take any time, and a ping would only wait behind them. */
export const SLOW: ReadonlySet<string> = new Set(
  "step reload snapshot drop_label fork restore import create_world drop_world move drain".split(
    " ",
  ),
);

/** The daemon's methods, under the names that docs/protocol.md gives them. */
export abstract class Methods<G extends T.GameTypes> {
  /** Any method, by name. The result is taken to be an `R`, unchecked. */
  abstract request<R = unknown>(method: string, ...args: unknown[]): Promise<R>;

  define_type(name: string, fields: T.Fields, options?: T.MigrationOptions): Promise<null> {
    return this.request("define_type", name, fields, options);
  }

  register(name: string, type: string | T.Fields, options?: T.RegisterOptions): Promise<number> {
    return this.request("register", name, type, options);
  }

  unregister(component: T.Component<G>): Promise<null> {
    return this.request("unregister", component);
  }

  schema(): Promise<T.Schema> {
    return this.request("schema");
  }

  create(values: T.NewValues<G>, options: T.CreateOptions & { count: number }): Promise<T.Entity[]>;
  create(values: T.NewValues<G>, options?: T.CreateOptions): Promise<T.Entity>;
  create(values: T.NewValues<G>, options?: T.CreateOptions): Promise<T.Entity | T.Entity[]> {
    return this.request("create", values, options);
  }

  add(target: T.Target<G>, values: T.NewValues<G>): Promise<number> {
    return this.request("add", target, values);
  }

  set(target: T.Target<G>, values: T.NewValues<G>): Promise<number> {
    return this.request("set", target, values);
  }

  remove(target: T.Target<G>, components: readonly T.Component<G>[]): Promise<number> {
    return this.request("remove", target, components);
  }

  destroy(target: T.Target<G>): Promise<number> {
    return this.request("destroy", target);
  }

  get(entity: T.Entity, components?: readonly T.Component<G>[]): Promise<T.Values<G>> {
    return this.request("get", entity, components);
  }

  has(entity: T.Entity, components: readonly T.Component<G>[]): Promise<boolean> {
    return this.request("has", entity, components);
  }

  query(query: T.Query<G>, options?: T.QueryOptions<G>): Promise<T.Page<G>> {
    return this.request("query", query, options);
  }

  count(query: T.Query<G>): Promise<number> {
    return this.request("count", query);
  }

  batch(
    ops: readonly (readonly [method: string, args: readonly unknown[]])[],
    options?: T.RetryOptions,
  ): Promise<unknown[]> {
    return this.request("batch", ops, options);
  }

  expect(entity: T.Entity, values: T.NewValues<G>): Promise<null> {
    return this.request("expect", entity, values);
  }

  attach(child: T.Entity, parent: T.Entity, name?: string): Promise<null> {
    return this.request("attach", child, parent, name);
  }

  detach(child: T.Entity): Promise<null> {
    return this.request("detach", child);
  }

  family(entity: T.Entity): Promise<T.Family> {
    return this.request("family", entity);
  }

  visit(
    visitor: string,
    components: readonly T.Component<G>[],
    options?: { target?: T.Target<G>; args?: unknown; strict?: boolean },
  ): Promise<T.Visit[]> {
    return this.request("visit", visitor, components, options);
  }

  call<Name extends T.CommandName<G>>(
    command: Name,
    args?: T.CommandArgs<G, Name>,
    options?: T.CallOptions,
  ): Promise<unknown> {
    return this.request("call", command, args, options);
  }

  send(
    entity: T.Entity,
    message: string,
    payload?: unknown,
    options?: { seconds?: number; at?: number; timer?: string },
  ): Promise<null> {
    return this.request("send", entity, message, payload, options);
  }

  cancel(entity: T.Entity, timer: string): Promise<boolean> {
    return this.request("cancel", entity, timer);
  }

  interact(
    interactor: T.Entity,
    interacted: T.Entity | null,
    options?: { using?: T.Patch<G["components"]> },
  ): Promise<number> {
    return this.request("interact", interactor, interacted, options);
  }

  ping(): Promise<T.Pong> {
    return this.request("ping");
  }

  clients(): Promise<T.ClientRow[]> {
    return this.request("clients");
  }

  kick(identity: string, reason?: string): Promise<number> {
    return this.request("kick", identity, reason);
  }

  pause(): Promise<number> {
    return this.request("pause");
  }

  resume(): Promise<number> {
    return this.request("resume");
  }

  step(ticks?: number): Promise<number> {
    return this.request("step", ticks);
  }

  systems(): Promise<T.SystemRow[]> {
    return this.request("systems");
  }

  enable_system(name: string, on: boolean): Promise<null> {
    return this.request("enable_system", name, on);
  }

  /** Changes every world of this world's game, or none. */
  reload(options?: { dry_run?: boolean; world_only?: boolean }): Promise<{ changes: string[] }> {
    return this.request("reload", options);
  }

  snapshot(label?: string, options?: { all?: boolean; replace?: boolean }): Promise<number> {
    return this.request("snapshot", label, options);
  }

  /** Makes the point with this label an automatic one, which thins out with the others. */
  drop_label(label: string): Promise<null> {
    return this.request("drop_label", label);
  }

  hash(): Promise<string> {
    return this.request("hash");
  }

  stats(): Promise<{ limits: Record<string, number>; [figure: string]: unknown }> {
    return this.request("stats");
  }

  logs(options?: { limit?: number; after?: number }): Promise<T.LogLine[]> {
    return this.request("logs", options);
  }

  /** What the game's code could not handle, oldest first. `after` is an earlier one's id. */
  failures(options?: { limit?: number; after?: number }): Promise<T.Failure[]> {
    return this.request("failures", options);
  }

  /** Gives how many the game has now handled. The others stay, with their new error. */
  retry_failures(ids: number[] | "all"): Promise<number> {
    return this.request("retry_failures", ids);
  }

  drop_failures(ids: number[] | "all"): Promise<number> {
    return this.request("drop_failures", ids);
  }

  worlds(): Promise<T.WorldRow[]> {
    return this.request("worlds");
  }

  create_world(name: string, options?: T.WorldOptions): Promise<null> {
    return this.request("create_world", name, options);
  }

  drop_world(name: string): Promise<null> {
    return this.request("drop_world", name);
  }

  nodes(): Promise<T.NodeRow[]> {
    return this.request("nodes");
  }

  move(name: string, node?: string): Promise<string> {
    return this.request("move", name, node);
  }

  drain(node: string, on?: boolean): Promise<number> {
    return this.request("drain", node, on);
  }

  history(): Promise<T.KeptPoint[]> {
    return this.request("history");
  }

  fork(
    name: string,
    options?: T.PointOptions & { game?: boolean; temporary?: boolean },
  ): Promise<null> {
    return this.request("fork", name, options);
  }

  restore(
    options: T.PointOptions & { all?: boolean; force?: boolean; reload?: boolean },
  ): Promise<null> {
    return this.request("restore", options);
  }

  export(options?: { after?: unknown }): Promise<{ records: T.WorldRecord[]; next: unknown }> {
    return this.request("export", options);
  }

  import(
    records: readonly T.WorldRecord[],
    options?: { after?: number; more?: boolean; force?: boolean; create?: string; game?: string },
  ): Promise<null> {
    return this.request("import", records, options);
  }

  backup(options?: { after?: unknown }): Promise<{ next: unknown; [part: string]: unknown }> {
    return this.request("backup", options);
  }
}
