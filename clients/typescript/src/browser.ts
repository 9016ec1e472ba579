import { Client, type ClientOptions } from "./client.js";
import { WorlddError, errorFrom } from "./errors.js";
import type { Socket, SocketEvents } from "./link.js";
import type { AnyGame, GameTypes } from "./types.js";

export * from "./api.js";

function dial(url: string, events: SocketEvents): Socket {
  let socket: WebSocket;
  try {
    socket = new WebSocket(url);
  } catch (cause) {
    // As when the page's policy forbids it. The next address may do.
    queueMicrotask(() => events.close(errorFrom("unreachable", url, cause).message));
    return { send: () => undefined, close: () => undefined };
  }
  socket.binaryType = "arraybuffer";
  socket.onopen = () => events.open();
  socket.onmessage = ({ data }) => events.message(new Uint8Array(data as ArrayBuffer));
  socket.onclose = () => events.close(`no connection to ${url}`);
  return socket;
}

/** Resolves once it has joined, or fails if that first try does. From then on it reconnects. */
export function connect<G extends GameTypes = AnyGame>(
  options: ClientOptions = {},
): Promise<Client<G>> {
  if (typeof WebSocket === "undefined") {
    const advice =
      'this build is for browsers and needs WebSocket; in Node, import the npm package "worldd"';
    return Promise.reject(new WorlddError("unreachable", advice));
  }
  return Client.open(options, dial);
}
