// A WebSocket relay that sends the same messages on in other frames, in both directions.
import { once } from "node:events";
import http from "node:http";
import https from "node:https";

import WebSocket, { WebSocketServer } from "ws";

import { defer } from "./waiting.js";

const FRAGMENT_BYTES = 7;

/** Joins the messages of 10 ms into one, and sends that in small fragments with pings between. */
function reframe(from, to, counts) {
  let batch = [];
  function flush() {
    const whole = Buffer.concat(batch);
    if (batch.length > 1) counts.coalesced++;
    batch = [];
    for (let at = 0; at < whole.length; at += FRAGMENT_BYTES) {
      if (at === FRAGMENT_BYTES) to.ping();
      if (at === FRAGMENT_BYTES) counts.fragmented++;
      const fin = at + FRAGMENT_BYTES >= whole.length;
      to.send(whole.subarray(at, at + FRAGMENT_BYTES), { binary: true, fin });
    }
  }
  from.on("message", (data) => batch.push(data) === 1 && setTimeout(flush, 10));
  from.on("close", () => to.terminate());
  from.on("error", () => undefined);
}

/** With a `certificate`, it speaks TLS on both sides. */
export async function startReframer(t, daemon, certificate) {
  const scheme = certificate ? "wss" : "ws";
  const server = certificate ? https.createServer(certificate) : http.createServer();
  const acceptor = new WebSocketServer({ noServer: true });
  const [up, down] = [0, 1].map(() => ({ coalesced: 0, fragmented: 0 }));
  server.on("upgrade", async (request, socket, head) => {
    const far = new WebSocket(`${scheme}://${daemon.url}/ws`, { ca: certificate?.cert });
    await once(far, "open");
    acceptor.handleUpgrade(request, socket, head, (near) => {
      reframe(near, far, up);
      reframe(far, near, down);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(t, () => {
    server.close();
    for (const socket of acceptor.clients) socket.terminate();
  });
  return { url: `${scheme}://127.0.0.1:${server.address().port}`, up, down };
}
