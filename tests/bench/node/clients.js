// The clients of the interest workload: one on the server's own SDK, and the rest counting bytes.
//
// Prints a line when the measured span begins and another when it ends, so that the caller can read
// the server's CPU clock. Then it checks the SDK's copy against the server.
import { setTimeout as sleep } from "node:timers/promises";

import { CLIENTS, TICK_RATE, checkCopy } from "./workload.js";

const WARM_UP_TICKS = 60;
const MEASURED_MS = 10_000;

const [kind, port, precision] = process.argv.slice(2);
const { connect } = await import(`./${kind}_clients.js`);
const server = await connect(Number(port), Number(precision));

const counters = [];
for (let follow = 1; follow < CLIENTS; follow++) {
  const counter = { bytes: 0, messages: 0 };
  const socket = await server.addCounter(follow);
  socket.on("message", (data) => {
    counter.bytes += data.length;
    counter.messages++;
  });
  counters.push(counter);
}

async function sample() {
  const ticks = await server.ticks();
  return { ticks, ms: performance.now(), counters: structuredClone(counters) };
}

await server.resume();
const resumedAt = await server.ticks();
while ((await server.ticks()) < resumedAt + WARM_UP_TICKS) await sleep(1000 / TICK_RATE);

const first = await sample();
console.log("begun");
await sleep(MEASURED_MS / 2);
await server.snapshot();
await sleep(MEASURED_MS / 2);
const last = await sample();

const ticks = last.ticks - first.ticks;
const growth = (key) => last.counters.map((now, index) => now[key] - first.counters[index][key]);
console.log(
  JSON.stringify({
    ticks,
    hz: (ticks * 1000) / (last.ms - first.ms),
    bytes: growth("bytes").reduce((sum, bytes) => sum + bytes) / counters.length / ticks,
    fewest_deltas: Math.min(...growth("messages")),
  }),
);

const places = await server.pause();
// Half a step, and a little for rounding to 32 bits.
checkCopy(await server.copy(), places, Number(precision) * 0.51);
process.exit(0);
