import { Client } from "@colyseus/sdk";
import WebSocket from "ws";

const JOIN_ROOM = 10;

export async function connect(port) {
  const room = await new Client(`http://127.0.0.1:${port}`).create("field", { follow: 0 });
  const ask = (name) =>
    new Promise((resolve) => {
      room.onMessage(name, resolve);
      room.send(name);
    });
  return {
    async addCounter(follow) {
      const response = await fetch(`http://127.0.0.1:${port}/matchmake/join/field`, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ follow }),
      });
      const { processId, roomId, sessionId } = await response.json();
      const address = `ws://127.0.0.1:${port}/${processId}/${roomId}?sessionId=${sessionId}`;
      const socket = new WebSocket(address);
      await new Promise((resolve) => socket.once("message", resolve));
      socket.send(Uint8Array.of(JOIN_ROOM));
      return socket;
    },
    resume: () => room.send("resume"),
    ticks: () => ask("ticks"),
    // Colyseus saves nothing.
    snapshot: () => {},
    pause: () => ask("pause"),
    copy: () => new Map([...room.state.positions].map(([key, place]) => [Number(key), place])),
  };
}
