import { setTimeout as sleep } from "node:timers/promises";

/** Only a failing test waits this long. */
export const PATIENCE_MS = 1000 * Number(process.env.WORLDD_PATIENCE ?? 60);

/** Gives the first truthy result of `condition`. */
export async function until(condition) {
  const deadline = performance.now() + PATIENCE_MS;
  for (;;) {
    const result = await condition();
    if (result) return result;
    if (performance.now() > deadline) throw new Error(`never true: ${condition}`);
    await sleep(5);
  }
}

const cleanups = new WeakMap();

/** Like `t.after`, but last in, first out: a client closes before its daemon. */
export function defer(t, cleanup) {
  if (!cleanups.has(t)) {
    cleanups.set(t, []);
    t.after(async () => {
      const failures = [];
      for (const each of cleanups.get(t).reverse()) {
        await (async () => each())().catch((error) => failures.push(error));
      }
      if (failures.length > 0) throw failures[0];
    });
  }
  cleanups.get(t).push(cleanup);
}
