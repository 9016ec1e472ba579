// The selected entity, whole.

import type { Entity } from "/worldd.js";

import { ask } from "../ui/dialogs.js";
import { type Child, byId, html, render } from "../ui/dom.js";
import { clip } from "../ui/format.js";
import { type Values, valueAt } from "../world/catalog.js";
import type { Inspection } from "../world/inspection.js";
import { showValue } from "../world/values.js";
import { type Cell, edit } from "./editor.js";

function drawField(inspection: Inspection, cell: Cell): HTMLElement {
  const { path, fields, type } = cell.leaf;
  const text = showValue(cell.value);
  const onclick = ({ parentElement }: HTMLElement): void => {
    if (parentElement) edit(inspection, parentElement, cell);
  };
  const value = inspection.mayWrite
    ? html("button", { class: "plain clip", title: text, onclick }, text)
    : html("div", { class: "clip", title: text }, text);
  return html(
    "div",
    { class: "field", "data-path": path },
    html("span", { class: "dim clip", title: type }, fields.join(".") || type),
    html("div", {}, value),
  );
}

function drawRemover(inspection: Inspection, entity: Entity, component: string): HTMLElement {
  const onclick = (): void =>
    ask({
      title: `Remove ${component} from #${entity}?`,
      text: "The entity lives on without it.",
      verb: "Remove",
      dangerous: true,
      perform: () => inspection.write((client) => client.remove(entity, [component])),
    });
  return html(
    "button",
    { class: "plain dim writes", "aria-label": `Remove ${component}`, onclick },
    "×",
  );
}

function drawAdder(inspection: Inspection, entity: Entity, missing: string[]): HTMLElement {
  const onchange = (target: HTMLElement): void => {
    const select = target as HTMLSelectElement;
    const component = select.value;
    select.value = "";
    inspection.act((client) => client.add(entity, [component]));
  };
  const select = html(
    "select",
    { "aria-label": "Add a component", onchange },
    html("option", { value: "" }, "Add a component…"),
    ...missing.map((name) => html("option", { value: name }, name)),
  );
  return html("div", { class: "component writes" }, select);
}

function drawTitle(inspection: Inspection, entity: Entity, values: Values): HTMLElement {
  const onclick = (): void =>
    ask({
      title: `Destroy #${entity}?`,
      text: "Its descendants die with it.",
      verb: "Destroy",
      dangerous: true,
      perform: () => inspection.write((client) => client.destroy(entity)),
    });
  return html(
    "div",
    { class: "bar" },
    html("h2", {}, `#${entity}`),
    html("span", { class: "note" }, clip(inspection.catalog.describe(values), 80)),
    html("button", { class: "writes", onclick }, "Destroy…"),
  );
}

function drawEntity(inspection: Inspection, entity: Entity, values: Values): Child[] {
  const { catalog } = inspection;
  const has = (name: string): boolean => Object.hasOwn(values, name);
  const tags = catalog
    .tagsOf(values)
    .map((tag) =>
      html("span", { class: "badge" }, `${tag} `, drawRemover(inspection, entity, tag)),
    );
  const components = catalog.components
    .filter((name) => has(name) && !catalog.isTag(name))
    .map((name) =>
      html(
        "section",
        { class: "component" },
        html(
          "h3",
          {},
          html("span", { class: "clip" }, name),
          drawRemover(inspection, entity, name),
        ),
        ...catalog
          .leavesOf(name)
          .map((leaf) => drawField(inspection, { entity, leaf, value: valueAt(values, leaf) })),
      ),
    );
  return [
    html("div", { class: "component tags", hidden: tags.length === 0 }, ...tags),
    html("div", {}, ...components),
    drawAdder(
      inspection,
      entity,
      catalog.components.filter((name) => !has(name)),
    ),
  ];
}

export function startEntity(inspection: Inspection): void {
  const title = byId("entity-title", HTMLElement);
  const panel = byId("entity", HTMLElement);
  inspection.poll({
    panel,
    periodMs: 250,
    async run(outdated) {
      const entity = inspection.selected;
      const values = entity === undefined ? undefined : await inspection.read(entity);
      if (outdated()) return;
      if (entity !== undefined && values) {
        render(title, drawTitle(inspection, entity, values));
        render(panel, ...drawEntity(inspection, entity, values));
      } else {
        const hint =
          "Choose an entity on the map or in the table, or type its id in the query box.";
        render(title);
        render(
          panel,
          html("p", { class: "empty" }, entity === undefined ? hint : `#${entity} is not alive.`),
        );
      }
    },
  });
}
