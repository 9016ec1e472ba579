// Joins as this window's player, who is the same one after a reload or a restart.
import { WorlddError, connect, newKey } from "/worldd.js";

/** @import { Client, ClientOptions } from "/worldd.js" */
/** @import { Game } from "./rules.js" */

const RETRY_MS = 1000;

/** @type {(error: unknown, ...codes: string[]) => error is WorlddError} */
const hasCode = (error, ...codes) => error instanceof WorlddError && codes.includes(error.code);

/**
 * @param {ClientOptions} options
 * @returns {Promise<Client<Game>>}
 */
async function joinOnce(options) {
  const identity = sessionStorage.getItem("identity") ?? `player-${newKey().slice(0, 12)}`;
  sessionStorage.setItem("identity", identity);
  try {
    return await connect({ ...options, identity });
  } catch (error) {
    // With auth on nobody picks an identity, so come as a guest.
    if (hasCode(error, "forbidden")) return connect({ ...options, storage: sessionStorage });
    throw error;
  }
}

/**
 * Waits for as long as the daemon is away.
 * @param {ClientOptions} options
 * @returns {Promise<Client<Game>>}
 */
export async function join(options) {
  for (;;) {
    try {
      return await joinOnce(options);
    } catch (error) {
      if (!hasCode(error, "unreachable", "connection_lost", "overloaded")) throw error;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}
