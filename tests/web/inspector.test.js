// The inspector, used in Chromium.
import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { drawnAt, launchChromium, openProfile } from "./support/browser.js";
import { makeSecret, startDaemon, worldctl, writeGame } from "./support/daemon.js";
import { until } from "./support/waiting.js";

const MARKUP = "<img src=x onerror=alert(1)>";
const GAME = `
local wd = require("worldd")
wd.register("Position", { x = "f32", y = "f32" })
wd.register("Velocity", { x = "f32", y = "f32" })
wd.register("Name", "string")
wd.register("Health", { value = "u8", max = "u8" })
wd.register("Cursed", {})
wd.machine("Door", { start = "Shut", states = { Shut = function() end, Open = function() end } })
wd.on_message("Rename", function(world, entity, payload)
  assert(not world:has(entity, { "Cursed" }), "the cursed keep their names")
  world:set(entity, { Name = payload.text })
end)
wd.system("move", {
  query = wd.query():all("Position", "Velocity"),
  each = function(_, _, position, velocity) position.x = position.x + velocity.x end,
})
wd.system("curse", {
  after = { "move" },
  query = wd.query():all("Cursed", "Name"),
  each = function(world, entity) error(world:get(entity).Name) end,
})
`;

let browser;
before(async () => (browser = await launchChromium()));
after(() => browser.close());

async function visit(t, daemon) {
  const open = await openProfile(t, browser, { width: 1280, height: 720 });
  const page = await open(`http://${daemon.url}/inspect`);
  const shows = (selector, text) => page.locator(selector, { hasText: text }).first().waitFor();
  const press = (name) => page.getByRole("button", { name, exact: true }).last().click();
  const submit = async (selector, text) => {
    await page.fill(selector, text);
    await page.press(selector, "Enter");
  };
  const listed = () => page.locator("#rows td:first-child").allTextContents();
  // Reading fails while another world's page loads.
  const lists = (ids) => until(async () => `${await listed().catch(() => [])}` === `${ids}`);
  return { page, shows, press, submit, lists };
}

async function inspect(t, fill) {
  const daemon = await startDaemon(t, writeGame(t, GAME));
  const admin = await daemon.connect();
  await admin.pause();
  const made = await fill(admin);
  return { daemon, admin, made, ...(await visit(t, daemon)) };
}

test("the query box filters, and the table sorts and pages", async (t) => {
  const { page, made, shows, press, submit, lists } = await inspect(t, (admin) =>
    admin.batch(
      Array.from({ length: 60 }, (_, i) => [
        "create",
        [
          {
            Name: `no ${i}`,
            Health: { value: i },
            Position: { x: i },
            ...(i < 2 && { Cursed: true }),
          },
        ],
      ]),
    ),
  );
  await lists(made.slice(0, 50));
  await press("Next page");
  await lists(made.slice(50));
  await press("Health.value");
  await shows("th[aria-sort=ascending]", "Health.value");
  await press("Health.value");
  await lists([...made].reverse().slice(0, 50));

  for (const [text, indexes] of [
    ["Health.value < 4 !Cursed", [3, 2]],
    ['Name="no 7"', [7]],
    ["Cursed|Velocity", [1, 0]],
    ["near Position 1 at 20,0", [21, 20, 19]],
    [`near Position 1 of #${made[30]} Name!='no 30'`, [31, 29]],
    ['{"all": ["Cursed"]}', [1, 0]],
  ]) {
    await submit("#query", text);
    await lists(indexes.map((i) => made[i]));
  }
  await shows("#map-note", /^2 in view$/);
  for (const [text, complaint] of [
    ["Helth", "Helth"],
    ["Health.value<lots", '"lots" is not a number'],
    [MARKUP, MARKUP],
  ]) {
    await submit("#query", text);
    await shows("#query-error", complaint);
  }
  await page.reload();
  await lists(made.slice(0, 2));
});

test("values are edited exactly, and a bad one changes nothing", async (t) => {
  const door = { name: "Door", state: "Shut", vars: { key: 7 } };
  const odd = {
    big: 2n ** 64n - 2n,
    raw: Uint8Array.of(1),
    text: "a\nb",
    data: [],
    at: { x: 1, y: 2 },
  };
  const { page, admin, made, shows, press, submit, lists } = await inspect(t, async (admin) => {
    await admin.define_type("Pair", { x: "i8", y: "i8" });
    await admin.register("Odd", {
      big: "u64",
      raw: "bytes",
      text: "string",
      data: "any",
      at: "Pair",
    });
    return admin.create({ Health: { value: 17, max: 90 }, Odd: odd, "@machine": door });
  });
  await page.locator("#rows td", { hasText: /^17$/ }).dblclick();
  await submit(".editor", "300");
  await shows("#toast", "300");
  await submit(".editor", "25");
  await shows("#rows td", /^25$/);

  for (const [path, draft, typed] of [
    ["Odd.big", "18446744073709551614", "18446744073709551615"],
    ["Odd.raw", "0x01", "0x00ff"],
    ["Odd.text", '"a\\nb"', '"a\\nc"'],
    ["Odd.data", "[]", '{"id": 9007199254740993}'],
    ["Odd.at.x", "1", "-5"],
    ["@machine.state", "Shut", "Open"],
  ]) {
    await page.click(`[data-path="${path}"] button`);
    assert.equal(await page.inputValue(".editor"), draft);
    await submit(".editor", typed);
    await page.waitForSelector(".editor", { state: "detached" });
  }
  assert.deepEqual(await admin.get(made), {
    "@machine": { ...door, state: "Open" },
    Health: { value: 25, max: 90 },
    Odd: {
      big: 2n ** 64n - 1n,
      raw: Uint8Array.of(0, 255),
      text: "a\nc",
      data: { id: 2n ** 53n + 1n },
      at: { x: -5, y: 2 },
    },
  });

  await page.click('[data-path="Health.max"] button');
  await admin.remove(made, ["Health", "@machine"]);
  await submit(".editor", "1");
  await page.waitForSelector(".editor[aria-invalid]");
  await page.keyboard.press("Escape");
  await page.getByLabel("Add a component").selectOption("Cursed");
  await press("Remove Odd");
  await press("Remove");
  await until(async () => `${Object.keys(await admin.get(made))}` === "Cursed");
  await press("Destroy…");
  await press("Destroy");
  await shows("#entity", "is not alive");
  await press("New entity");
  await lists([made + 1]);
});

test("stepping moves the map, and markup stays text everywhere", async (t) => {
  const { page, daemon, admin, made, shows, press, submit } = await inspect(t, async (admin) => {
    const root = await admin.create({ Name: MARKUP, Position: { x: -50 }, Cursed: true });
    await admin.create({ Position: { x: 50 } });
    const values = { Position: { x: 0 }, Velocity: { x: 2 } };
    const child = await admin.create(values, { parent: root, name: MARKUP, owner: MARKUP });
    const grandchild = await admin.create({ Name: "heir" }, { parent: child });
    await admin.snapshot(MARKUP);
    return { root, child, grandchild };
  });
  await shows("#map-note", /^3 in view$/);
  await page.click("#map-canvas");
  await shows("#entity-title", `#${made.child}`);
  await shows("#family li li li", `#${made.grandchild} heir`);
  await shows("#family li li", `#${made.child} ${MARKUP}`);
  await shows('[data-path="@owner"]', MARKUP);
  await page.selectOption("#map-colour", "Name");
  await shows("#map-legend", MARKUP);
  await shows("#rows", MARKUP);

  const label = () => until(() => drawnAt(page, `#${made.child}`));
  const start = await label();
  await page.fill("#steps", "10");
  await press("Step");
  await shows('[data-path="Position.x"]', /^x20$/);
  await until(async () => (await label()).x > start.x + 30);
  await press(`#${made.root} ${MARKUP}`);
  await shows("#entity-title", MARKUP);

  await page.click("[data-tab=systems]");
  await shows("#graph .failing", /curse.*1 error/);
  assert.equal(await page.locator("#graph .edge").count(), 1);
  await shows("#system-rows", MARKUP);
  await shows("#log", MARKUP);
  await press("Disable curse");
  await shows("#graph .off", "curse");
  await press("Resume");
  await shows("#status", "running");
  assert.equal((await admin.ping()).paused, false);
  await shows("#plots section", /^Ticks a second[1-9]/);
  await press("History");
  await shows("#points", MARKUP);
  assert.equal(await page.locator('img[src="x"]').count(), 0);
  await press("Entities");
  await submit("#query", "#999999");
  await shows("#entity", "#999999 is not alive");

  const { headers } = await fetch(`http://${daemon.url}/inspect/`);
  assert.match(headers.get("content-security-policy"), /^default-src 'none'; script-src 'self';/);
  // The game's errors were meant, and the daemon's log is checked for any others.
  await daemon.stop();
  daemon.log = daemon.log.replaceAll(/world\.lua:\d+: <img/g, "");
});

test("a crowd is counted and sampled, until the view is close enough", async (t) => {
  const { page, admin, shows, submit } = await inspect(t, async (admin) => {
    await admin.register("Tile", { x: "u8", y: "u8" });
    await admin.create({ Tile: { x: 0, y: 0 } });
    await admin.create({ Tile: { x: 255, y: 255 } });
    await admin.create({ Tile: { x: 127, y: 127 } });
  });
  await page.selectOption("#map-component", "Tile");
  await shows("#map-note", /^3 in view$/);
  await admin.create({ Tile: { x: 9, y: 9 } }, { count: 100_000, parent: 1 });
  await shows("#map-note", /^100,003 in view · oldest 2,000 drawn · density [1-9]/);
  await shows("#table-note", "100,003 found");
  await submit("#query", "1");
  await shows("#family", "and 99,988 more");
  await page.hover("#map-canvas");
  await page.mouse.wheel(0, -800);
  await shows("#map-note", /^1 in view$/);
});

test("snapshot, restore and fork, and a restart in between", async (t) => {
  const { page, daemon, admin, made, shows, press, submit, lists } = await inspect(t, (admin) =>
    admin.create({ Name: "kept" }, { count: 2 }),
  );
  const pressBeside = (label, name) =>
    page.locator("#points tr", { hasText: label }).getByRole("button", { name }).click();
  await press("History");
  await press("Snapshot…");
  await submit("dialog input", "good day");
  await shows("#points", "good day");
  await admin.destroy(made[0]);

  await daemon.kill();
  await shows("#status", "reconnecting");
  await press("Resume");
  await shows("#toast", "nothing was changed");
  await daemon.start();
  await shows("#status", "paused");

  await pressBeside("good day", "Restore…");
  await press("Cancel");
  assert.equal(await admin.count({}), 1);
  await pressBeside("good day", "Restore…");
  await press("Restore");
  await shows("#points", "before-restore-");
  assert.equal(await admin.count({}), 2);

  await pressBeside("before-restore-", "Fork…");
  await submit("dialog input", "Not a name");
  await shows("dialog [role=alert]", "name");
  await Promise.all([page.waitForEvent("load"), submit("dialog input", "bad-day")]);
  await press("Entities");
  await lists([made[1]]);
  await page.selectOption("#worlds", "main");
  await lists(made);
  await page.selectOption("#worlds", "bad-day");
  await lists([made[1]]);
  await admin.drop_world("bad-day");
  await shows("#gate-reason", "bad-day");
  await press("Open");
  await lists(made);
});

test("with auth it asks for a token, and a viewer can only look", async (t) => {
  const secret = makeSecret(t);
  const daemon = await startDaemon(t, writeGame(t, GAME), ...secret.flags, "--guests");
  const token = (role) =>
    worldctl("token", "--secret-file", secret.file, "--sub", MARKUP, "--role", role).trim();
  const admin = await daemon.connect({ token: token("admin") });
  await admin.create({ Name: "Ada" });
  const { page, shows, press, submit } = await visit(t, daemon);
  await shows("#gate-reason", "needs a token");
  assert.equal((await admin.stats()).players, 0);
  await submit("#gate-token", "nonsense");
  await shows("#gate-reason.bad", "token");
  await submit("#gate-token", token("player"));
  await shows("#gate-reason", "a player's token");

  await submit("#gate-token", token("viewer"));
  await shows("#role", `${MARKUP} · viewer · read-only`);
  await page.locator("#rows td", { hasText: "Ada" }).dblclick();
  await shows('[data-path="Name"]', "Ada");
  assert.equal(await page.locator(".editor, .field button, .writes:visible").count(), 0);

  await press("Sign out");
  await shows("#gate-reason", "needs a token");
  await submit("#gate-token", token("admin"));
  await shows("#status", "running");
  await press("Pause");
  await shows("#status", "paused");
});

test("failures are shown as text, retried and dropped", async (t) => {
  const { daemon, admin, page, shows, press, made } = await inspect(t, async (admin) => {
    const entity = await admin.create({ Cursed: true });
    for (const text of [MARKUP, "second"]) await admin.send(entity, "Rename", { text });
    await admin.step();
    return entity;
  });
  await shows("#failure-count", "2");
  await page.click("[data-tab=failures]");
  await shows("#failure-rows", MARKUP);
  await press("Retry");
  await shows("#toast", "still cannot");
  await press("Drop…");
  await press("Drop");
  await shows("#failure-count", "1");
  await admin.remove(made, ["Cursed"]);
  await press("Retry all");
  await shows("#failure-rows", "has handled all");
  assert.deepEqual(await admin.get(made), { Name: MARKUP });
  await daemon.stop();
  daemon.log = daemon.log.replace(/.*the cursed keep their names.*/g, "");
});
