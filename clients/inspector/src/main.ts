import { startEntity } from "./entities/entity.js";
import { startFamily } from "./entities/family.js";
import { startQueryBox } from "./entities/query_box.js";
import { startTable } from "./entities/table.js";
import { startFailures } from "./failures.js";
import { enter, showGate } from "./gate.js";
import { showStatus, startHeader } from "./header.js";
import { startHistory } from "./history.js";
import { startMap } from "./map/map.js";
import { startSystems } from "./systems/systems.js";
import { byId } from "./ui/dom.js";
import { Catalog } from "./world/catalog.js";
import { Inspection } from "./world/inspection.js";

function followSchema(inspection: Inspection, panel: HTMLElement): void {
  let known = "";
  inspection.poll({
    panel,
    periodMs: 2000,
    async run() {
      const schema = await inspection.client.schema();
      const shape = JSON.stringify([schema.types, schema.components.map((c) => [c.name, c.type])]);
      if (shape === known) return;
      known = shape;
      inspection.catalog = new Catalog(schema);
      inspection.refresh();
    },
  });
}

async function start(): Promise<void> {
  const client = await enter((state) => {
    if (state === "reconnecting") showStatus(state);
  });
  const inspection = new Inspection(client, await client.schema());
  const app = byId("app", HTMLElement);
  app.classList.toggle("read-only", !inspection.mayWrite);
  await startQueryBox(inspection);
  followSchema(inspection, app);
  startHeader(inspection);
  startMap(inspection);
  startTable(inspection);
  startEntity(inspection);
  startFamily(inspection);
  startSystems(inspection);
  startFailures(inspection);
  startHistory(inspection);
  app.hidden = false;
  document.onvisibilitychange = () => inspection.refresh();
}

window.onhashchange = () => location.reload();
start().catch(showGate);
