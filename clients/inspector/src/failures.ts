// What the game's code could not handle: seeing it, retrying it and dropping it.

import type { Failure } from "/worldd.js";

import { ask, toast } from "./ui/dialogs.js";
import { byId, html, render, renderTable } from "./ui/dom.js";
import { formatCount } from "./ui/format.js";
import { showValue } from "./world/values.js";
import type { Inspection } from "./world/inspection.js";

const MOST_ROWS = 200;

function retry(inspection: Inspection, ids: number[] | "all"): void {
  inspection.act(async (client) => {
    const handled = await client.retry_failures(ids);
    if (handled > 0) toast(`The game handled ${formatCount(handled)}.`);
    else toast("The game still cannot handle that.", "bad");
  });
}

function askToDrop(inspection: Inspection, { id, kind, name }: Failure): void {
  ask({
    title: `Drop the ${kind} ${name}?`,
    text: "The game will never handle it, and whatever it carries is lost.",
    verb: "Drop",
    dangerous: true,
    perform: () => inspection.write((client) => client.drop_failures([id])),
  });
}

function failureRow(inspection: Inspection, failure: Failure): HTMLElement {
  const { id, kind, name, entity, payload, error, tick } = failure;
  return html(
    "tr",
    {},
    html("td", { class: "dim" }, kind),
    html("td", {}, name),
    html(
      "td",
      { class: "writes" },
      html("button", { onclick: () => retry(inspection, [id]) }, "Retry"),
      html("button", { onclick: () => askToDrop(inspection, failure) }, "Drop…"),
    ),
    html("td", { class: "wrap bad" }, error),
    html("td", { class: "wrap" }, payload === null ? "" : showValue(payload)),
    html("td", { class: "number" }, entity === null ? "" : `#${entity}`),
    html("td", { class: "number dim" }, formatCount(tick)),
  );
}

export function startFailures(inspection: Inspection): void {
  const table = byId("failure-rows", HTMLElement);
  const retryAll = byId("retry-all", HTMLButtonElement);
  retryAll.onclick = () => retry(inspection, "all");
  inspection.poll({
    panel: table,
    periodMs: 1000,
    async run() {
      const failures = await inspection.client.failures({ limit: MOST_ROWS });
      const heads = [
        ...["Kind", "Name"].map((text) => html("th", {}, text)),
        html("th", { class: "writes" }),
        ...["Error", "Payload"].map((text) => html("th", {}, text)),
        ...["Entity", "Tick"].map((text) => html("th", { class: "number" }, text)),
      ];
      const rows = failures.map((failure) => failureRow(inspection, failure));
      renderTable(table, heads, rows, "The game has handled all its mail, messages and leaves.");
      retryAll.disabled = failures.length === 0;
      const note = failures.length === MOST_ROWS ? `The oldest ${MOST_ROWS}` : "Oldest first";
      render(byId("failures-note", HTMLElement), note);
    },
  });
}
