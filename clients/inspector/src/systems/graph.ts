// The systems as boxes, in a column for each cut.

import type { SystemRow } from "/worldd.js";

import { svg } from "../ui/dom.js";
import { clip, formatCount, formatMicroseconds } from "../ui/format.js";

const BOX = { width: 138, height: 50 };
const GAP = { x: 36, y: 12 };
const MARGIN = 16;

interface Place {
  x: number;
  y: number;
}

function drawEdge(from: Place, to: Place): SVGElement {
  const [x1, y1] = [from.x + BOX.width, from.y + BOX.height / 2];
  const [x2, y2] = [to.x - 6, to.y + BOX.height / 2];
  const bend = GAP.x / 2;
  // One that skips a column runs in the gap between two rows, clear of the boxes.
  const lane = to.y - GAP.y / 2;
  const curve = (xa: number, ya: number, xb: number, yb: number): string =>
    `C${xa + bend},${ya} ${xb - bend},${yb} ${xb},${yb}`;
  const path =
    x2 - x1 < GAP.x
      ? curve(x1, y1, x2, y2)
      : `${curve(x1, y1, x1 + GAP.x, lane)} H${to.x - GAP.x} ${curve(to.x - GAP.x, lane, x2, y2)}`;
  return svg("path", { class: "edge", d: `M${x1},${y1} ${path}` });
}

function drawBox(system: SystemRow, { x, y }: Place, slowestUs: number): SVGElement {
  const { name, enabled, errors, mean_us, last_error } = system;
  const classes = ["system", errors > 0 && "failing", !enabled && "off"].filter(Boolean).join(" ");
  const share = ((BOX.width - 20) * mean_us) / slowestUs;
  const failures = `${formatCount(errors)} ${errors === 1 ? "error" : "errors"}`;
  return svg(
    "g",
    { class: classes, transform: `translate(${x} ${y})` },
    svg("title", {}, last_error ? `${name}: ${last_error}` : name),
    svg("rect", { class: "box", ...BOX, rx: 7 }),
    svg("text", { class: "name", x: 10, y: 19 }, clip(name, 15)),
    svg("text", { class: "dim", x: 10, y: 36 }, enabled ? formatMicroseconds(mean_us) : "off"),
    errors > 0 &&
      svg("text", { class: "bad", x: BOX.width - 10, y: 36, "text-anchor": "end" }, failures),
    svg("rect", { class: "share", x: 10, y: 42, width: share, height: 3, rx: 1.5 }),
  );
}

export function drawGraph(systems: SystemRow[]): SVGElement {
  const filled = new Map<number, number>();
  const placed = systems.map((system) => {
    const row = filled.get(system.cut) ?? 0;
    filled.set(system.cut, row + 1);
    const x = MARGIN + system.cut * (BOX.width + GAP.x);
    return { system, x, y: MARGIN + row * (BOX.height + GAP.y) };
  });
  const byName = new Map(placed.map((place) => [place.system.name, place]));
  const slowestUs = Math.max(1, ...systems.map(({ mean_us }) => mean_us));
  const arrow = svg(
    "marker",
    { id: "arrow", markerWidth: 4, markerHeight: 4, refY: 2, orient: "auto" },
    svg("path", { d: "M0,0 L4,2 L0,4 Z" }),
  );
  return svg(
    "svg",
    {
      width: Math.max(...placed.map(({ x }) => x)) + BOX.width + MARGIN,
      height: Math.max(...placed.map(({ y }) => y)) + BOX.height + MARGIN,
    },
    arrow,
    ...placed.flatMap((to) =>
      to.system.after.flatMap((name) => byName.get(name) ?? []).map((from) => drawEdge(from, to)),
    ),
    ...placed.map((place) => drawBox(place.system, place, slowestUs)),
  );
}
