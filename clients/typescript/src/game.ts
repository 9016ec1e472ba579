// The types that depend on a game's schema. Those of types.ts are generated, and built on these.

/** What `worldctl codegen --lang ts` calls `Game`. */
export interface GameTypes {
  components: object;
  commands: object;
}

export interface AnyGame {
  components: Record<string, unknown>;
  commands: Record<string, Record<string, unknown>>;
}

export type ComponentName<G extends GameTypes> = keyof G["components"] & string;
export type CommandName<G extends GameTypes> = keyof G["commands"] & string;
export type Component<G extends GameTypes> = ComponentName<G> | number | { type: string };
export type VisitedComponent<G extends GameTypes> = ComponentName<G>;

/** An entity's components, by name. */
export type Values<G extends GameTypes> = Readonly<Partial<G["components"]>>;

/** A value to write, in which any field may be left out. */
export type Patch<T> = T extends Uint8Array
  ? T
  : T extends object
    ? { [K in keyof T]?: Patch<T[K]> }
    : T;

export type NewValues<G extends GameTypes> = Patch<G["components"]> | readonly Component<G>[];
/** Each argument is needed unless it is marked optional. The daemon checks the fields within one. */
type Args<T> = { [K in keyof T]: Patch<T[K]> };
export type CommandArgs<G extends GameTypes, Name extends CommandName<G>> = Args<
  G["commands"][Name]
>;

export type Path<G extends GameTypes> = ComponentName<G> | `${ComponentName<G>}.${string}`;
export type Order<G extends GameTypes> = Path<G> | `-${Path<G>}` | "@distance";
