import assert from "node:assert/strict";
import { test } from "node:test";

import { ExtData } from "@msgpack/msgpack";

import { startDaemon } from "./support/daemon.js";
import { startProxy } from "./support/proxy.js";
import { until } from "./support/waiting.js";

const KIT = { on: false, blob: new Uint8Array(), extra: null, friend: null, exact: 0, small: 0 };

/** A subscription, and what its callbacks were told. */
async function follow(client, query, options) {
  const told = [];
  const copy = await client.subscribe(query, {
    ...options,
    onEnter: (...args) => told.push(["enter", ...args]),
    onChange: (...args) => told.push(["change", ...args]),
    onLeave: (...args) => told.push(["leave", ...args]),
  });
  return { copy, news: () => told.splice(0) };
}

for (const format of ["packed", "plain"]) {
  test(`${format}: callbacks tell of each entry, change and exit`, async (t) => {
    const client = await (await startDaemon(t)).connect();
    const [a, b] = await client.create({ Name: "x", Beacon: true }, { count: 2 });
    const options = { format, select: ["Name", "Health"] };
    const { copy, news } = await follow(client, { all: ["Beacon"] }, options);
    const [named, hurt] = [{ Name: "x" }, { Health: { value: 1 } }];
    assert.deepEqual(news(), [
      ["enter", a, named],
      ["enter", b, named],
    ]);

    await client.batch([
      ["set", [a, hurt]],
      ["remove", [a, ["Name"]]],
    ]);
    assert.deepEqual(news(), [["change", a, hurt, named]]);
    await client.remove(a, ["Beacon"]);
    await client.destroy(b);
    assert.deepEqual(news(), [
      ["leave", a, hurt, "removed"],
      ["leave", b, named, "destroyed"],
    ]);

    const late = client.create(["Beacon"]);
    await Promise.all([late, client.unsubscribe(copy)]);
    assert.deepEqual([news(), copy.entities.size, copy.complete], [[], 0, false]);
    assert.equal((await client.clients())[0].subscriptions, 0);
  });

  test(`${format}: 64-bit integers are exact, and numbers where that is safe`, async (t) => {
    const client = await (await startDaemon(t)).connect();
    const copy = await client.subscribe({}, { format });
    const safe = Number.MAX_SAFE_INTEGER;
    for (const Purse of [
      { coins: 9007199254740993n, debt: -9007199254740993n },
      { coins: 2n ** 64n - 1n, debt: -(2n ** 63n) },
      { coins: 2n ** 53n, debt: 2n ** 63n - 1n },
      { coins: safe, debt: -safe },
      { coins: 2 ** 49, debt: -(2 ** 52) },
      { coins: 2 ** 32, debt: -(2 ** 31) - 1 },
    ]) {
      const values = { Purse, Kit: { ...KIT, extra: [Purse] } };
      const entity = await client.create(values);
      assert.deepEqual(await client.get(entity), values);
      assert.deepEqual(copy.entities.get(entity), values);
    }
  });

  test(`${format}: odd values arrive as they were written`, async (t) => {
    const client = await (await startDaemon(t)).connect();
    await client.register("Odd", JSON.parse('{"__proto__": "u8", "constructor": "bool"}'));
    const copy = await client.subscribe({}, { format });
    const extra = JSON.parse('{"__proto__": {"polluted": true}, "nine byte": 1}');
    extra.badTimestamp = new ExtData(-1, Uint8Array.of(1));
    const values = {
      Name: "\ufeffnul\0 é 🐉",
      Kit: { ...KIT, on: true, blob: Uint8Array.of(0, 255), extra, exact: 0.1, small: 0.5 },
      Odd: JSON.parse('{"__proto__": 7, "constructor": true}'),
    };
    const entity = await client.create(values);
    assert.deepEqual(copy.entities.get(entity), values);

    await client.set(entity, { Position: { x: 1, y: 0 } });
    await client.call("divide", { target: entity, by: 0 });
    assert.deepEqual(copy.entities.get(entity).Position, { x: Infinity, y: NaN });
    await client.set(entity, { Position: { x: 2 ** 80, y: -2 } });
    assert.deepEqual(copy.entities.get(entity).Position, { x: 2 ** 80, y: -2 });
  });

  test(`${format}: a large first set is whole when subscribe resolves`, async (t) => {
    const client = await (await startDaemon(t)).connect();
    await client.create({ Name: "x".repeat(200) }, { count: 30_000 });
    assert.equal((await client.subscribe({}, { format })).entities.size, 30_000);
  });

  test(`${format}: a migration or a reconnect tells only the differences`, async (t) => {
    const daemon = await startDaemon(t);
    const [admin, proxy] = [await daemon.connect(), await startProxy(t, daemon)];
    await admin.register("Mood", { joy: "u8" });
    const [, changed, doomed] = await admin.create({ Name: "x" }, { count: 3 });
    const moody = await admin.create({ Mood: { joy: 1 } });
    const client = await daemon.connect({ url: proxy.url });
    const { copy, news } = await follow(client, {}, { format });
    news();

    await client.register("Mood", { joy: "u8", fear: "u8" });
    await until(() => copy.entities.get(moody).Mood.fear === 0);
    assert.deepEqual(news(), [
      ["change", moody, { Mood: { joy: 1, fear: 0 } }, { Mood: { joy: 1 } }],
    ]);

    proxy.refusing = true;
    proxy.cut();
    await until(() => !copy.complete);
    await admin.set(changed, { Name: "y" });
    await admin.destroy(doomed);
    assert.equal(copy.entities.size, 4);
    proxy.refusing = false;
    await until(() => copy.complete);
    assert.deepEqual(news(), [
      ["leave", doomed, { Name: "x" }, "removed"],
      ["change", changed, { Name: "y" }, { Name: "x" }],
    ]);
  });

  test(`${format}: a new epoch drops the copy`, async (t) => {
    const daemon = await startDaemon(t);
    const client = await daemon.connect();
    const entity = await client.create({ Name: "x" });
    const { copy, news } = await follow(client, {}, { format });
    const { epoch } = client.joined;
    news();
    await daemon.kill();
    await daemon.start();
    await until(() => client.joined.epoch !== epoch && copy.complete);
    assert.deepEqual(news(), [
      ["leave", entity, { Name: "x" }, "reset"],
      ["enter", entity, { Name: "x" }],
    ]);
  });
}

test("deltas are packed unless told otherwise", async (t) => {
  const daemon = await startDaemon(t);
  await (await daemon.connect()).create(["Position"], { count: 1000 });
  const bytes = [];
  for (const format of [undefined, "plain"]) {
    const proxy = await startProxy(t, daemon);
    await (await daemon.connect({ url: proxy.url })).subscribe({}, { format });
    bytes.push(proxy.down.bytes);
  }
  assert(bytes[0] < bytes[1] / 2, `${bytes}`);
});

test("a subscription that cannot be renewed is reported", async (t) => {
  const daemon = await startDaemon(t);
  const [admin, proxy] = [await daemon.connect(), await startProxy(t, daemon)];
  await admin.register("Brief", {});
  const errors = [];
  const client = await daemon.connect({ url: proxy.url, onError: (e) => errors.push(e.code) });
  const [doomed, kept] = [await client.subscribe({ all: ["Brief"] }), await client.subscribe({})];
  proxy.refusing = true;
  proxy.cut();
  await until(() => !kept.complete);
  await admin.unregister("Brief");
  proxy.refusing = false;
  await until(() => kept.complete);
  assert.deepEqual([errors, doomed.complete], [["no_such_component"], false]);
});

test("a callback that throws is reported, and the copy goes on", async (t) => {
  const client = await (await startDaemon(t)).connect();
  const rethrown = t.mock.method(globalThis, "queueMicrotask", () => undefined);
  const copy = await client.subscribe({}, { onEnter: () => assert.fail("mine") });
  await client.create({}, { count: 2 });
  rethrown.mock.restore();
  assert.deepEqual([copy.entities.size, client.state], [2, "ready"]);
  assert.throws(rethrown.mock.calls.at(-1).arguments[0], { message: "mine" });
});
