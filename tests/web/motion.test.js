// The clock of what is shown is the test's own, so a busy machine changes no outcome.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { Interpolation, Prediction } from "worldd";

import { PLAYGROUND, startDaemon } from "./support/daemon.js";
import { startProxy } from "./support/proxy.js";
import { until } from "./support/waiting.js";

const FRAME_MS = 10;
const INPUT_MS = 50;
const WALL = 30;

function assertNear(actual, expected) {
  assert(Math.abs(actual - expected) < 1e-6, `${actual} is not ${expected}`);
}

/** Alice's walker, behind a proxy that adds 100 ms each way. */
async function setUp(t, x, options = {}) {
  const daemon = await startDaemon(t);
  const [admin, proxy] = [await daemon.connect(), await startProxy(t, daemon, 100)];
  const target = await admin.create({ Position: { x } });
  const client = await daemon.connect({ url: proxy.url, identity: "alice" });
  const copy = await client.subscribe({});
  let now = 0;
  const prediction = new Prediction(client, copy, {
    command: "walk",
    read: () => copy.entities.get(target)?.Position,
    apply: (position, { dx }) => ({ ...position, x: position.x + dx }),
    now: () => now,
    ...options,
  });
  const frames = [x];
  async function frame() {
    await sleep(FRAME_MS);
    now += FRAME_MS;
    frames.push(prediction.shown.x);
  }
  return {
    ...{ admin, proxy, copy, target, prediction },
    speeds: () => frames.slice(1).map((x, i) => x - frames[i]),
    async walk(steps) {
      for (let i = 0; i < steps; i++) {
        assert(prediction.send({ target, dx: 0.5 }));
        for (let ms = 0; ms < INPUT_MS; ms += FRAME_MS) await frame();
      }
    },
    async settle() {
      await until(() => prediction.pending === 0);
      for (let ms = 0; ms <= 200; ms += FRAME_MS) await frame();
    },
  };
}

test("with 100 ms each way, a walk shows at once and at an even speed", async (t) => {
  const { admin, copy, target, prediction, walk, settle, speeds } = await setUp(t, 0);
  const leads = [];
  copy.onDelta(() => leads.push(prediction.state.x - copy.entities.get(target).Position.x));
  await walk(40);
  for (const speed of speeds()) assertNear(speed, 0.1);
  assert(Math.max(...leads) > 0, "no input was ever replayed");
  await settle();
  assertNear(prediction.shown.x, 20);
  assertNear((await admin.get(target)).Position.x, 20);
});

test("a wrong guess is made up for without a jump, and converges", async (t) => {
  const { admin, proxy, target, prediction, walk, settle, speeds } = await setUp(t, WALL - 2);
  proxy.down.hold();
  await walk(8);
  assertNear(prediction.shown.x, WALL + 2);
  proxy.down.release();
  await walk(4);
  await settle();
  // Four units were wrong, and a correction is spread over twenty frames.
  assert(Math.max(...speeds().map(Math.abs)) <= 4 / 20 + 1e-6, `${speeds()}`);
  assertNear(prediction.shown.x, WALL);
  assertNear((await admin.get(target)).Position.x, WALL);
});

test("a teleport is a jump, and a lost entity is no state", async (t) => {
  const { admin, target, prediction } = await setUp(t, 0, { snapDistance: 5 });
  await admin.set(target, { Position: { x: -20 } });
  await until(() => prediction.state.x === -20);
  assert.equal(prediction.shown.x, -20);
  await admin.destroy(target);
  await until(() => prediction.shown === undefined);
});

test("inputs that are refused or lost are taken back", async (t) => {
  const refused = [];
  const onRefused = ({ code }) => refused.push(code);
  const { proxy, copy, target, prediction, walk, settle } = await setUp(t, 0, { onRefused });
  prediction.send({ target, dx: 1, unknown: 1 });
  await settle();
  assertNear(prediction.shown.x, 0);

  proxy.up.hold();
  await walk(2);
  proxy.refusing = true;
  proxy.cut();
  await until(() => !copy.complete);
  assert.equal(prediction.send({ target, dx: 1 }), false);
  proxy.refusing = false;
  await until(() => copy.complete);
  await walk(1);
  await settle();
  assertNear(prediction.shown.x, 0.5);
  assert.deepEqual(refused, ["bad_value", "connection_lost", "connection_lost"]);
});

async function watchMover(t, options) {
  const admin = await (await startDaemon(t, PLAYGROUND, "--paused")).connect({ ack: "applied" });
  const entity = await admin.create(["Position"]);
  const clock = { ms: 0 };
  const copy = await admin.subscribe({});
  const shown = new Interpolation(copy, "Position", { now: () => clock.ms, ...options });
  return {
    admin,
    entity,
    shown,
    /** What each frame of one tick shows, with its delta arriving `lateMs` into it. */
    async tick(x, lateMs = 0) {
      await admin.step();
      const [due, frames] = [clock.ms, []];
      for (let ms = 0; ms < INPUT_MS; ms += FRAME_MS) {
        if (ms === lateMs) await admin.set(entity, { Position: { x } });
        clock.ms = due + ms + FRAME_MS;
        frames.push(shown.get(entity).x);
      }
      return frames;
    },
  };
}

test("interpolation runs evenly behind the deltas, from rest to rest", async (t) => {
  const { tick } = await watchMover(t, { delayMs: 100 });
  const frames = [];
  for (const x of [1, 2, 2, 2, 2, 2, 3, 3, 3]) frames.push(...(await tick(x)));
  const rise = (from) => [0.2, 0.4, 0.6, 0.8, 1].map((share) => from + share);
  const rest = (x, ticks) => Array(5 * ticks).fill(x);
  const expected = [
    ...rest(0, 1),
    ...rise(0),
    ...rise(1),
    ...rest(2, 4),
    ...rise(2),
    ...rest(3, 1),
  ];
  expected.forEach((x, i) => assertNear(frames[i], x));
});

test("interpolation hides deltas that come unevenly", async (t) => {
  const { tick } = await watchMover(t);
  const frames = [];
  for (let x = 1; x <= 30; x++) frames.push(...(await tick(x, [0, 40, 10, 30][x % 4])));
  const speeds = frames.slice(20).map((x, i) => x - frames[19 + i]);
  assert(Math.min(...speeds) > 0.15 && Math.max(...speeds) < 0.25, `${speeds}`);
});

test("interpolation does not slide over a teleport, nor outlive its entity", async (t) => {
  const { admin, entity, shown, tick } = await watchMover(t, { snapDistance: 5 });
  const frames = [];
  for (let i = 0; i < 5; i++) frames.push(...(await tick(20)));
  assert.deepEqual([...new Set(frames)], [0, 20]);
  await admin.destroy(entity);
  assert.equal(shown.get(entity), undefined);
});
