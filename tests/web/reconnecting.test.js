import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";

import { newKey } from "worldd";
import { WebSocketServer } from "ws";

import { PLAYGROUND, makeSecret, startDaemon, worldctl } from "./support/daemon.js";
import { startProxy } from "./support/proxy.js";
import { defer, until } from "./support/waiting.js";

/** Alice, behind a proxy, and a target with a health of 10. */
async function setUp(t, options = {}) {
  const daemon = await startDaemon(t);
  const [admin, proxy] = [await daemon.connect(), await startProxy(t, daemon)];
  const target = await admin.create({ Health: { value: 10 } });
  const states = [];
  const onState = (state, cause) => states.push([state, cause?.code]);
  const alice = await daemon.connect({ url: proxy.url, identity: "alice", onState, ...options });
  const health = async () => (await admin.get(target)).Health.value;
  return { daemon, admin, proxy, alice, target, health, states };
}

function memoryStorage() {
  const items = new Map();
  return { getItem: (key) => items.get(key) ?? null, setItem: (...item) => items.set(...item) };
}

test("when replies are lost, reads and keyed calls go again, and nothing acts twice", async (t) => {
  const { proxy, alice, target, health, states } = await setUp(t);
  proxy.down.hold();
  const keyed = alice.call("hit", { target }, { key: newKey() });
  const unkeyed = assert.rejects(alice.call("hit", { target }), { code: "connection_lost" });
  const read = alice.get(target);
  await until(async () => (await health()) === 8);
  proxy.cut();
  await unkeyed;
  assert.deepEqual([await keyed, await read, await health()], [9, { Health: { value: 8 } }, 8]);
  assert.deepEqual(states, [
    ["reconnecting", "connection_lost"],
    ["ready", undefined],
  ]);
});

test("a keyed call acts once across a crash, whether or not it had arrived", async (t) => {
  const { daemon, admin, proxy, alice, target, health } = await setUp(t);
  proxy.down.hold();
  const arrived = alice.call("hit", { target }, { key: newKey() });
  await until(async () => (await health()) === 9);
  await admin.create({}); // answered once the hit is on disk too
  proxy.up.hold();
  const lost = alice.call("hit", { target }, { key: newKey() });
  await daemon.kill();
  proxy.cut();
  await daemon.start();
  assert.deepEqual([await arrived, await lost, await health()], [9, 8, 8]);
});

test("a key that may have expired is not sent again", async (t) => {
  const { proxy, alice, target, health } = await setUp(t);
  proxy.down.hold();
  const call = alice.call("hit", { target }, { key: newKey(), key_seconds: 100 });
  await until(async () => (await health()) === 9);
  const later = Date.now() + 51_000;
  t.mock.method(Date, "now", () => later);
  proxy.cut();
  await assert.rejects(call, { code: "connection_lost" });
});

test("requests wait for a connection, in order and as they were made", async (t) => {
  const { proxy, alice, target, health, states } = await setUp(t);
  proxy.refusing = true;
  proxy.cut();
  await until(() => states.length >= 3);
  assert.equal(alice.state, "reconnecting");
  assert.equal(alice.notify("call", "hit", { target }), false);
  const args = { target };
  const waiting = [alice.call("hit", args), alice.call("hit", args), alice.subscribe({})];
  args.target = null;
  proxy.refusing = false;
  const [first, second, copy] = await Promise.all(waiting);
  assert.deepEqual([first, second, copy.entities.size, await health()], [9, 8, 1, 8]);
});

test("an idle daemon is pinged, and a silent one given up on", async (t) => {
  const intervals = t.mock.method(globalThis, "setInterval");
  const { proxy, alice, states } = await setUp(t);
  const [check, everyMs] = intervals.mock.calls.at(-1).arguments;
  const wait = (ms) => Array.from({ length: ms / everyMs }, check);
  const { bytes } = proxy.down;
  wait(30_000);
  await until(() => proxy.down.bytes > bytes);
  await alice.ping();

  proxy.down.hold();
  wait(30_000);
  assert.deepEqual(states, []);
  wait(everyMs);
  assert.deepEqual(states, [["reconnecting", "connection_lost"]]);
});

test("a long step is not taken for silence, and what follows it is", async (t) => {
  const intervals = t.mock.method(globalThis, "setInterval");
  const { proxy, alice, states } = await setUp(t, { role: "admin" });
  const [check, everyMs] = intervals.mock.calls.at(-1).arguments;
  const wait = (ms) => Array.from({ length: ms / everyMs }, check);
  await alice.pause();
  proxy.down.hold();
  const stepped = alice.step(3);
  wait(300_000);
  assert.deepEqual(states, []);
  proxy.down.release();
  await stepped;

  proxy.down.hold();
  wait(40_000);
  assert.deepEqual(states, [["reconnecting", "connection_lost"]]);
});

test("requests do not wait for a connection for ever, nor without bound", async (t) => {
  const { proxy, alice, target, states } = await setUp(t);
  proxy.refusing = true;
  proxy.cut();
  await until(() => states.length > 0);
  const timers = t.mock.method(globalThis, "setTimeout");
  const large = { Kit: { blob: new Uint8Array(40 * 2 ** 20) } };
  const waiting = [alice.set(target, large), alice.subscribe({})];
  await assert.rejects(alice.set(target, large), { code: "overloaded" });
  for (const { arguments: timer } of timers.mock.calls) if (timer[1] === 30_000) timer[0]();
  await Promise.all(waiting.map((each) => assert.rejects(each, { code: "unreachable" })));
});

test("a time may be endless, but not zero", async (t) => {
  const intervals = t.mock.method(globalThis, "setInterval");
  const { daemon } = await setUp(t, { timeoutMs: Infinity });
  assert(intervals.mock.calls.at(-1).arguments[1] < 2 ** 31);
  for (const options of [{ timeoutMs: 0 }, { longestBackoffMs: NaN }]) {
    await assert.rejects(daemon.connect(options), { code: "bad_request", message: /above zero/ });
  }
});

test("the wait between tries doubles, up to its limit", async (t) => {
  const { proxy, states } = await setUp(t, { longestBackoffMs: 400 });
  t.mock.method(Math, "random", () => 0);
  const timers = t.mock.method(globalThis, "setTimeout");
  proxy.refusing = true;
  proxy.cut();
  await until(() => states.length >= 4);
  const waits = timers.mock.calls.map((call) => call.arguments[1]).filter((ms) => ms < 1000);
  assert.deepEqual(waits.slice(0, 4), [100, 200, 400, 400]);
});

test("a kick, a close, and a loss without reconnect are final", async (t) => {
  const { daemon, admin, alice, states } = await setUp(t);
  await admin.kick("alice", "enough");
  await until(() => alice.state === "closed");
  assert.deepEqual(states, [["closed", "kicked"]]);
  await assert.rejects(alice.ping(), { code: "kicked", message: /enough/ });

  const [write, read] = [admin.create({}), admin.ping()];
  admin.close();
  await assert.rejects(write, { code: "connection_lost" });
  await assert.rejects(read, { code: "closed" });

  const tool = await daemon.connect({ reconnect: false });
  await daemon.stop();
  await until(() => tool.state === "closed");
  await assert.rejects(tool.subscribe({}), { code: "shutdown" });
});

test("connect fails at once if nothing answers, or not in the protocol", async (t) => {
  const { daemon, proxy } = await setUp(t);
  proxy.refusing = true;
  await assert.rejects(daemon.connect({ url: proxy.url }), { code: "unreachable" });

  const other = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  defer(t, () => other.close());
  other.on("connection", (socket) => socket.send("hello"));
  await once(other, "listening");
  const url = `127.0.0.1:${other.address().port}`;
  await assert.rejects(daemon.connect({ url }), { code: "bad_response" });
});

test("a guest stays the same guest, until the token stops working", async (t) => {
  const daemon = await startDaemon(t, PLAYGROUND, ...makeSecret(t).flags, "--guests");
  const storage = memoryStorage();
  const guest = await daemon.connect({ storage });
  const { identity, epoch } = guest.joined;
  assert.match(identity, /^guest-/);
  assert.equal((await daemon.connect({ storage })).joined.identity, identity);
  assert.notEqual((await daemon.connect()).joined.identity, identity);

  await daemon.kill();
  await daemon.start();
  await until(() => guest.joined.epoch !== epoch);
  assert.equal(guest.joined.identity, identity);

  await daemon.kill();
  daemon.flags = [...makeSecret(t, "6").flags, "--guests"];
  await daemon.start();
  await until(() => guest.joined.identity !== identity);
  assert.equal(guest.state, "ready");
});

test("a token's function is asked at each join, and a key stays with its identity", async (t) => {
  const secret = makeSecret(t);
  const daemon = await startDaemon(t, PLAYGROUND, ...secret.flags, "--guests");
  const proxy = await startProxy(t, daemon);
  const mint = (name) =>
    worldctl("token", "--secret-file", secret.file, "--sub", name, "--role", "admin").trim();
  const tokens = [mint("first"), mint("second"), "forged"];
  const client = await daemon.connect({ url: proxy.url, token: async () => tokens.shift() });

  proxy.down.hold();
  const batch = client.batch([["create", [{}]]], { key: newKey() });
  proxy.cut();
  await assert.rejects(batch, { code: "connection_lost" });
  assert.equal(client.joined.identity, "second");

  proxy.cut();
  await until(() => client.state === "closed");
  await assert.rejects(client.ping(), { code: "unauthenticated" });
});
