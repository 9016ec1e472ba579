// Where a crowd too large to draw is: counts in a grid over the view, taken one at a time.

import type { Area } from "./camera.js";
import type { Survey } from "./survey.js";

const MOST_ACROSS = 14;
const FRESH_MS = 15_000;

export interface Patch {
  area: Area;
  count: number;
  countedAt: number;
}

/** Its squares stay in place as the view pans, so that their counts still hold. */
function gridOver({ left, top, right, bottom }: Area): Map<string, Area> {
  const size = 2 ** Math.ceil(Math.log2(Math.max(right - left, bottom - top) / MOST_ACROSS));
  const grid = new Map<string, Area>();
  for (let y = Math.floor(top / size) * size; y < bottom; y += size) {
    for (let x = Math.floor(left / size) * size; x < right; x += size) {
      grid.set(`${x} ${y} ${size}`, { left: x, top: y, right: x + size, bottom: y + size });
    }
  }
  return grid;
}

export class Density {
  readonly #survey: Survey;
  readonly #patches = new Map<string, Patch>();
  #squares = 1;

  constructor(survey: Survey) {
    this.#survey = survey;
  }

  get patches(): Patch[] {
    return [...this.#patches.values()];
  }

  /** How much of the view has been counted. */
  get percent(): number {
    return Math.floor((100 * this.#patches.size) / this.#squares);
  }

  /** Counts the square that most needs it, from the middle out. False if all are fresh. */
  async advance(view: Area): Promise<boolean> {
    const grid = gridOver(view);
    this.#squares = grid.size;
    for (const key of this.#patches.keys()) if (!grid.has(key)) this.#patches.delete(key);
    const countedAt = (key: string): number => this.#patches.get(key)?.countedAt ?? -FRESH_MS;
    const offCentre = ({ left, top, right, bottom }: Area): number =>
      Math.hypot(left + right - view.left - view.right, top + bottom - view.top - view.bottom);
    const [due] = [...grid]
      .filter(([key]) => performance.now() - countedAt(key) >= FRESH_MS)
      .sort(
        ([a, first], [b, second]) =>
          countedAt(a) - countedAt(b) || offCentre(first) - offCentre(second),
      );
    if (!due) return false;
    const [key, area] = due;
    this.#patches.set(key, {
      area,
      count: await this.#survey.count(area),
      countedAt: performance.now(),
    });
    return true;
  }
}
