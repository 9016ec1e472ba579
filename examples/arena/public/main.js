// Joins the arena, and ties the keyboard, the panels and the view to it.
import { newKey } from "/worldd.js";

import { byId, setText } from "./dom.js";
import { Effects } from "./effects.js";
import { listenToForms, showHero, showLeaderboard, showMessage } from "./hud.js";
import { join } from "./join.js";
import { Keyboard } from "./keyboard.js";
import { isDown } from "./rules.js";
import { DRAWN, Scene } from "./scene.js";
import { Shop } from "./shop.js";
import { View } from "./view.js";

/** @import { GameEvent } from "/worldd.js" */
/** @import { Ware } from "./shop.js" */

/** The game has the cooldown; this is only how often a held key asks. */
const ATTACK_MS = 100;
const NOTICE_MS = 2000;

const effects = new Effects();
const shop = new Shop((ware) => attempt(client.call("buy", { ware }, { key: newKey() })));
let trouble = "";
let notice = { text: "", until: 0 };
let nextAttackAt = 0;

/** @type {(error: unknown) => string} */
const messageOf = (error) => (error instanceof Error ? error.message : String(error));

/** @param {Promise<unknown>} request Its refusal is shown for a moment. */
function attempt(request) {
  request.catch((/** @type {unknown} */ error) => {
    notice = { text: messageOf(error), until: performance.now() + NOTICE_MS };
  });
}

/** @param {GameEvent} event */
function onEvent({ name, payload }) {
  if (name === "shop") shop.open(/** @type {{ wares: Ware[] }} */ (payload).wares);
  if (name === "chat") {
    const message = /** @type {{ avatar: number, name: string, text: string }} */ (payload);
    showMessage(message);
    effects.speak(message.avatar, message.text);
  }
}

/**
 * Says why, and goes no further.
 * @param {unknown} error
 * @returns {Promise<never>}
 */
function giveUp(error) {
  setText("status", `Cannot join: ${messageOf(error)}`);
  return new Promise(() => undefined);
}

const client = await join({
  onEvent,
  onState(state, cause) {
    trouble = {
      ready: "",
      reconnecting: "Reconnecting…",
      closed: `Disconnected: ${messageOf(cause)}`,
    }[state];
  },
  longestBackoffMs: 1000,
  timeoutMs: 10_000,
}).catch(giveUp);

const [nearby, standings] = await Promise.all([
  client.subscribe(
    { all: ["Position"] },
    { select: DRAWN, onChange: (...change) => effects.noteChange(...change) },
  ),
  client.subscribe({ all: ["Standing"] }, { select: ["Standing", "@owner"], rate: 4 }),
]).catch(giveUp);

const rank = () => showLeaderboard(standings.entities.values(), client.joined.identity);
standings.onDelta((changes) => changes.length > 0 && rank());
rank();

listenToForms({
  say: (text) => attempt(client.call("say", { text })),
  rename: (name) => attempt(client.call("rename", { name })),
});

const scene = new Scene(client, nearby);
const view = new View(scene, effects);
const keyboard = new Keyboard((code) => {
  if (code === "Enter") byId("message", HTMLInputElement).focus();
  else if (code === "Space") attack();
  else if (code === "KeyE") attempt(client.call("use"));
  else if (code === "Escape") shop.close();
  else if (code.startsWith("Digit")) shop.pick(Number(code.at(-1)) - 1);
});

function attack() {
  const { avatar } = scene;
  if (!avatar || isDown(avatar.values) || performance.now() < nextAttackAt) return;
  nextAttackAt = performance.now() + ATTACK_MS;
  if (client.notify("call", "attack")) effects.miss(avatar.entity);
}

/** @param {number} now */
function frame(now) {
  requestAnimationFrame(frame);
  scene.walk(keyboard.direction, now);
  if (keyboard.holds("Space")) attack();
  const { avatar } = scene;
  const fallen = avatar && isDown(avatar.values) ? "You fell. Back in a moment…" : "";
  setText("status", trouble || (now < notice.until ? notice.text : fallen));
  if (!avatar) return;
  view.draw(avatar);
  showHero(avatar.values);
  shop.setPurse(avatar.values.Gold?.value ?? 0);
  const atShop = [...nearby.entities.values()].some(
    (values) => values.Shopkeeper && scene.inReach(values),
  );
  if (!atShop) shop.close();
}

requestAnimationFrame(frame);
