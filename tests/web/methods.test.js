import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { WorlddError, connect } from "worldd";

import { PLAYGROUND, PROJECT, startDaemon } from "./support/daemon.js";
import { until } from "./support/waiting.js";

test("there is a function for every method of the protocol", async (t) => {
  const client = await (await startDaemon(t)).connect();
  const { methods } = JSON.parse(readFileSync(join(PROJECT, "protocol/api.json"), "utf8"));
  const names = Object.keys(methods).filter((name) => methods[name].in.includes("wire"));
  assert(names.includes("create"));
  assert.deepEqual(
    names.filter((name) => typeof client[name] !== "function"),
    ["join"],
  );
});

test("schema, entities, families and batches", async (t) => {
  const client = await (await startDaemon(t)).connect();
  await client.define_type("Pair", { a: "u8", b: "u8" });
  const id = await client.register("Twins", "Pair", { default: { b: 2 } });
  assert.equal((await client.schema()).components.find((c) => c.id === id).name, "Twins");

  const parent = await client.create({ Twins: { a: 1, b: undefined } });
  const [first, second] = await client.create(["Beacon"], { count: 2 });
  assert.equal(await client.add([first, second], { Name: "n" }), 2);
  assert.equal(await client.set({ all: ["Beacon"] }, { Health: { value: 3 } }), 2);
  assert.equal(await client.remove(first, ["Name"]), 1);
  assert.deepEqual(await client.get(parent), { Twins: { a: 1, b: 2 } });
  assert.equal(await client.has(first, ["Name"]), false);
  await client.expect(second, { Name: "n" });

  const page = await client.query({ all: ["Beacon"] }, { select: ["Health"], limit: 1 });
  const rest = await client.query({ all: ["Beacon"] }, { select: [], after: page.next });
  assert.deepEqual(page.rows, [[first, { Health: { value: 3 } }]]);
  assert.deepEqual(rest.rows, [[second, {}]]);

  await client.attach(first, parent, "left");
  await client.attach(second, parent);
  await client.detach(second);
  assert.deepEqual(await client.family(parent), { parent: null, children: [[first, "left"]] });
  assert.equal((await client.visit("reset", ["Twins"], { target: parent }))[0].count, 1);
  assert.equal(await client.interact(second, parent), 0);
  await client.send(second, "Wake", undefined, { seconds: 1000, timer: "alarm" });
  assert.equal(await client.cancel(second, "alarm"), true);
  assert.deepEqual(await client.batch([["count", [{}]]]), [3]);
  assert.equal(await client.destroy(parent), 2);
  await client.unregister("Twins");
  assert.equal(await client.count({}), 1);
});

test("running a world", async (t) => {
  const daemon = await startDaemon(t);
  const client = await daemon.connect();
  const tick = await client.pause();
  assert.equal(await client.step(3), tick + 3);
  assert.equal((await client.ping()).paused, true);
  assert.equal(await client.snapshot("before"), tick + 3);
  await client.drop_label("before");
  assert.match(await client.hash(), /^[0-9a-f]+$/);
  assert.deepEqual(await client.reload({ dry_run: true }), { changes: [] });
  assert.equal((await client.stats()).limits.batch_ops, 10_000);
  assert.equal((await client.clients())[0].role, "admin");
  assert(Array.isArray(await client.systems()));
  assert(Array.isArray(await client.logs({ limit: 1 })));
  assert.deepEqual(await client.failures({ limit: 1 }), []);
  assert.equal(await client.retry_failures("all"), 0);
  await assert.rejects(client.drop_failures([1]), { code: "not_found" });
  await assert.rejects(client.enable_system("absent", false), { code: "not_found" });
  assert.equal(await client.kick("nobody"), 0);
  await client.resume();
  assert.equal((await client.ping()).paused, false);
});

test("errors have their code, data and index", async (t) => {
  const daemon = await startDaemon(t);
  const errors = [];
  const client = await daemon.connect({ onError: (error) => errors.push(error) });
  const target = await client.create({});
  await assert.rejects(client.get(2 ** 40), WorlddError);
  await assert.rejects(client.get(2 ** 40), { code: "no_such_entity", entity: 2 ** 40 });
  await assert.rejects(client.call("fly"), { kind: "command", subject: "fly" });
  await assert.rejects(client.call("hit", { target }), { code: "rejected", data: { target } });
  const ops = [
    ["count", [{}]],
    ["expect", [target, ["Beacon"]]],
  ];
  await assert.rejects(client.batch(ops), { code: "precondition_failed", index: 1 });
  await assert.rejects(client.subscribe({}, { rte: 1 }), { code: "bad_request", message: /rte/ });
  await assert.rejects(daemon.connect({ identity: "x", args: "rude" }), { data: { strikes: 1 } });

  assert.equal(client.notify("set", target, { Absent: 1 }), true);
  const [error] = await until(() => errors.length > 0 && errors);
  assert.deepEqual([error.method, error.code], ["set", "no_such_component"]);
});

test("what cannot be sent is refused, and nothing else suffers", async (t) => {
  const client = await (await startDaemon(t)).connect();
  const loop = {};
  loop.again = loop;
  for (const extra of [2n ** 64n, -(2n ** 63n) - 1n, new Date(), new Map(), loop, () => 1]) {
    await assert.rejects(client.create({ Kit: { extra } }), { code: "bad_value" });
  }
  assert.equal(await client.count({}), 0);
});

test("events come in order, from before the reply to join", async (t) => {
  const daemon = await startDaemon(t);
  const target = await (await daemon.connect()).create({ Health: { value: 3 } });
  const events = [];
  const onEvent = ({ name, payload }) => events.push(`${name} ${payload}`);
  const alice = await daemon.connect({ identity: "alice", onEvent });
  await Promise.all([1, 2, 3].map(() => alice.call("hit", { target })));
  await until(() => events.length >= 4);
  assert.deepEqual(events, ["welcome alice", "hit 2", "hit 1", "hit 0"]);
});

test("an address may be written in the usual ways", async (t) => {
  const daemon = await startDaemon(t, PLAYGROUND);
  const { url: host } = daemon;
  for (const url of [` ${host}\n`, `http://${host}/`, `WS://${host}/ws`, new URL(`ws://${host}`)]) {
    assert.equal((await daemon.connect({ url })).joined.world, "main");
  }
  for (const url of ["", `ftp://${host}`, "two words"]) {
    await assert.rejects(connect({ url }), { code: "bad_request", message: /HOST:PORT/ });
  }
  await assert.rejects(daemon.connect({ world: "absent" }), { code: "not_found" });
});

test("an export can be imported, and copies follow", async (t) => {
  const client = await (await startDaemon(t)).connect();
  const values = { Purse: { coins: 2n ** 64n - 1n, debt: -1 } };
  const entity = await client.create(values);
  const copy = await client.subscribe({});
  const { records, next } = await client.export();
  assert.equal(next, null);
  await client.destroy(entity);
  await client.import(records.slice(0, 2), { more: true });
  await client.import(records.slice(2), { after: 2 });
  assert.deepEqual(await until(() => copy.entities.get(entity)), values);
});

test("worlds, history and backup", async (t) => {
  const daemon = await startDaemon(t);
  const client = await daemon.connect();
  const entity = await client.create({ Name: "kept" });
  const copy = await client.subscribe({});
  await client.snapshot("then");
  await client.destroy(entity);
  assert((await client.history()).some(({ label }) => label === "then"));

  assert.equal(await client.fork("past", { label: "then" }), null);
  assert.equal(await client.create_world("match", { temporary: true }), null);
  const names = (await client.worlds()).map(({ name }) => name);
  assert.deepEqual(names.sort(), ["main", "match", "past"]);
  const visitor = await daemon.connect({ world: "past" });
  assert.deepEqual(await visitor.get(entity), { Name: "kept" });
  await client.drop_world("past");
  await until(() => visitor.state === "closed");
  assert("next" in (await client.backup()));

  assert.equal(await client.restore({ label: "then" }), null);
  assert.deepEqual(await until(() => copy.entities.get(entity)), { Name: "kept" });
});
