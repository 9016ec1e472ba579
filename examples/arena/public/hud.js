// The panels around the field.
import { byId, make, setText } from "./dom.js";
import { playerColour } from "./paint.js";

/** @import { Values } from "./rules.js" */

const LEADERS = 8;
const MESSAGES = 8;

/** @param {Values} avatar */
export function showHero({ Player, Health, Weapon, Armor, Gold }) {
  const name = byId("name", HTMLInputElement);
  if (Player && document.activeElement !== name) name.value = Player.name;
  if (Health) {
    setText("health", `${Health.value} / ${Health.max}`);
    byId("health-fill", HTMLElement).style.width = `${(100 * Health.value) / Health.max}%`;
  }
  setText("gear", `${Weapon?.name ?? "Unarmed"} · armor ${Armor?.value ?? 0}`);
  setText("gold", `${Gold?.value ?? 0} gold`);
}

/**
 * The best players, and this one wherever they stand.
 * @param {Iterable<Values>} rows
 * @param {string | null} identity
 */
export function showLeaderboard(rows, identity) {
  const lines = [...rows]
    .flatMap(({ Standing, "@owner": owner }) => (Standing ? [{ ...Standing, owner }] : []))
    .sort((a, b) => b.kills - a.kills || a.falls - b.falls)
    .flatMap(({ name, kills, falls, owner }, rank) => {
      if (rank >= LEADERS && owner !== identity) return [];
      const who = make("td", `${rank + 1}. `, make("bdi", name));
      const line = make("tr", who, make("td", `${kills}`), make("td", `${falls}`));
      line.classList.toggle("mine", owner === identity);
      return [line];
    });
  byId("standings", HTMLElement).replaceChildren(...lines);
}

/** @param {{ avatar: number, name: string, text: string }} message */
export function showMessage({ avatar, name, text }) {
  const author = make("bdi", name);
  author.style.color = playerColour(avatar);
  const list = byId("messages", HTMLElement);
  list.append(make("li", author, make("span", text)));
  if (list.children.length > MESSAGES) list.firstElementChild?.remove();
  list.scrollTop = list.scrollHeight;
}

/**
 * @param {{ say: (text: string) => void, rename: (name: string) => void }} handlers
 */
export function listenToForms({ say, rename }) {
  const message = byId("message", HTMLInputElement);
  byId("chat", HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    if (message.value.trim()) say(message.value);
    message.value = "";
    message.blur();
  });
  const name = byId("name", HTMLInputElement);
  name.addEventListener("change", () => {
    rename(name.value);
    name.blur();
  });
}
