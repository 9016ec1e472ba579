import type { LogLine, SystemRow } from "/worldd.js";

import { byId, html, render, renderTable } from "../ui/dom.js";
import { formatCount, formatMicroseconds } from "../ui/format.js";
import type { Inspection } from "../world/inspection.js";
import { drawGraph } from "./graph.js";

const LOG_LINES = 100;
const NO_SYSTEMS = "This world has no systems.";

function systemRow(inspection: Inspection, system: SystemRow): HTMLElement {
  const { name, enabled, runs, errors, last_us, mean_us, max_us, last_error } = system;
  const onclick = (): void => inspection.act((client) => client.enable_system(name, !enabled));
  const verb = enabled ? "Disable" : "Enable";
  const figures = [...[last_us, mean_us, max_us].map(formatMicroseconds), formatCount(runs)];
  return html(
    "tr",
    { class: enabled ? "" : "dim" },
    html("td", {}, name),
    html(
      "td",
      { class: "writes" },
      html("button", { class: "plain dim", "aria-label": `${verb} ${name}`, onclick }, verb),
    ),
    ...figures.map((text) => html("td", { class: "number" }, text)),
    html("td", { class: errors > 0 ? "number bad" : "number dim" }, formatCount(errors)),
    html("td", { class: "wrap bad" }, last_error ?? ""),
  );
}

function logRow({ tick, level, text }: LogLine): HTMLElement {
  return html(
    "tr",
    {},
    html("td", { class: "number dim" }, formatCount(tick)),
    html("td", { class: level === "error" ? "bad" : "dim" }, level),
    html("td", { class: "wrap" }, text),
  );
}

export function startSystems(inspection: Inspection): void {
  inspection.poll({
    panel: byId("systems", HTMLElement),
    periodMs: 500,
    async run() {
      const { client } = inspection;
      const [systems, lines] = await Promise.all([
        client.systems(),
        client.logs({ limit: LOG_LINES }),
      ]);
      const graph =
        systems.length > 0 ? drawGraph(systems) : html("p", { class: "empty" }, NO_SYSTEMS);
      render(byId("graph", HTMLElement), graph);
      const heads = [
        html("th", {}, "System"),
        html("th", { class: "writes" }),
        ...["Last", "Mean", "Max", "Runs", "Errors"].map((text) =>
          html("th", { class: "number" }, text),
        ),
        html("th", {}, "Last error"),
      ];
      const rows = systems.map((system) => systemRow(inspection, system));
      renderTable(byId("system-rows", HTMLElement), heads, rows, NO_SYSTEMS);
      const logHeads = ["Tick", "Level", "Text"].map((text) => html("th", {}, text));
      renderTable(
        byId("log", HTMLElement),
        logHeads,
        lines.toReversed().map(logRow),
        "Nothing has been logged.",
      );
    },
  });
}
