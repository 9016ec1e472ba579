// Builds the page from nodes alone. Nothing is ever parsed as HTML, so a world's text stays text.

const HANDLERS = ["onclick", "ondblclick", "onchange"] as const;

type Handlers = Partial<Record<(typeof HANDLERS)[number], (target: HTMLElement) => void>>;
type Attributes = Record<string, string | number | boolean | undefined | Handlers["onclick"]>;
export type Child = Node | string | false | undefined;

function fill<E extends HTMLElement | SVGElement>(
  element: E,
  attributes: Attributes & Handlers,
  children: Child[],
): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value !== "function" && value !== undefined && value !== false) {
      element.setAttribute(name, String(value));
    }
  }
  for (const name of HANDLERS) {
    const handler = attributes[name];
    if (handler) element[name] = (event: Event) => handler(event.currentTarget as HTMLElement);
  }
  element.append(...present(children));
  return element;
}

function present(children: Child[]): (Node | string)[] {
  return children.filter((child) => child !== false && child !== undefined);
}

export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes & Handlers,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Attributes, ...children: Child[]): SVGElement {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function byId<E extends HTMLElement>(id: string, kind: new () => E): E {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new TypeError(`the page has no ${kind.name} #${id}`);
  return element;
}

/**
 * Gives `parent` those children, keeping the nodes that it can, so that a refresh loses no focus,
 * click or selection. A part in which a value is being edited stays as it is.
 */
export function render(parent: Element, ...children: Child[]): void {
  if (parent.querySelector(".editor")) return;
  const wanted = present(children).map((child) =>
    typeof child === "string" ? new Text(child) : child,
  );
  update(parent, wanted);
}

function update(parent: Element, wanted: Node[]): void {
  const old = [...parent.childNodes];
  for (const extra of old.slice(wanted.length)) extra.remove();
  wanted.forEach((node, i) => {
    const kept = old[i];
    if (!kept) parent.append(node);
    else if (kept.nodeName !== node.nodeName) kept.replaceWith(node);
    else if (kept instanceof Element) imitate(kept as HTMLElement, node as HTMLElement);
    else if (kept.nodeValue !== node.nodeValue) kept.nodeValue = node.nodeValue;
  });
}

function imitate(kept: HTMLElement, model: HTMLElement): void {
  for (const name of kept.getAttributeNames()) {
    if (!model.hasAttribute(name)) kept.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) {
    if (kept.getAttribute(name) !== value) kept.setAttribute(name, value);
  }
  for (const name of HANDLERS) Object.assign(kept, { [name]: model[name] });
  update(kept, [...model.childNodes]);
}

/** Keeps the choice if it is still on offer, and otherwise takes `fallback` or the first. */
export function offer(
  select: HTMLSelectElement,
  choices: [value: string, text: string][],
  fallback?: string,
): void {
  const values = choices.map(([value]) => value);
  const chosen = [select.value, fallback].find((value) => value && values.includes(value));
  render(select, ...choices.map(([value, text]) => html("option", { value }, text)));
  const value = chosen ?? values[0] ?? "";
  if (select.value !== value) select.value = value;
}

export function renderTable(table: Element, heads: Child[], rows: Child[], ifEmpty: string): void {
  if (rows.length === 0) render(table, html("caption", { class: "empty" }, ifEmpty));
  else render(table, html("thead", {}, html("tr", {}, ...heads)), html("tbody", {}, ...rows));
}
