// Sorting the map's dots into a few colours.

import { html, svg } from "../ui/dom.js";
import { clip } from "../ui/format.js";
import { type Catalog, type Values, valueAt } from "../world/catalog.js";
import { showValue } from "../world/values.js";

const PALETTE = ["#5aa5ff", "#f2a93b", "#4cc98a", "#ff7b9c", "#b08cff", "#4fd6dc", "#e3de6a"];
const REST = "#a3afc0";
const BY_TAGS = "by tags";
const MOST_TAGS = 64;

export function colourChoices(catalog: Catalog): [string, string][] {
  const leaves = catalog.leaves.filter(({ type }) => ["string", "bool", "u8"].includes(type));
  return [[BY_TAGS, BY_TAGS], ...leaves.map(({ path }): [string, string] => [path, `by ${path}`])];
}

export class Colours {
  readonly choice: string;
  /** The components that `of` needs. */
  readonly components: string[];
  readonly #kindOf: (values: Values) => string;
  readonly #given = new Map<string, string>();
  #hasRest = false;

  constructor(catalog: Catalog, choice: string) {
    const leaf = catalog.leaf(choice);
    const tags = catalog.components.filter((name) => catalog.isTag(name)).slice(0, MOST_TAGS);
    this.choice = choice;
    this.components = leaf ? [leaf.component] : tags;
    this.#kindOf = (values) =>
      leaf ? showValue(valueAt(values, leaf)) : catalog.tagsOf(values).join(" ");
  }

  /** A kind keeps its colour for as long as it is in view. The commonest choose first. */
  assign(rows: Values[]): string[] {
    const kinds = rows.map(this.#kindOf);
    const counts = new Map<string, number>();
    for (const kind of kinds) if (kind) counts.set(kind, (counts.get(kind) ?? 0) + 1);
    for (const kind of this.#given.keys()) if (!counts.has(kind)) this.#given.delete(kind);
    const free = PALETTE.filter((colour) => ![...this.#given.values()].includes(colour));
    for (const [kind] of [...counts].sort(([, a], [, b]) => b - a)) {
      const colour = this.#given.has(kind) ? undefined : free.shift();
      if (colour) this.#given.set(kind, colour);
    }
    this.#hasRest = kinds.some((kind) => !this.#given.has(kind));
    return kinds.map((kind) => this.#given.get(kind) ?? REST);
  }

  legend(): HTMLElement[] {
    const entries = [...this.#given];
    if (this.#hasRest && entries.length > 0) entries.push(["others", REST]);
    return entries.map(([kind, fill]) => {
      const dot = svg("svg", { viewBox: "-1 -1 2 2" }, svg("circle", { r: 1, fill }));
      return html("li", { class: "clip" }, dot, clip(kind, 60));
    });
  }
}
