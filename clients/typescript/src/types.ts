// The arguments and results of docs/protocol.md.

/** What `worldctl codegen --lang ts` calls `Game`. */
export interface GameTypes {
  components: object;
  commands: object;
}

export interface AnyGame {
  components: Record<string, unknown>;
  commands: Record<string, Record<string, unknown>>;
}

export type Entity = number;
export type Role = "player" | "viewer" | "service" | "admin";
export type Fields = Record<string, string>;

export type ComponentName<G extends GameTypes> = keyof G["components"] & string;
export type CommandName<G extends GameTypes> = keyof G["commands"] & string;
export type Component<G extends GameTypes> = ComponentName<G> | number | { type: string };

/** An entity's components, by name. */
export type Values<G extends GameTypes> = Readonly<Partial<G["components"]>>;

/** A value to write, in which any field may be left out. */
export type Patch<T> = T extends Uint8Array
  ? T
  : T extends object
    ? { [K in keyof T]?: Patch<T[K]> }
    : T;

export type NewValues<G extends GameTypes> = Patch<G["components"]> | readonly Component<G>[];
export type CommandArgs<G extends GameTypes, Name extends CommandName<G>> = Patch<
  G["commands"][Name]
>;

export type Path<G extends GameTypes> = ComponentName<G> | `${ComponentName<G>}.${string}`;
export type Operator = "=" | "!=" | "<" | "<=" | ">" | ">=";

export interface Query<G extends GameTypes> {
  all?: readonly Component<G>[];
  any?: readonly Component<G>[];
  none?: readonly Component<G>[];
  where?: readonly (readonly [Path<G>, Operator, unknown])[];
  near?: { component: Component<G>; radius: number } & ({ at: readonly number[] } | { of: Entity });
}

export type Target<G extends GameTypes> = Entity | readonly Entity[] | Query<G>;

export interface QueryOptions<G extends GameTypes> {
  select?: readonly Component<G>[];
  order?: Path<G> | `-${Path<G>}` | "@distance";
  limit?: number;
  after?: unknown;
}

export interface Page<G extends GameTypes> {
  tick: number | null;
  rows: [Entity, Values<G>][];
  next: unknown;
}

export interface CreateOptions {
  prefab?: string;
  parent?: Entity;
  name?: string;
  owner?: string;
}

export interface MigrationOptions {
  was?: Record<string, string>;
  drop?: readonly string[];
}

export interface RegisterOptions extends MigrationOptions {
  default?: unknown;
  schema_id?: number;
  unique?: boolean;
  index?: readonly string[];
  read?: "all" | "owner" | "group" | "server";
  write?: "server" | "owner";
  save?: "commit" | "snapshot" | "never";
  precision?: number;
  offset?: string;
  route?: string;
}

export interface RetryOptions {
  /** From `newKey`. With one, the request is sent again after a lost connection, and acts once. */
  key?: string;
  key_seconds?: number;
}

export interface CallOptions extends RetryOptions {
  seq?: number;
}

export interface Schema {
  types: Record<string, Fields>;
  components: {
    name: string;
    id: number;
    type: string;
    tag: boolean;
    route: string;
    [option: string]: unknown;
  }[];
  commands: Record<string, Fields>;
}

export interface Family {
  parent: Entity | null;
  children: [Entity, string | null][];
}

export interface Visit {
  component: string;
  visited: boolean;
  route: string | null;
  count: number | null;
  result: unknown;
}

export interface Joined {
  protocol: number;
  world: string;
  epoch: number | bigint;
  tick: number;
  tick_rate: number;
  identity: string | null;
  role: Role;
  token?: string | null;
  /** In a cluster: some of its nodes, starting with this one. */
  nodes?: string[];
}

export interface Pong {
  epoch: number | bigint;
  tick: number;
  time: number;
  durable_tick: number;
  paused: boolean;
}

export interface ClientRow {
  id: number;
  identity: string | null;
  role: Role;
  subscriptions: number;
  unsent_bytes: number;
}

export interface SystemRow {
  name: string;
  after: string[];
  cut: number;
  stage: number | null;
  parallel: boolean;
  threads: number;
  enabled: boolean;
  runs: number;
  last_us: number;
  mean_us: number;
  max_us: number;
  errors: number;
  last_error: string | null;
  compiled: boolean | null;
}

export interface LogLine {
  n: number;
  tick: number;
  level: string;
  text: string;
}

export interface Failure {
  id: number;
  kind: "message" | "timer" | "leave" | "watch" | "parent" | "machine" | "mail" | "returned";
  name: string;
  entity: Entity | null;
  payload: unknown;
  error: string;
  tick: number;
}

export interface WorldRow {
  name: string;
  game: string | null;
  temporary: boolean;
  /** Only in a cluster. */
  node?: string | null;
  [figure: string]: unknown;
}

export interface NodeRow {
  address: string;
  state: "up" | "draining" | "late";
  worlds: number;
  games: string[];
}

export interface WorldOptions {
  game?: string;
  args?: unknown;
  tick_rate?: number;
  paused?: boolean;
  temporary?: boolean;
}

export interface KeptPoint {
  tick: number;
  label: string | null;
  unix_seconds: number;
  bytes: number;
}

export interface PointOptions {
  label?: string;
  tick?: number;
}

export interface WorldRecord {
  kind: string;
  [key: string]: unknown;
}

export interface GameEvent {
  name: string;
  payload: unknown;
  tick: number;
}
