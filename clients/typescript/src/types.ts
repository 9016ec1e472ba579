// Generated from protocol/api.json by `./dev generate`. Do not edit.

import type {
  AnyGame,
  GameTypes,
  Component,
  Values,
  NewValues,
  Path,
  Order,
  VisitedComponent,
} from "./game.js";

export type * from "./game.js";

export type Entity = number;

/** The code of an error that the daemon sends. */
export type DaemonErrorCode =
  | "bad_request"
  | "unknown_method"
  | "no_such_entity"
  | "no_such_component"
  | "not_found"
  | "bad_value"
  | "conflict"
  | "schema_conflict"
  | "precondition_failed"
  | "rejected"
  | "script_error"
  | "unauthenticated"
  | "forbidden"
  | "too_large"
  | "overloaded"
  | "storage_error"
  | "redirect";

/** What a connection may do. */
export type Role = "player" | "viewer" | "service" | "admin";

/** The type of each field, by its name. */
export type Fields = Record<string, string>;

/** A type's name, or fields; no fields make a tag. */
export type TypeOrFields = string | Fields;

/** Which of a visitor's callbacks a component takes. */
export type Route = "unmanaged" | "struct" | "class_new" | "class" | "new" | "unconstrained";

/** The first component that was registered with a type. */
export interface ComponentOfType {
  type: string;
}

/** A comparison. */
export type Operator = "=" | "!=" | "<" | "<=" | ">" | ">=";

/** A test of one field. */
export type Condition<G extends GameTypes = AnyGame> = readonly [
  path: Path<G>,
  op: Operator,
  value: unknown,
];

/** A circle or ball, round either a point or an entity. */
export interface Near<G extends GameTypes = AnyGame> {
  component: Component<G>;
  radius: number;
  at?: readonly number[];
  of?: Entity;
}

/** An entity matches if it passes each key that is given. */
export interface Query<G extends GameTypes = AnyGame> {
  /** It has each of these components or tags. */
  all?: readonly Component<G>[];
  /** It has at least one of these. */
  any?: readonly Component<G>[];
  /** It has none of these. */
  none?: readonly Component<G>[];
  /** It passes each of these tests. */
  where?: readonly Condition<G>[];
  /** It is within this radius. */
  near?: Near<G>;
}

/** An entity, a list of entities or a query. */
export type Target<G extends GameTypes = AnyGame> = Entity | readonly Entity[] | Query<G>;

/** An entity and its components. */
export type Row<G extends GameTypes = AnyGame> = [entity: Entity, values: Values<G>];

/** Some of the entities that match. */
export interface Page<G extends GameTypes = AnyGame> {
  /** Nil if it was read in the middle of a tick. */
  tick: number | null;
  rows: Row<G>[];
  /** For the option `after`; nil on the last page. */
  next: unknown;
}

/** One step of a batch. */
export type Op = readonly [method: string, args: readonly unknown[]];

/** A child and its name. */
export type Child = [entity: Entity, name: string | null];

/** An entity's parent and children. */
export interface Family {
  parent: Entity | null;
  children: Child[];
}

/** What a visitor did with one component. */
export interface Visit<G extends GameTypes = AnyGame> {
  component: VisitedComponent<G>;
  visited: boolean;
  route: Route | null;
  count: number | null;
  result: unknown;
}

/** The old name of each field, by its new one. */
export type Renames = Record<string, string>;

/** How stored values are carried over. */
export interface MigrationOptions {
  /** Fields to rename. */
  was?: Renames;
  /** Fields to discard. */
  drop?: readonly string[];
}

/** A retry key makes a request safe to send again. */
export interface RetryOptions {
  /** The same key again gives the first result and does nothing. */
  key?: string;
  /** How long the key is kept (600). */
  key_seconds?: number;
}

/** Chooses a kept point. */
export interface PointOptions {
  /** The kept point with this label. */
  label?: string;
  /** The last kept point at or before this tick. */
  tick?: number;
}

/** How a new world starts. */
export interface WorldOptions {
  /** One of the daemon's games; none if left out. */
  game?: string;
  /** For the game's on_create. */
  args?: unknown;
  /** Ticks a second, in place of the game's. */
  tick_rate?: number;
  /** Start it paused. */
  paused?: boolean;
  /** Keep it in memory only. */
  temporary?: boolean;
}

/** The fields of each type or command. */
export type FieldsByName = Record<string, Fields>;

/** A component, with the options that it was registered with. */
export interface ComponentRow {
  name: string;
  id: number;
  type: string;
  tag: boolean;
  route: Route;
  [key: string]: unknown;
}

/** How a command was declared. */
export interface CommandOptions {
  /** Values for arguments that are left out. */
  defaults: unknown;
  read_only: boolean;
}

/** The options of each command that has any. */
export type CommandOptionsByName = Record<string, CommandOptions>;

/** What a world can hold and do. */
export interface Schema {
  types: FieldsByName;
  components: ComponentRow[];
  commands: FieldsByName;
  command_options: CommandOptionsByName;
}

/** The world that a connection has joined, and as whom. */
export interface Joined {
  protocol: number;
  world: string;
  epoch: number | bigint;
  tick: number;
  tick_rate: number;
  identity: string | null;
  role: Role;
  /** For a guest to come back with. */
  token?: string | null;
  /** In a cluster: some of its nodes, starting with this one. */
  nodes?: string[];
}

/** Where a world has got to. */
export interface Pong {
  epoch: number | bigint;
  tick: number;
  time: number;
  durable_tick: number;
  paused: boolean;
}

/** A connection. */
export interface ClientRow {
  id: number;
  identity: string | null;
  role: Role;
  subscriptions: number;
  unsent_bytes: number;
}

/** A system, and its timings. */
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

/** The time at one line, in a call of the world or else in Lua, within the callback that is declared at another. */
export interface ProfileRow {
  line: string;
  call: string | null;
  within: string;
  us: number;
}

/** Where the time of a game's Lua has gone, the most first. */
export interface Profile {
  running: boolean;
  seconds: number;
  ticks: number;
  rows: ProfileRow[];
}

/** What a reload changed. */
export interface Reloaded {
  changes: string[];
}

/** Each limit, by its name. */
export type Limits = Record<string, number>;

/** Counts, timings and limits. */
export interface Stats {
  limits: Limits;
  [key: string]: unknown;
}

/** A line of a world's log. */
export interface LogLine {
  n: number;
  tick: number;
  level: string;
  text: string;
}

/** What the game's code was handling. */
export type FailureKind =
  "message" | "timer" | "leave" | "watch" | "parent" | "machine" | "mail" | "returned";

/** Something that the game's code could not handle. */
export interface Failure {
  id: number;
  kind: FailureKind;
  name: string;
  entity: Entity | null;
  payload: unknown;
  error: string;
  tick: number;
}

/** Some failures, or all. */
export type FailureIds = readonly number[] | "all";

/** A saved state that a world can be restored to or forked from. */
export interface KeptPoint {
  tick: number;
  label: string | null;
  unix_seconds: number;
  bytes: number;
}

/** One record of an export. */
export interface WorldRecord {
  kind: string;
  [key: string]: unknown;
}

/** Some records of an export. */
export interface ExportPage {
  records: WorldRecord[];
  next: unknown;
}

/** A part of a backup. */
export interface BackupPage {
  next: unknown;
  [key: string]: unknown;
}

/** A world. */
export interface WorldRow {
  name: string;
  game: string | null;
  temporary: boolean;
  shard: number | null;
  trouble: string | null;
  /** Only in a cluster. */
  node?: string | null;
  [key: string]: unknown;
}

/** Whether a node takes worlds. */
export type NodeState = "up" | "draining" | "late";

/** A node of a cluster. */
export interface NodeRow {
  address: string;
  state: NodeState;
  worlds: number;
  games: string[];
}

/** A query, or several of which one must match. */
export type Sight<G extends GameTypes = AnyGame> = Query<G> | readonly Query<G>[];

/** What the reply to a write waits for. */
export type Ack = "durable" | "applied";

/** How deltas are encoded. */
export type DeltaFormat = "plain" | "packed";

/** Which players see a component. */
export type ReadAccess = "all" | "owner" | "group" | "server";

/** Who may set a component. */
export type WriteAccess = "server" | "owner";

/** When what systems write is saved. */
export type SavePolicy = "commit" | "snapshot" | "never";

/** The components that an entity has lost. */
export type Unset = [entity: Entity, names: string[]];

/** What has changed for a subscription. */
export interface Delta<G extends GameTypes = AnyGame> {
  sub: number;
  epoch: number | bigint;
  tick: number;
  time: number;
  seq: number | bigint | null;
  reset?: boolean;
  complete: boolean;
  gone?: Entity[];
  leave?: Entity[];
  enter?: Row<G>[];
  unset?: Unset[];
  update?: Row<G>[];
}

/** What the game emitted. */
export interface GameEvent {
  name: string;
  payload: unknown;
  tick: number;
}

/** An error as the daemon sends it. */
export interface WireError {
  code: string;
  /** For people; its words may change. */
  message: string;
  /** The limit that was passed. */
  limit?: string;
  /** The kind of thing that was not found. */
  kind?: string;
  /** The name that was given for it. */
  name?: string;
  /** The entity that is missing, or that the game's code failed on. */
  entity?: Entity;
  /** For an admin: where the game's code failed. */
  file?: string;
  line?: number;
  /** What the game gave with `rejected`. */
  data?: unknown;
  /** Which op of a batch, or record of an import, failed. */
  index?: number;
  /** Where a `redirect` points. */
  address?: string;
  /** Which method failed, if it was sent as a notification. */
  method?: string;
}

/** The options of `register`. */
export interface RegisterOptions extends MigrationOptions {
  /** What a new one holds. */
  default?: unknown;
  /** The same one under a new name renames the component. */
  schema_id?: number;
  /** At most one entity may hold it. */
  unique?: boolean;
  /** Fields to look up by equality without a scan. */
  index?: readonly string[];
  /** A child's value is its parent's plus this component. */
  offset?: string;
  /** Which of a visitor's callbacks it takes. */
  route?: Route;
  /** What packed deltas may round its floats to. */
  precision?: number;
  /** Which players see it. */
  read?: ReadAccess;
  /** Who may set it. */
  write?: WriteAccess;
  /** When what systems write is saved. */
  save?: SavePolicy;
}

/** The options of `create`. */
export interface CreateOptions {
  /** Start from one of the game's prefabs. */
  prefab?: string;
  /** The parent's id. */
  parent?: Entity;
  /** Its name under that parent. */
  name?: string;
  /** The player who owns it. */
  owner?: string;
  /** Make this many, and give a list. */
  count?: number;
}

/** The options of `query`. */
export interface QueryOptions<G extends GameTypes = AnyGame> {
  /** Only these components. */
  select?: readonly Component<G>[];
  /** What to sort by. */
  order?: Order<G>;
  /** At most this many. */
  limit?: number;
  /** Go on from an earlier page's `next`. */
  after?: unknown;
}

/** The options of `visit`. */
export interface VisitOptions<G extends GameTypes = AnyGame> {
  /** The entities that the visitor's handler runs on. */
  target?: Target<G>;
  /** For the visitor. */
  args?: unknown;
  /** Fail on a component that cannot be visited. */
  strict?: boolean;
}

/** The options of `call`. */
export interface CallOptions extends RetryOptions {
  /** An input number, which deltas echo. */
  seq?: number;
}

/** The options of `send`. */
export interface SendOptions {
  /** Deliver it after this much simulated time. */
  seconds?: number;
  /** Deliver it at this Unix time. */
  at?: number;
  /** Name it, in place of the entity's pending timer of that name. */
  timer?: string;
}

/** The options of `interact`. */
export interface InteractOptions<G extends GameTypes = AnyGame> {
  /** Run these interactions instead. */
  using?: NewValues<G>;
}

/** The options of `profile`. */
export interface ProfileOptions {
  /** Start a new profile, which runs this long. */
  seconds?: number;
}

/** The options of `reload`. */
export interface ReloadOptions {
  /** Only list what would change. */
  dry_run?: boolean;
  /** Leave the game's other worlds as they are. */
  world_only?: boolean;
}

/** The options of `snapshot`. */
export interface SnapshotOptions {
  /** Save every stored world, as of one moment. */
  all?: boolean;
  /** Take the label from the point that has it. */
  replace?: boolean;
}

/** The options of `logs`. */
export interface LogsOptions {
  /** At most this many of the recent lines (100). */
  limit?: number;
  /** Only lines after the one with this n. */
  after?: number;
}

/** The options of `failures`. */
export interface FailuresOptions {
  /** At most this many. */
  limit?: number;
  /** Only those after the one with this id. */
  after?: number;
}

/** The options of `fork`. */
export interface ForkOptions extends PointOptions {
  /** Whether it runs this world's game (true). */
  game?: boolean;
  /** Keep it in memory only. */
  temporary?: boolean;
  /** Drop a temporary one when its last connection closes. */
  while_used?: boolean;
}

/** The options of `restore`. */
export interface RestoreOptions extends PointOptions {
  /** Put every stored world back to a snapshot of them all. */
  all?: boolean;
  /** Even if mail may be lost or doubled. */
  force?: boolean;
  /** Open it with the game's files as they are now. */
  reload?: boolean;
}

/** The options of `export`. */
export interface ExportOptions {
  /** Go on from an earlier page's `next`. */
  after?: unknown;
}

/** The options of `import`. */
export interface ImportOptions {
  /** How many records were sent before. */
  after?: number;
  /** Only stage these records, since more follow. */
  more?: boolean;
  /** Even if the world has used its ids, or exchanged mail. */
  force?: boolean;
  /** Make a new, paused world of this name instead. */
  create?: string;
  /** The new world's game. */
  game?: string;
}

/** The options of `backup`. */
export interface BackupOptions {
  /** Go on from an earlier page's `next`. */
  after?: unknown;
}

/** The options of `emit`. */
export interface EmitOptions {
  /** Only to this identity. */
  to?: string;
  /** Only to this group. */
  group?: string;
  /** Only to those who can see this entity. */
  entity?: Entity;
}
