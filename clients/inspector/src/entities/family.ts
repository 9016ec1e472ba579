// The selected entity's ancestors, their children, and its own descendants.

import type { Entity } from "/worldd.js";

import { byId, html, render } from "../ui/dom.js";
import { clip, formatCount } from "../ui/format.js";
import type { Values } from "../world/catalog.js";
import type { Inspection } from "../world/inspection.js";
import type { WorldQuery } from "../world/query.js";

const MOST_ANCESTORS = 8;
const MOST_CHILDREN = 12;
/** How many descendants are asked for their own children. */
const MOST_OPENED = 16;

interface Member {
  entity: Entity;
  values: Values;
  children: Member[];
  unlisted: number;
}

function member(entity: Entity, values: Values): Member {
  return { entity, values, children: [], unlisted: 0 };
}

function linkOf({ values }: Member): { entity: Entity | null; name: string } | undefined {
  return values["@parent"] as ReturnType<typeof linkOf>;
}

/** Asks by `query`, since `family` would list a million children if there were so many. */
async function open({ client }: Inspection, parent: Member, known?: Member): Promise<void> {
  const query: WorldQuery = { where: [["@parent.entity", "=", parent.entity]] };
  const { rows, next } = await client.query(query, { limit: MOST_CHILDREN });
  parent.children = rows.map(([id, values]) => (id === known?.entity ? known : member(id, values)));
  if (known && !parent.children.includes(known)) parent.children.push(known);
  if (next !== null) parent.unlisted = (await client.count(query)) - parent.children.length;
}

/** Gives the highest ancestor that is shown. */
async function gather(inspection: Inspection, selected: Member): Promise<Member> {
  const waiting = [selected];
  for (let opened = 0, next; opened < MOST_OPENED && (next = waiting.shift()); opened++) {
    await open(inspection, next);
    waiting.push(...next.children);
  }
  let top = selected;
  for (let height = 0; height < MOST_ANCESTORS; height++) {
    const entity = linkOf(top)?.entity;
    const values = entity && (await inspection.read(entity));
    if (!values) break;
    const parent = member(entity, values);
    await open(inspection, parent, top);
    top = parent;
  }
  return top;
}

function drawMember(inspection: Inspection, shown: Member): HTMLElement {
  const { entity, values, children, unlisted } = shown;
  const name = [linkOf(shown)?.name, inspection.catalog.describe(values)]
    .filter(Boolean)
    .join(": ");
  const button = html(
    "button",
    {
      class: "plain clip",
      "aria-current": entity === inspection.selected,
      onclick: () => inspection.select(entity),
    },
    html("span", { class: "dim" }, `#${entity} `),
    clip(name, 80),
  );
  const rest = unlisted > 0 && html("li", { class: "dim" }, `and ${formatCount(unlisted)} more`);
  const list = html("ul", {}, ...children.map((child) => drawMember(inspection, child)), rest);
  return html("li", {}, button, list);
}

export function startFamily(inspection: Inspection): void {
  const panel = byId("family", HTMLElement);
  inspection.poll({
    panel,
    periodMs: 1000,
    async run(outdated) {
      const entity = inspection.selected;
      const values = entity && (await inspection.read(entity));
      const top = values ? await gather(inspection, member(entity, values)) : undefined;
      if (outdated()) return;
      if (!top?.children.length) {
        render(panel);
        return;
      }
      const higher = linkOf(top) && html("p", { class: "dim" }, "more ancestors above");
      render(panel, html("h3", {}, "Family"), higher, html("ul", {}, drawMember(inspection, top)));
    },
  });
}
