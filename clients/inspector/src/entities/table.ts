// One page of what the query matches, with a column for each field.

import type { Entity } from "/worldd.js";

import { byId, html, render, renderTable } from "../ui/dom.js";
import { formatCount } from "../ui/format.js";
import { type Leaf, type Values, isNumeric, valueAt } from "../world/catalog.js";
import type { Inspection } from "../world/inspection.js";
import { namedBy } from "../world/query.js";
import { showValue } from "../world/values.js";
import { edit } from "./editor.js";

const PAGE_ROWS = 50;
const MOST_COLUMNS = 40;

type Row = [Entity, Values];

/** What the query names comes first, and then what most of the rows have. */
function chooseColumns({ catalog, query }: Inspection, rows: Row[]): Leaf[] {
  const held = catalog.components
    .map((name) => ({ name, count: rows.filter(([, has]) => Object.hasOwn(has, name)).length }))
    .filter(({ count }) => count > 0)
    .sort((a, b) => b.count - a.count);
  const names = new Set([...namedBy(query), ...held.map(({ name }) => name)]);
  return [...names].flatMap((name) => catalog.leavesOf(name));
}

function alignment({ type }: Leaf): string | undefined {
  return isNumeric(type) || type === "entity" ? "number" : undefined;
}

function drawRow(inspection: Inspection, [entity, values]: Row, columns: Leaf[]): HTMLElement {
  const tags = inspection.catalog.tagsOf(values).join(" ");
  const cells = columns.map((leaf) => {
    const value = valueAt(values, leaf);
    const ondblclick = (host: HTMLElement): void => {
      if (value !== undefined) edit(inspection, host, { entity, leaf, value });
    };
    return html("td", { class: alignment(leaf), ondblclick }, showValue(value));
  });
  return html(
    "tr",
    { "aria-selected": entity === inspection.selected, onclick: () => inspection.select(entity) },
    html("td", { class: "number" }, html("button", { class: "plain" }, String(entity))),
    html("td", { class: "dim", title: tags }, tags),
    ...cells,
  );
}

export function startTable(inspection: Inspection): void {
  const table = byId("rows", HTMLElement);
  const note = byId("table-note", HTMLElement);
  const previous = byId("previous-page", HTMLButtonElement);
  const next = byId("next-page", HTMLButtonElement);
  let shownQuery = inspection.query;
  let order: string | undefined;
  /** The `after` of each page turned to so far. */
  let cursors: unknown[] = [];
  /** Columns keep their places until the page is turned, however the world changes. */
  let columns = new Set<string>();

  function turnTo(pages: unknown[]): void {
    cursors = pages;
    columns = new Set();
    table.parentElement?.scrollTo({ top: 0 });
    poll.now();
  }

  function drawHead(leaf: Leaf): HTMLElement {
    const { path, type } = leaf;
    const direction = order === path ? "ascending" : order === `-${path}` && "descending";
    const onclick = (): void => {
      order = direction === "ascending" ? `-${path}` : direction ? undefined : path;
      turnTo([]);
    };
    const hasOrder = type !== "any" && !type.endsWith("]");
    const text = hasOrder ? html("button", { class: "plain", onclick }, path) : path;
    return html("th", { class: alignment(leaf), title: type, "aria-sort": direction }, text);
  }

  function draw(rows: Row[], total: number): void {
    for (const { path } of chooseColumns(inspection, rows)) columns.add(path);
    const known = [...columns].flatMap((path) => inspection.catalog.leaf(path) ?? []);
    const shown = known.slice(0, MOST_COLUMNS);
    const heads = [html("th", { class: "number" }, "id"), html("th", {}, "tags")];
    const body = rows.map((row) => drawRow(inspection, row, shown));
    renderTable(table, [...heads, ...shown.map(drawHead)], body, "No entity matches.");
    const omitted = known.length - shown.length;
    render(
      note,
      `${formatCount(total)} found`,
      (total > PAGE_ROWS || cursors.length > 0) && ` · page ${formatCount(cursors.length + 1)}`,
      omitted > 0 && ` · ${omitted} more columns: name a component to see its own`,
    );
  }

  const poll = inspection.poll({
    panel: table,
    periodMs: 500,
    async run(outdated) {
      const { client, query, catalog } = inspection;
      if (order && !catalog.leaf(order.replace("-", ""))) [order, cursors] = [undefined, []];
      if (query !== shownQuery) [shownQuery, cursors, columns] = [query, [], new Set()];
      const pages = cursors;
      const total = await client.count(query);
      const page = await client.query(query, { order, limit: PAGE_ROWS, after: pages.at(-1) });
      if (outdated()) return;
      if (page.rows.length === 0 && pages.length > 0) {
        turnTo(pages.slice(0, -1));
        return;
      }
      draw(page.rows, total);
      previous.disabled = pages.length === 0;
      previous.onclick = () => turnTo(pages.slice(0, -1));
      next.disabled = page.next === null;
      next.onclick = () => turnTo([...pages, page.next]);
    },
    failed: (message) => renderTable(table, [], [], message),
  });

  byId("create", HTMLElement).onclick = () => {
    inspection.act(async (client) => inspection.select(await client.create({})));
  };
}
