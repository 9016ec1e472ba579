// Arithmetic on the numbers inside a value, however it is nested.

type Parts = Record<string, unknown>;

function hasParts(value: unknown): value is Parts {
  return typeof value === "object" && value !== null && !ArrayBuffer.isView(value);
}

/** `a`, with each finite number that `b` also has replaced by `merge` of the two. */
export function combine<T>(a: T, b: unknown, merge: (a: number, b: number) => number): T {
  if (Number.isFinite(a) && Number.isFinite(b)) return merge(a as number, b as number) as T;
  if (!hasParts(a) || !hasParts(b)) return a;
  if (Array.isArray(a)) return a.map((item: unknown, i) => combine(item, b[i], merge)) as T;
  return Object.fromEntries(
    Object.entries(a).map(([key, item]) => [key, combine(item, b[key], merge)]),
  ) as T;
}

export function distance(a: unknown, b: unknown): number {
  let squares = 0;
  combine(a, b, (x, y) => (squares += (x - y) ** 2));
  return Math.sqrt(squares);
}
