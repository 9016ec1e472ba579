// Whatever happens, each copy equals `query` made as that client. TEST_SEED=n runs that one alone.
import assert from "node:assert/strict";
import { test } from "node:test";

import { PLAYGROUND, startDaemon } from "./support/daemon.js";
import { startProxy } from "./support/proxy.js";
import { until } from "./support/waiting.js";

const SEEDS = process.env.TEST_SEED ? [Number(process.env.TEST_SEED)] : [1, 2, 3, 4, 5];
const ROUNDS = 60;
const PLAYERS = ["ann", "bob", "cy"];
const GROUPS = ["red", "blue"];
const PRECISIONS = { Position: 0.01, Path: 0.25, Pose: 0.25 };

function dice(seed) {
  let state = seed * 7919;
  const roll = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const below = (n) => Math.floor(roll() * n);
  return { roll, below, pick: (items) => items[below(items.length)] };
}

function randomValues({ roll, below, pick }) {
  const float = () => roll() * 60 - 30;
  const point = () => ({ x: float(), y: float() });
  const text = () => pick(["", "a", "é🐉", "long ".repeat(40)]);
  return {
    Position: point(),
    Path: { points: Array.from({ length: below(3) }, point), box: [float(), float()] },
    Pose: { Z: below(256), at: point(), angles: [float(), 0, pick([1, 2 ** 60])], name: text() },
    Health: { value: below(10) },
    Name: text(),
    Purse: { coins: 2n ** 64n - BigInt(1 + below(9)), debt: -below(2 ** 40) },
    Plan: text(),
    Secret: text(),
    Kit: { blob: Uint8Array.of(below(256)), extra: pick([null, [1, { a: 2 }]]), exact: float() },
    Beacon: true,
    "@owner": pick(PLAYERS),
    "@group": pick(GROUPS),
  };
}

function assertClose(actual, expected, slack, path) {
  if (slack && typeof expected === "number") {
    assert(Math.abs(actual - expected) <= slack, `${path}: ${actual} is not ${expected}`);
  } else if (slack && typeof expected === "object") {
    assert.deepEqual(Object.keys(actual).sort(), Object.keys(expected).sort(), path);
    for (const key in expected) assertClose(actual[key], expected[key], slack, `${path}.${key}`);
  } else {
    assert.deepEqual(actual, expected, path);
  }
}

function assertSameRows(copy, rows, format) {
  const ids = (entries) => [...entries].map(([entity]) => entity).sort((a, b) => a - b);
  assert.deepEqual(ids(copy), ids(rows));
  for (const [entity, values] of rows) {
    assert.deepEqual(Object.keys(copy.get(entity)).sort(), Object.keys(values).sort());
    for (const [name, value] of Object.entries(values)) {
      const slack = format === "packed" && PRECISIONS[name] * 0.5001;
      assertClose(copy.get(entity)[name], value, slack, `${entity} ${name}`);
    }
  }
}

/** Beside the SDK's copy it keeps one from the callbacks alone. */
async function watch(client, query, select, format) {
  const [mirror, faults] = [new Map(), []];
  const expect = (entity, values) => mirror.get(entity) === values || faults.push(entity);
  const copy = await client.subscribe(query, {
    select,
    format,
    onEnter: (entity, values) => expect(entity, undefined) && mirror.set(entity, values),
    onChange: (entity, values, before) => expect(entity, before) && mirror.set(entity, values),
    onLeave: (entity, values) => expect(entity, values) && mirror.delete(entity),
  });
  return async function check() {
    await until(() => copy.complete);
    // A tick's delta comes before the reply to one's own write.
    await client.call("nothing");
    const { rows } = await client.query(query, { select });
    assertSameRows(copy.entities, rows, format);
    assert.deepEqual([mirror, faults], [copy.entities, []]);
    return rows.length;
  };
}

async function joinPlayer(t, daemon, identity, avatar) {
  const proxy = await startProxy(t, daemon);
  const client = await daemon.connect({ url: proxy.url, identity, ack: "applied" });
  const checks = [];
  for (const format of ["packed", "plain"]) {
    for (const [query, select] of [
      [{}],
      [{ near: { component: "Position", of: avatar, radius: 20 } }, ["Position", "Purse"]],
      [{ none: ["Beacon"], where: [["Health.value", ">", 3]] }, ["Health", "Plan", "Pose"]],
    ]) {
      checks.push(await watch(client, query, select, format));
    }
  }
  return { identity, avatar, proxy, client, checks };
}

/** Each entry does one random thing to the world or the network. */
function mischief(admin, players, entities, random) {
  const { below, pick, roll } = random;
  const some = (odds) => Object.entries(randomValues(random)).filter(() => roll() < odds);
  const one = (name) => () => admin.set([pick(entities)], { [name]: randomValues(random)[name] });
  const sight = ({ avatar }) =>
    pick([
      { near: { component: "Position", of: avatar, radius: 5 + below(30) } },
      [{ all: ["Beacon"] }, { where: [["Health.value", "<", 5]] }],
      [],
      {},
    ]);
  const create = async () => entities.push(await admin.create(Object.fromEntries(some(0.7))));
  return [
    create,
    create,
    ...["Position", "Position", "Position", "Pose", "@owner"].map(one),
    () => admin.set([pick(entities)], Object.fromEntries(some(0.3))),
    () => admin.remove([pick(entities)], Object.keys(Object.fromEntries(some(0.3)))),
    () => admin.destroy(entities.splice(players.length + below(entities.length), 1)),
    () => admin.set(pick(players).avatar, { Position: randomValues(random).Position }),
    (player) => admin.call("sight", { who: player.identity, value: sight(player) }),
    (player) => admin.call("groups", { who: player.identity, value: [pick(GROUPS)] }),
    ({ proxy }) => pick([() => proxy.down.hold(), () => proxy.down.release(), proxy.cut])(),
  ];
}

for (const seed of SEEDS) {
  test(`copies equal queries in history ${seed}`, async (t) => {
    const random = dice(seed);
    const daemon = await startDaemon(t, PLAYGROUND, "--paused");
    const admin = await daemon.connect({ ack: "applied" });
    const durable = await daemon.connect();
    const players = [];
    for (const owner of PLAYERS) {
      players.push(await joinPlayer(t, daemon, owner, await admin.create(["Position"], { owner })));
    }
    const entities = players.map(({ avatar }) => avatar);
    const actions = mischief(admin, players, entities, random);
    let rowsChecked = 0;
    for (let round = 1; round <= ROUNDS; round++) {
      for (let i = 0; i < 12; i++) await random.pick(actions)(random.pick(players));
      if (round % 25 === 0) {
        await durable.call("nothing");
        await daemon.kill();
        await daemon.start();
        await Promise.all([admin.ping(), durable.ping()]);
      }
      const { proxy, client, checks } = random.pick(players);
      proxy.down.release();
      await client.ping();
      for (const check of checks) rowsChecked += await check();
    }
    assert(rowsChecked > 1000, `only ${rowsChecked} rows were compared`);
  });
}
