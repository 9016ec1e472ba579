import { byId, html } from "./dom.js";
import { messageOf } from "./format.js";

const TOAST_MS = 6000;
let toastTimer: number | undefined;

export function toast(text: string, tone: "good" | "bad" = "good"): void {
  const element = byId("toast", HTMLElement);
  element.textContent = text;
  element.className = tone;
  element.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.hidden = true), TOAST_MS);
}

interface Question {
  title: string;
  text: string;
  /** The text of the button that goes ahead. */
  verb: string;
  dangerous?: boolean;
  field?: { label: string; value: string };
  /** The words beside each checkbox, by its name. All begin unchecked. */
  switches?: Record<string, string>;
  /** The dialog stays until this succeeds, and shows why it did not. */
  perform: (answer: string, switches: Record<string, boolean>) => Promise<unknown>;
}

export function ask({ title, text, verb, dangerous, field, switches, perform }: Question): void {
  const boxes = Object.entries(switches ?? {}).map(([name, words]) => ({
    name,
    words,
    box: html("input", { type: "checkbox" }),
  }));
  const input = html("input", { value: field?.value, required: true, spellcheck: "false" });
  const failure = html("p", { class: "bad", role: "alert" });
  const cancel = html("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const confirm = html("button", { class: dangerous ? "danger" : "primary" }, verb);
  const form = html(
    "form",
    {},
    html("h2", {}, title),
    html("p", { class: "note" }, text),
    field && html("label", {}, field.label, input),
    ...boxes.map(({ words, box }) => html("label", { class: "switch" }, box, words)),
    failure,
    html("div", { class: "buttons" }, cancel, confirm),
  );
  const dialog = html("dialog", { "aria-label": title }, form);
  dialog.onclose = () => dialog.remove();
  form.onsubmit = (event) => {
    event.preventDefault();
    confirm.disabled = true;
    const checked = Object.fromEntries(boxes.map(({ name, box }) => [name, box.checked]));
    perform(input.value.trim(), checked).then(
      () => dialog.close(),
      (error: unknown) => {
        if (!dialog.open) toast(messageOf(error), "bad");
        failure.textContent = messageOf(error);
        confirm.disabled = false;
      },
    );
  };
  document.body.append(dialog);
  dialog.showModal();
  input.select();
}
