// The SDK and the pages in a cluster. SCREENSHOTS=folder keeps pictures of them.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { nodeUrl } from "../../clients/typescript/dist/url.js";
import { drawnAt, launchChromium, openProfile } from "./support/browser.js";
import { startCluster } from "./support/cluster.js";
import { ARENA, PLAYGROUND, makeCertificate, makeSecret, worldctl } from "./support/daemon.js";
import { defer, until } from "./support/waiting.js";

async function screenshot(page, name) {
  const folder = process.env.SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`) });
}

test("a token goes only to a bare address, and never with less TLS", () => {
  const from = "wss://a.example/behind/proxy?key=1";
  assert.equal(nodeUrl(from, "b.example:7461"), "wss://b.example:7461/ws");
  assert.equal(nodeUrl(from, "[::1]:7461"), "wss://[::1]:7461/ws");
  for (const bad of ["ws://b:1", "b", "b:1/x", "a:1@b:1", "b:99999", "", null, 5]) {
    assert.equal(nodeUrl(from, bad), undefined);
  }
});

test("a client takes several addresses, follows its world over TLS, and learns of others", async (t) => {
  const { cert, flags } = makeCertificate(t);
  const [a, b, c] = await startCluster(t, PLAYGROUND, ...flags, "--limit", "lease_seconds=60");
  await b.stop();
  const states = [];
  const onState = (state) => states.push(state);
  const client = await c.connect({ url: [b, c].map((n) => `wss://${n.url}`), ca: cert, onState });
  assert.equal(client.joined.nodes[0], a.url);
  const entity = await client.create({});

  await b.start();
  assert.equal(await client.move("main", c.url), c.url);
  await until(() => client.joined.nodes[0] === c.url);
  assert.deepEqual([states[0], states.at(-1)], ["reconnecting", "ready"]);

  // Both of the addresses that it was given go.
  await b.stop();
  await c.stop();
  assert.equal(await client.has(entity, []), true);
  assert.deepEqual(await client.nodes(), [
    { address: a.url, state: "up", worlds: 1, games: ["playground"] },
  ]);
});

test("a new client waits for a world whose node has just died", async (t) => {
  const [a, b] = await startCluster(t, PLAYGROUND, "--limit", "lease_seconds=4");
  await a.kill();
  assert.notEqual((await b.connect()).joined.nodes[0], a.url);
});

test("a browser player and the inspector carry on through a failover", async (t) => {
  const secret = makeSecret(t);
  const [first, second] = await startCluster(t, ARENA, ...secret.flags, "--guests");
  const mint = ["token", "--secret-file", secret.file, "--sub", "root", "--role", "admin"];
  const token = worldctl(...mint).trim();
  const admin = await second.connect({ token });
  await admin.destroy({ all: ["Bot"] });
  const browser = await launchChromium();
  defer(t, () => browser.close());
  const open = await openProfile(t, browser);

  // The node that served the player's page is the one that dies.
  const page = await open(`http://${first.url}/`);
  await until(() => page.inputValue("#name"));
  await page.fill("#name", "Ann");
  await page.keyboard.press("Enter");
  const players = async () =>
    (await admin.query({ where: [["Player.name", "=", "Ann"]] }, { select: ["@owner"] })).rows;
  const before = await until(async () => (await players()).length > 0 && players());
  const [[avatar]] = before;
  await admin.set(avatar, { Position: { x: 20, y: 20 } });
  const inspector = await open(`http://${second.url}/inspect/`);
  await inspector.fill("#gate-token", token);
  await inspector.keyboard.press("Enter");
  await inspector.locator("#status[data-state=running]").waitFor();

  await first.kill();
  await page.getByText("Reconnecting").waitFor();
  await inspector.locator("#status[data-state=reconnecting]").waitFor();
  await page.getByText("Reconnecting").waitFor({ state: "hidden" });
  await inspector.locator("#status[data-state=running]").waitFor();
  await screenshot(inspector, "failover-inspector");
  await inspector.close();

  assert.deepEqual(await players(), before);
  assert.notEqual(admin.joined.nodes[0], first.url);
  await until(() => drawnAt(page, "Ann"));
  await page.keyboard.down("ArrowLeft");
  await until(async () => (await admin.get(avatar, ["Position"])).Position.x < 19);
  await page.keyboard.up("ArrowLeft");
  await screenshot(page, "failover-player");
});
