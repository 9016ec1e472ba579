import { spawn } from "node:child_process";
import { once } from "node:events";
import { json } from "node:stream/consumers";

import { decodeMulti, encode } from "@msgpack/msgpack";
import WebSocket from "ws";

import { ENTITIES, RADIUS, TICK_RATE, movers } from "./workload.js";

// One request at a time. Only then does it decode what comes.
async function open(port) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}/ws`);
  await once(socket, "open");
  const call = (method, ...args) =>
    new Promise((resolve, reject) => {
      socket.on("message", function listen(data) {
        for (const [kind, , error, result] of decodeMulti(data)) {
          if (kind !== 1) continue;
          socket.off("message", listen);
          if (error) reject(new Error(`${method}: ${error.message}`));
          else resolve(result);
        }
      });
      socket.send(encode([0, 1, method, args]));
    });
  return { socket, call };
}

export async function connect(port) {
  const { call } = await open(port);
  const creation = ({ x, y, dx, dy }) => [
    "create",
    [{ Position: { x, y }, Step: { x: dx, y: dy } }],
  ];
  const entities = await call("batch", movers().map(creation));
  const around = (index) => ({
    near: { component: "Position", of: entities[index], radius: RADIUS },
  });
  const program = `${process.env.WORLDD_BUILD}/bench_sdk_copy`;
  const sdk = spawn(program, [`127.0.0.1:${port}`, JSON.stringify(around(0))], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  return {
    async addCounter(follow) {
      const player = await open(port);
      await player.call("join", "main", { identity: `player${follow}` });
      await player.call("subscribe", around(follow), { format: "packed" });
      return player.socket;
    },
    resume: () => call("resume"),
    ticks: async () => Math.round((await call("ping")).time * TICK_RATE),
    snapshot: () => call("snapshot"),
    async pause() {
      await call("pause");
      const rows = new Map((await call("query", {}, { limit: ENTITIES })).rows);
      return entities.map((entity) => rows.get(entity).Position);
    },
    async copy() {
      sdk.stdin.end();
      const rows = await json(sdk.stdout);
      return new Map(rows.map(([entity, values]) => [entities.indexOf(entity), values.Position]));
    },
  };
}
