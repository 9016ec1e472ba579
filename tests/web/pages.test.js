// The arena and a new game, played in Chromium. SCREENSHOTS=folder keeps pictures of them.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { drawnAt, launchChromium, openProfile } from "./support/browser.js";
import { ARENA, makeSecret, scratch, startDaemon, worldctl } from "./support/daemon.js";
import { until } from "./support/waiting.js";

let browser;
before(async () => (browser = await launchChromium()));
after(() => browser.close());

async function screenshot(page, name) {
  const folder = process.env.SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`) });
}

/** An arena without bots, so that only the players move anything. */
async function openArena(t, { guests = false } = {}) {
  const secret = makeSecret(t);
  const daemon = await startDaemon(t, ARENA, ...(guests ? [...secret.flags, "--guests"] : []));
  const mint = ["token", "--secret-file", secret.file, "--sub", "root", "--role", "admin"];
  const admin = await daemon.connect(guests ? { token: worldctl(...mint).trim() } : {});
  await admin.destroy({ all: ["Bot"] });
  const open = await openProfile(t, browser);

  async function enter(name, Position) {
    const page = await open(`http://${daemon.url}/`);
    await until(() => page.inputValue("#name"));
    await page.fill("#name", name);
    await page.keyboard.press("Enter");
    const [avatar] = await until(
      async () => (await admin.query({ where: [["Player.name", "=", name]] })).rows[0],
    );
    await admin.set(avatar, { Position });
    return { page, name, avatar };
  }
  return { daemon, admin, enter };
}

/**
 * Holds the key until the watcher's canvas shows the walker 30 pixels further that way.
 * Walks go towards a near edge, so that nobody can run out of sight.
 */
async function seeWalk(watcher, walker, key, axis, sign) {
  const offset = async () => {
    const at = await until(() => drawnAt(watcher.page, walker.name));
    return at[axis] * sign;
  };
  const start = await offset();
  await walker.page.keyboard.down(key);
  await until(async () => (await offset()) > start + 30);
  await walker.page.keyboard.up(key);
}

async function say({ page }, text) {
  await page.keyboard.press("Enter");
  await page.keyboard.insertText(text);
  await page.keyboard.press("Enter");
}

for (const guests of [false, true]) {
  const who = guests ? "guests" : "players";

  test(`two ${who} see each other, chat, and carry on after a crash`, async (t) => {
    const { daemon, admin, enter } = await openArena(t, { guests });
    const ann = await enter("Ann", { x: 6, y: 6 });
    const bob = await enter("<b>Bob</b>", { x: 8, y: 8 });
    // Each is in place once the other draws them two units away, which is 30 pixels.
    await until(async () => Math.round((await drawnAt(ann.page, bob.name))?.x) === 30);
    await until(async () => Math.round((await drawnAt(bob.page, ann.name))?.x) === -30);
    await seeWalk(ann, bob, "ArrowLeft", "x", -1);
    await seeWalk(bob, ann, "w", "y", -1);

    const attack = "<script>alert(1)</script><img src=x onerror=alert(2)>";
    await say(bob, attack);
    assert.equal(await ann.page.textContent("#messages li"), bob.name + attack);
    await ann.page.locator("#standings").getByText(bob.name).waitFor();
    assert.equal(await ann.page.locator("#messages :is(script, img, b), #standings b").count(), 0);

    await admin.set(ann.avatar, { Position: { x: 4, y: 4 } });
    await admin.set(bob.avatar, { Position: { x: 6, y: 6 } });
    const players = async () =>
      (await admin.query({ all: ["Player"] }, { select: ["@owner"] })).rows;
    const before = await players();
    await daemon.kill();
    for (const { page } of [ann, bob]) await page.getByText("Reconnecting").waitFor();
    await screenshot(ann.page, "reconnecting");
    await daemon.start();
    for (const { page } of [ann, bob]) await page.waitForSelector("#status", { state: "hidden" });
    await seeWalk(bob, ann, "a", "x", -1);
    await bob.page.reload();
    await until(() => drawnAt(bob.page, bob.name));
    await seeWalk(ann, bob, "ArrowUp", "y", -1);

    assert.deepEqual(await players(), before);
    assert.equal(before.length, 2);
    for (const [, values] of before)
      assert.match(values["@owner"], guests ? /^guest-/ : /^player-/);
  });
}

test("a player wins a fight, opens a chest, and spends it all in the shop", async (t) => {
  const { admin, enter } = await openArena(t);
  const [[, chest]] = (await admin.query({ all: ["Chest"] })).rows;
  const { page, avatar } = await enter("Ann", chest.Position);
  const gold = (amount) => page.locator("#gold", { hasText: new RegExp(`^${amount} `) }).waitFor();

  const victim = await admin.create({ Position: chest.Position }, { prefab: "Hero" });
  await admin.set(victim, { Health: { value: 30, max: 30 } });
  await page.keyboard.down("Space");
  await until(async () => (await admin.get(avatar)).Score.kills > 0);
  await admin.destroy(victim);
  await page.keyboard.up("Space");
  await gold(10);
  await page.locator("#standings .mine td:nth-child(2)", { hasText: "1" }).waitFor();
  await page.keyboard.press("e");
  await gold(25);

  await admin.set(avatar, { Position: { x: 50, y: 53 } });
  await until(() => drawnAt(page, "E: shop"));
  await page.keyboard.press("e");
  await page.getByRole("button", { name: "Bow", disabled: true }).waitFor();
  await screenshot(page, "shop");
  await page.getByRole("button", { name: "Mace" }).click();
  await gold(5);
  assert.match(await page.textContent("#gear"), /^Mace/);
  await page.keyboard.press("1");
  await page.getByText("That costs 15 gold").waitFor();

  await admin.kick((await admin.get(avatar))["@owner"], "closing time");
  await page.getByText("Disconnected: closing time").waitFor();
});

test("without guests, the page says why it cannot join", async (t) => {
  const daemon = await startDaemon(t, ARENA, ...makeSecret(t).flags);
  const page = await (await openProfile(t, browser))(`http://${daemon.url}/`);
  await page.getByText(/Cannot join: .*token/).waitFor();
});

test("a new game's page is played by two", async (t) => {
  const game = join(scratch(t), "mygame");
  worldctl("new", game);
  const daemon = await startDaemon(t, game);
  await (await daemon.connect()).destroy({ all: ["Coin"] });
  const open = await openProfile(t, browser);
  const [walker, watcher] = [
    await open(`http://${daemon.url}/`),
    await open(`http://${daemon.url}/`),
  ];
  await walker.getByText("arrow keys").waitFor();
  const label = `${await walker.evaluate(() => sessionStorage.identity)}: 0`;
  assert.equal((await until(() => drawnAt(watcher, label))).x, 0);
  await walker.keyboard.down("ArrowRight");
  await until(async () => (await drawnAt(watcher, label)).x > 100);
  await screenshot(watcher, "new-game");
});
