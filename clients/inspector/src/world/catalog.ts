// What the schema says, in the forms that the panels need.

import type { Schema } from "/worldd.js";

export type Values = Readonly<Record<string, unknown>>;

/** A part of a component that has no fields of its own. */
export interface Leaf {
  readonly component: string;
  readonly fields: readonly string[];
  /** Such as "Health.value". */
  readonly path: string;
  readonly type: string;
}

export function isNumeric(type: string): boolean {
  return /^(?:[iu](?:8|16|32|64)|f32|f64)$/.test(type);
}

/** Undefined if the entity lacks it. */
export function valueAt(values: Values, { component, fields }: Leaf): unknown {
  let value: unknown = values;
  for (const key of [component, ...fields]) {
    if (typeof value !== "object" || value === null || !Object.hasOwn(value, key)) return undefined;
    value = (value as Values)[key];
  }
  return value;
}

/** The values that set that leaf and no other. */
export function patchAt({ component, fields }: Leaf, value: unknown): Values {
  return { [component]: fields.reduceRight((inner, field) => ({ [field]: inner }), value) };
}

export class Catalog {
  readonly #leaves = new Map<string, Leaf[]>();
  readonly #byPath = new Map<string, Leaf>();

  constructor({ types, components }: Schema) {
    const fieldsOf = new Map(Object.entries(types));
    const split = (component: string, fields: string[], type: string): Leaf[] => {
      const inner = fieldsOf.get(type);
      if (!inner) return [{ component, fields, type, path: [component, ...fields].join(".") }];
      return Object.entries(inner).flatMap(([name, its]) =>
        split(component, [...fields, name], its),
      );
    };
    const builtInLast = (name: string): number => Number(name.startsWith("@"));
    for (const { name, type, tag } of components.toSorted(
      (a, b) => builtInLast(a.name) - builtInLast(b.name) || a.name.localeCompare(b.name),
    )) {
      const leaves = tag ? [] : split(name, [], type);
      this.#leaves.set(name, leaves);
      for (const leaf of leaves) this.#byPath.set(leaf.path, leaf);
    }
  }

  get components(): string[] {
    return [...this.#leaves.keys()];
  }

  get leaves(): Leaf[] {
    return [...this.#byPath.values()];
  }

  /** The components that have numbers `x` and `y`. */
  get positions(): string[] {
    const has = (path: string): boolean => isNumeric(this.leaf(path)?.type ?? "");
    return this.components.filter((name) => has(`${name}.x`) && has(`${name}.y`));
  }

  leaf(path: string): Leaf | undefined {
    return this.#byPath.get(path);
  }

  leavesOf(component: string): Leaf[] {
    return this.#leaves.get(component) ?? [];
  }

  isTag(component: string): boolean {
    return this.#leaves.get(component)?.length === 0;
  }

  tagsOf(values: Values): string[] {
    return Object.keys(values)
      .filter((name) => this.isTag(name))
      .sort();
  }

  /** What people would call the entity: its names and kinds, or else its tags. */
  describe(values: Values): string {
    const names = Object.keys(values)
      .filter((name) => !name.startsWith("@"))
      .sort()
      .flatMap((name) => this.leavesOf(name))
      .filter(({ path, type }) => type === "string" && /(?:^|\.)(?:name|kind)$/i.test(path))
      .map((leaf) => valueAt(values, leaf));
    return [...new Set(names)].filter(Boolean).join(" · ") || this.tagsOf(values).join(" ");
  }
}
