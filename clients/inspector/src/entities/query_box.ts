import { readAddress, writeAddress } from "../ui/address.js";
import { byId, html, render } from "../ui/dom.js";
import { messageOf } from "../ui/format.js";
import type { Catalog } from "../world/catalog.js";
import type { Inspection } from "../world/inspection.js";
import { parseQuery } from "../world/query.js";

const MOST_COMPLETIONS = 12;

function completions(text: string, catalog: Catalog): string[] {
  const word = /[@\w.]*$/.exec(text)?.[0] ?? "";
  if (!word) return [];
  const names = word.includes(".") ? catalog.leaves.map(({ path }) => path) : catalog.components;
  return names
    .filter((name) => name !== word && name.toLowerCase().startsWith(word.toLowerCase()))
    .slice(0, MOST_COMPLETIONS)
    .map((name) => text.slice(0, -word.length) + name);
}

/** Resolves once the query in the page's address, if there is one, is in force. */
export async function startQueryBox(inspection: Inspection): Promise<void> {
  const input = byId("query", HTMLInputElement);
  const failure = byId("query-error", HTMLElement);

  async function find(text: string): Promise<void> {
    try {
      if (/^\s*#?\d+\s*$/.test(text)) {
        inspection.select(Number(text.replace("#", "")));
      } else {
        const query = parseQuery(text, inspection.catalog);
        // The panels keep the last good query until the daemon has accepted this one.
        await inspection.client.count(query);
        inspection.query = query;
        writeAddress("query", text.trim());
        inspection.refresh();
      }
      render(failure);
    } catch (error) {
      render(failure, messageOf(error));
    }
  }

  input.oninput = () => {
    const options = completions(input.value, inspection.catalog);
    render(byId("completions", HTMLElement), ...options.map((value) => html("option", { value })));
  };
  byId("query-form", HTMLFormElement).onsubmit = (event) => {
    event.preventDefault();
    void find(input.value);
  };
  input.value = readAddress("query") ?? "";
  if (input.value) await find(input.value);
}
