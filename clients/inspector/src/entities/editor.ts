import type { Client, Entity } from "/worldd.js";

import { toast } from "../ui/dialogs.js";
import { html } from "../ui/dom.js";
import { messageOf } from "../ui/format.js";
import { type Leaf, patchAt } from "../world/catalog.js";
import type { Inspection } from "../world/inspection.js";
import { type Draft, draftOf } from "../world/values.js";

export interface Cell {
  entity: Entity;
  leaf: Leaf;
  value: unknown;
}

async function save(client: Client, { entity, leaf }: Cell, value: unknown): Promise<void> {
  const { component, fields } = leaf;
  let values = patchAt(leaf, value);
  // A machine is only ever set whole, and another one starts afresh.
  if (component === "@machine" && fields[0] !== "name") {
    const now = await client.get(entity, [component]);
    values = { [component]: { ...(now[component] as object), ...(values[component] as object) } };
  }
  // By itself, `set` would bring back a component that the game has removed meanwhile.
  await client.batch([
    ["expect", [entity, [component]]],
    ["set", [entity, values]],
  ]);
}

/** Lays an input over `host`. Enter saves, and Escape or leaving it does not. */
export function edit(inspection: Inspection, host: HTMLElement, cell: Cell): void {
  if (!inspection.mayWrite || host.querySelector(".editor")) return;
  let draft: Draft;
  try {
    draft = draftOf(cell.value, cell.leaf.type);
  } catch (error) {
    toast(messageOf(error), "bad");
    return;
  }
  const input = html("input", {
    class: "editor",
    spellcheck: "false",
    "aria-label": cell.leaf.path,
  });

  function close(): void {
    input.onblur = null;
    if (document.activeElement === input) host.querySelector("button")?.focus();
    input.remove();
    host.classList.remove("editing");
  }

  async function submit(): Promise<void> {
    try {
      if (input.value !== draft.text) {
        const value = draft.parse(input.value);
        await inspection.write((client) => save(client, cell, value));
      }
      close();
      inspection.refresh();
    } catch (error) {
      input.setAttribute("aria-invalid", "true");
      toast(messageOf(error), "bad");
    }
  }

  input.value = draft.text;
  // Going to another window, as to copy something, is not leaving it.
  input.onblur = () => {
    if (document.activeElement !== input) close();
  };
  input.onclick = (event) => event.stopPropagation();
  input.onkeydown = (event) => {
    if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
    event.preventDefault();
    if (event.key === "Enter") void submit();
    else close();
  };
  host.classList.add("editing");
  host.append(input);
  input.focus();
  input.select();
}
