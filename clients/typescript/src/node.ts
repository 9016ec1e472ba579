import WebSocket from "ws";

import { Client, type ClientOptions } from "./client.js";
import type { Socket, SocketEvents } from "./link.js";
import type { AnyGame, GameTypes } from "./types.js";

export * from "./api.js";

/** The package itself would keep the process alive for 30 seconds, waiting for a dead peer. */
const GOODBYE_MS = 1000;

/** Browsers do likewise. It finds a dead peer during a request that has no time limit. */
const KEEP_ALIVE_MS = 15_000;

function dial(url: string, events: SocketEvents, ca: string | undefined): Socket {
  const socket = new WebSocket(url, { ca, perMessageDeflate: false });
  socket.on("upgrade", (response) => response.socket.setKeepAlive(true, KEEP_ALIVE_MS));
  socket.on("open", () => events.open());
  socket.on("message", (data) => events.message(data as Buffer));
  socket.on("error", (error: NodeJS.ErrnoException) => {
    events.close(`${url}: ${error.message || error.code}`);
  });
  socket.on("close", () => events.close(`${url} closed the connection`));
  return {
    send: (bytes) => socket.send(bytes),
    close() {
      socket.close();
      setTimeout(() => socket.terminate(), GOODBYE_MS).unref();
    },
  };
}

export function connect<G extends GameTypes = AnyGame>(
  options: ClientOptions = {},
): Promise<Client<G>> {
  return Client.open(options, (url, events) => dial(url, events, options.ca));
}
