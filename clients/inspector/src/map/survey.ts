// What the map asks of the daemon. Every answer is bounded, however large the world.

import type { Client, Entity } from "/worldd.js";

import type { Catalog, Values } from "../world/catalog.js";
import { type Test, type WorldQuery, narrow } from "../world/query.js";
import { type Area, EVERYWHERE, type Point, areaAround } from "./camera.js";

const MOST_DOTS = 2000;
const F32_MOST = 3.4e38;

export interface Sample {
  rows: [Entity, Values][];
  /** How many there are in the area, which may be more. */
  total: number;
}

/** What a value of that type can be, as far as a double can say. */
function rangeOf(type: string): [number, number] {
  if (type.startsWith("f")) return [-F32_MOST, F32_MOST];
  const isSigned = type.startsWith("i");
  const size = 2 ** Math.min(Number(type.slice(1)) - Number(isSigned), 53);
  return [isSigned ? -size : 0, size - 1];
}

/** The entities that match a query and have one position component. */
export class Survey {
  readonly query: WorldQuery;
  readonly component: string;
  readonly #client: Client;
  readonly #catalog: Catalog;

  constructor(client: Client, catalog: Catalog, query: WorldQuery, component: string) {
    this.#client = client;
    this.#catalog = catalog;
    this.query = query;
    this.component = component;
  }

  pointOf(values: Values): Point | undefined {
    if (!Object.hasOwn(values, this.component)) return undefined;
    const { x, y } = values[this.component] as Record<"x" | "y", number | bigint>;
    return { x: Number(x), y: Number(y) };
  }

  count(area: Area): Promise<number> {
    return this.#client.count(this.#within(area));
  }

  async sample(area: Area, also: string[]): Promise<Sample> {
    const select = [...new Set([this.component, ...also])];
    const { rows, next } = await this.#client.query(this.#within(area), {
      select,
      limit: MOST_DOTS,
    });
    return { rows, total: next === null ? rows.length : await this.count(area) };
  }

  /** The smallest area that holds them all, if there are any. */
  async bounds(): Promise<Area | undefined> {
    const all = this.#within(EVERYWHERE);
    const select = [this.component];
    const points: Point[] = [];
    const [x, y] = [`${this.component}.x`, `${this.component}.y`];
    for (const order of [x, `-${x}`, y, `-${y}`]) {
      const { rows } = await this.#client.query(all, { select, order, limit: 1 });
      points.push(...rows.flatMap(([, values]) => this.pointOf(values) ?? []));
      if (points.length === 0) return undefined;
    }
    return areaAround(points);
  }

  #within({ left, top, right, bottom }: Area): WorldQuery {
    return narrow(this.query, [
      ...this.#between("x", left, right),
      ...this.#between("y", top, bottom),
    ]);
  }

  /** From `low`, up to but without `high`, in numbers that fit the field. */
  #between(axis: string, low: number, high: number): Test[] {
    const path = `${this.component}.${axis}`;
    const type = this.#catalog.leaf(path)?.type ?? "f64";
    const [least, most] = rangeOf(type);
    const fit = (bound: number): number =>
      Math.max(least, type.startsWith("f") ? bound : Math.ceil(bound));
    return [
      fit(low) > most ? [path, ">", most] : [path, ">=", fit(low)],
      fit(high) > most ? [path, "<=", most] : [path, "<", fit(high)],
    ];
  }
}
