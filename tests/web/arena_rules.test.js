// The players' commands, in a paused arena.
import assert from "node:assert/strict";
import { test } from "node:test";

import { CAMPS, REACH, SIGHT, STEP_MS, step } from "../../examples/arena/public/rules.js";
import { ARENA, startDaemon } from "./support/daemon.js";
import { until } from "./support/waiting.js";

const TICKS_A_SECOND = 1000 / STEP_MS;

async function openArena(t) {
  const daemon = await startDaemon(t, ARENA, "--paused");
  const admin = await daemon.connect();
  await admin.destroy({ all: ["Bot"] });
  await admin.step(TICKS_A_SECOND);
  async function enter(identity, Position) {
    const events = [];
    const client = await daemon.connect({ identity, onEvent: (event) => events.push(event) });
    const mine = { all: ["Player"], where: [["@owner", "=", identity]] };
    const [[avatar]] = (await client.query(mine)).rows;
    await admin.set(avatar, { Position });
    return { client, avatar, events, own: async (name) => (await client.get(avatar))[name] };
  }
  return { admin, enter };
}

test("the page's step is the game's", async (t) => {
  const { admin, enter } = await openArena(t);
  const { client, own } = await enter("ann", { x: 0.7, y: 99 });
  for (const [dx, dy] of [
    [1, 0],
    [-1, 1],
    [-127, 127],
    [-1, 1],
    [0, -1],
  ]) {
    const input = { dx, dy };
    const expected = step(await own("Position"), input, (await own("Fighter")).speed);
    await client.call("move", input);
    await admin.step();
    const { x, y } = await own("Position");
    assert(Math.hypot(x - expected.x, y - expected.y) < 1e-4, `${x}, ${y}`);
  }
});

test("the page's camps are the game's", async (t) => {
  const admin = await (await startDaemon(t, ARENA, "--paused")).connect();
  for (const { team, x, y } of CAMPS) {
    const near = { component: "Position", at: [x, y], radius: 7.01 };
    assert.equal(await admin.count({ all: [team], near }), await admin.count({ all: [team] }));
  }
});

test("sending inputs faster gains nothing", async (t) => {
  const { admin, enter } = await openArena(t);
  const [calm, eager] = [
    await enter("calm", { x: 0, y: 0 }),
    await enter("eager", { x: 0, y: 50 }),
  ];
  const walk = ({ client }, times) =>
    Promise.all(Array.from({ length: times }, () => client.call("move", { dx: 1, dy: 0 })));
  // Both use up the steps that a late packet may make up, and then race for two seconds.
  await Promise.all([walk(calm, 10), walk(eager, 50)]);
  assert.equal((await eager.own("Position")).x.toFixed(2), "3.90");
  for (let tick = 0; tick < 2 * TICKS_A_SECOND; tick++) {
    await admin.step();
    await Promise.all([walk(calm, 1), walk(eager, 10)]);
  }
  for (const { own } of [calm, eager]) assert.equal((await own("Position")).x.toFixed(2), "29.90");

  await admin.set(calm.avatar, { Position: await eager.own("Position") });
  const blows = await Promise.all([1, 2, 3].map(() => eager.client.call("attack")));
  assert.deepEqual(blows, [true, false, false]);
});

test("a player sees what is near, the landmarks and the standings", async (t) => {
  const { admin, enter } = await openArena(t);
  const [ann, bob] = [await enter("ann", { x: 0, y: 0 }), await enter("bob", { x: SIGHT, y: 0 })];
  assert.equal(await ann.client.has(bob.avatar, ["Player"]), true);
  await admin.set(bob.avatar, { Position: { x: SIGHT + 0.1 } });
  await assert.rejects(ann.client.get(bob.avatar), { code: "no_such_entity" });
  assert.equal(await ann.client.count({ all: ["Standing"] }), 2);
  assert.equal(await ann.client.count({ all: ["Shopkeeper"] }), 1);
});

test("a kill pays and is ranked, and the fallen cannot act", async (t) => {
  const { admin, enter } = await openArena(t);
  const [ann, bob] = [await enter("ann", { x: 1, y: 1 }), await enter("bob", { x: 2, y: 1 })];
  await ann.client.call("rename", { name: " Ann\n Ö " });
  await bob.client.call("rename", { name: "Bob" });
  await admin.set(bob.avatar, { Health: { value: 1 } });
  await ann.client.call("attack");
  await admin.step();
  await bob.client.call("move", { dx: 1, dy: 0 });
  assert.deepEqual(await bob.own("Position"), { x: 2, y: 1 });
  assert.equal(await bob.client.call("attack"), false);
  assert.deepEqual(await ann.own("Gold"), { value: 10 });
  const { rows } = await bob.client.query({ all: ["Standing"] }, { order: "Standing.name" });
  assert.deepEqual(
    rows.map(([, values]) => values.Standing),
    [
      { name: "Ann Ö", kills: 1, falls: 0 },
      { name: "Bob", kills: 0, falls: 1 },
    ],
  );
});

test("the shop sells only nearby, and only for gold", async (t) => {
  const { admin, enter } = await openArena(t);
  const { client, avatar, own } = await enter("ann", { x: 50 + REACH + 0.1, y: 50 });
  const buy = (ware) => client.call("buy", { ware });
  await admin.set(avatar, { Gold: { value: 30 } });
  await assert.rejects(client.call("use"), { message: /nothing in reach/ });
  await assert.rejects(buy("Bow"), { message: /too far/ });
  await admin.set(avatar, { Position: { x: 50 + REACH } });
  await assert.rejects(buy("Moon"), { message: /no such thing/ });
  await buy("Bow");
  await assert.rejects(buy("Shield"), { message: /costs 15/ });
  assert.deepEqual([(await own("Weapon")).name, await own("Gold")], ["Bow", { value: 0 }]);
});

test("chat takes 200 characters of any script, and no more or none", async (t) => {
  const { admin, enter } = await openArena(t);
  const [ann, bob] = [await enter("ann", { x: 0, y: 0 }), await enter("bob", { x: 99, y: 99 })];
  await ann.client.call("say", { text: "🐉".repeat(200) });
  assert.equal((await until(() => bob.events[0])).payload.text, "🐉".repeat(200));
  for (const text of [" \t", "x".repeat(201)]) {
    await assert.rejects(bob.client.call("say", { text }), { code: "rejected" });
  }
  await assert.rejects(admin.call("say", { text: "hello" }), { code: "rejected" });
});

test("a player who stays away leaves nothing behind", async (t) => {
  const { admin, enter } = await openArena(t);
  const before = await admin.count({});
  (await enter("ann", { x: 0, y: 0 })).client.close();
  await until(async () => (await admin.clients()).length === 1);
  await admin.step(31 * TICKS_A_SECOND);
  assert.equal(await admin.count({}), before);
});
