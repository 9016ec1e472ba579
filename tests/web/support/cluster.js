// Daemons that share a private PostgreSQL.
import { execFileSync } from "node:child_process";
import { join } from "node:path";

import { PROJECT, scratch, startDaemon } from "./daemon.js";
import { defer } from "./waiting.js";

const SCRIPT = join(PROJECT, "packaging/private-postgres");

/** The first has the world main. */
export async function startCluster(t, game, ...flags) {
  const folder = scratch(t);
  const store = execFileSync(SCRIPT, ["start", folder], { encoding: "utf8" }).trim();
  defer(t, () => execFileSync(SCRIPT, ["stop", folder, "immediate"]));
  const nodes = [];
  while (nodes.length < 3) nodes.push(await startDaemon(t, game, "--store", store, ...flags));
  return nodes;
}
