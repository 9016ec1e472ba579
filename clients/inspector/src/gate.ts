// Getting into a world, and the form that shows when that fails.

import { type Client, type ClientState, WorlddError, connect } from "/worldd.js";

import { openWorld, readAddress } from "./ui/address.js";
import { byId } from "./ui/dom.js";
import { messageOf } from "./ui/format.js";

const TOKEN_KEY = "worldd inspector token";
const world = readAddress("world") ?? "main";
const token = sessionStorage.getItem(TOKEN_KEY);

export function showGate(cause: unknown): void {
  const form = byId("gate", HTMLFormElement);
  const reason = byId("gate-reason", HTMLElement);
  const worldInput = byId("gate-world", HTMLInputElement);
  const tokenInput = byId("gate-token", HTMLInputElement);
  const code = cause instanceof WorlddError ? cause.code : undefined;
  const lacksToken = !token && (code === "unauthenticated" || code === "forbidden");
  reason.textContent = lacksToken ? "This daemon needs a token." : messageOf(cause);
  reason.className = lacksToken ? "" : "bad";
  worldInput.value = code === "not_found" ? "main" : world;
  tokenInput.value = code === "unauthenticated" ? "" : (token ?? "");
  form.onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.setItem(TOKEN_KEY, tokenInput.value.trim());
    openWorld(worldInput.value.trim());
  };
  document.querySelector("dialog")?.close();
  byId("app", HTMLElement).hidden = true;
  form.hidden = false;
  (code === "not_found" ? worldInput : tokenInput).focus();
}

export async function enter(onState: (state: ClientState) => void): Promise<Client> {
  const client = await connect({
    world,
    // Naming a role keeps a daemon with --guests from making the inspector a new player.
    ...(token ? { token } : { role: "admin" }),
    storage: null,
    longestBackoffMs: 1000,
    onState: (state, cause) => (state === "closed" ? showGate(cause) : onState(state)),
  });
  if (client.joined.role === "player") {
    client.close();
    throw new WorlddError(
      "unauthenticated",
      "That is a player's token. Use a viewer's or an admin's.",
    );
  }
  const signOut = byId("sign-out", HTMLButtonElement);
  signOut.hidden = !token;
  signOut.onclick = () => {
    sessionStorage.removeItem(TOKEN_KEY);
    location.reload();
  };
  return client;
}
