// The kept points: making one, forking from one, and going back to one.

import type { KeptPoint, PointOptions } from "/worldd.js";

import { openWorld } from "./ui/address.js";
import { ask, toast } from "./ui/dialogs.js";
import { byId, html, render, renderTable } from "./ui/dom.js";
import { formatBytes, formatCount } from "./ui/format.js";
import type { Inspection } from "./world/inspection.js";

function nameOf({ tick, label }: KeptPoint): string {
  return `${label ? `“${label}”, at ` : ""}tick ${formatCount(tick)}`;
}

function optionsFor({ tick, label }: KeptPoint): PointOptions {
  return label ? { label } : { tick };
}

function askToSnapshot(inspection: Inspection): void {
  ask({
    title: "Take a snapshot",
    text: "A point with a label is kept, while automatic ones thin out with age.",
    verb: "Snapshot",
    field: { label: "Label", value: "" },
    switches: {
      all: "Every stored world, as of one moment",
      replace: "Take the label from a point that has it",
    },
    async perform(label, options) {
      const tick = await inspection.write((client) => client.snapshot(label, options));
      toast(`Kept tick ${formatCount(tick)}.`);
    },
  });
}

function askToFork(inspection: Inspection, point?: KeptPoint): void {
  const { world } = inspection.client.joined;
  ask({
    title: `Fork from ${point ? nameOf(point) : "the present"}`,
    text: `This makes a new, paused world and opens it. ${world} is left as it is.`,
    verb: "Fork",
    field: { label: "Name", value: `${world}-${point?.tick ?? "fork"}` },
    async perform(name) {
      await inspection.write((client) => client.fork(name, point && optionsFor(point)));
      openWorld(name);
    },
  });
}

function askToRestore(inspection: Inspection, point: KeptPoint): void {
  ask({
    title: `Restore ${inspection.client.joined.world} to ${nameOf(point)}?`,
    text: "Every change since then is undone, and every client has to reconnect. The present is kept first, as before-restore-TICK, so that you can come back to it.",
    verb: "Restore",
    dangerous: true,
    switches: {
      ...(point.label && { all: "Every world that was saved with it" }),
      force: "Even if mail between worlds is lost or doubled",
    },
    async perform(_, options) {
      await inspection.write((client) => client.restore({ ...optionsFor(point), ...options }));
      toast(`Restored to ${nameOf(point)}.`);
    },
  });
}

function pointRow(inspection: Inspection, point: KeptPoint): HTMLElement {
  const { tick, label, unix_seconds, bytes } = point;
  return html(
    "tr",
    {},
    html("td", { class: label ? "" : "dim", title: label ?? undefined }, label ?? "automatic"),
    html("td", {}, new Date(1000 * unix_seconds).toLocaleString()),
    html("td", { class: "number" }, formatCount(tick)),
    html("td", { class: "number" }, formatBytes(bytes)),
    html(
      "td",
      { class: "number writes" },
      html("button", { onclick: () => askToFork(inspection, point) }, "Fork…"),
      html("button", { onclick: () => askToRestore(inspection, point) }, "Restore…"),
    ),
  );
}

export function startHistory(inspection: Inspection): void {
  const table = byId("points", HTMLElement);
  const note = byId("history-note", HTMLElement);
  byId("snapshot", HTMLElement).onclick = () => askToSnapshot(inspection);
  byId("fork-now", HTMLElement).onclick = () => askToFork(inspection);
  inspection.poll({
    panel: table,
    periodMs: 3000,
    async run() {
      const points = await inspection.client.history();
      const heads = [
        ...["Label", "When"].map((text) => html("th", {}, text)),
        ...["Tick", "Size"].map((text) => html("th", { class: "number" }, text)),
        html("th", { class: "writes" }),
      ];
      const rows = points.toReversed().map((point) => pointRow(inspection, point));
      renderTable(table, heads, rows, "No point has been kept.");
      render(note, `${formatBytes(points.reduce((sum, { bytes }) => sum + bytes, 0))} in all`);
    },
    failed: (message) => renderTable(table, [], [], message),
  });
}
