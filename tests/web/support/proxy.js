// A TCP proxy to a daemon, which can delay, hold and cut what passes.
import { once } from "node:events";
import { connect, createServer } from "node:net";

import { defer } from "./waiting.js";

class Lane {
  #held = [];
  #holding = false;
  /** Bytes that have come in. */
  bytes = 0;

  carry(from, to, delayMs) {
    const pass = (deliver) => (this.#holding ? this.#held.push(deliver) : deliver());
    const later = (deliver) => (delayMs ? setTimeout(pass, delayMs, deliver) : pass(deliver));
    from.setNoDelay();
    from.on("data", (data) => {
      this.bytes += data.length;
      later(() => to.write(data));
    });
    from.on("close", () => later(() => to.end()));
    from.on("error", () => undefined);
  }

  hold() {
    this.#holding = true;
  }

  release() {
    this.#holding = false;
    for (const deliver of this.#held.splice(0)) deliver();
  }
}

/** `delayMs` is added each way. */
export async function startProxy(t, daemon, delayMs = 0) {
  const sockets = new Set();
  const proxy = {
    up: new Lane(),
    down: new Lane(),
    /** While true, new connections are closed at once. */
    refusing: false,
    connections: 0,
    /** Closes every connection. What was held is lost. */
    cut() {
      for (const socket of sockets) socket.destroy();
      sockets.clear();
      proxy.up.release();
      proxy.down.release();
    },
  };
  const server = createServer((near) => {
    proxy.connections++;
    if (proxy.refusing) return near.destroy();
    const far = connect(daemon.port, "127.0.0.1");
    sockets.add(near).add(far);
    proxy.up.carry(near, far, delayMs);
    proxy.down.carry(far, near, delayMs);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(t, () => {
    server.close();
    proxy.cut();
  });
  proxy.url = `127.0.0.1:${server.address().port}`;
  return proxy;
}
