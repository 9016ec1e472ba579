// The package as its users get it: packed, with generated types, running the manual's examples.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import { launchChromium, openProfile } from "./support/browser.js";
import {
  ARENA,
  PLAYGROUND,
  PROJECT,
  scratch,
  startDaemon,
  worldctl,
  writeGame,
} from "./support/daemon.js";
import { PATIENCE_MS, defer, until } from "./support/waiting.js";

const MANUAL = readFileSync(join(PROJECT, "docs/typescript-sdk.md"), "utf8");

function codeBlocks(language) {
  const block = new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\`$`, "gms");
  return [...MANUAL.matchAll(block)].map((match) => match[1]);
}

async function run(cwd, command, ...words) {
  const options = { cwd, timeout: 3 * PATIENCE_MS };
  const { stdout } = await promisify(execFile)(command, words, options).catch((error) =>
    assert.fail(`${error.message}${error.stdout}`),
  );
  return stdout;
}

/** A Node project that has installed the packed SDK, and has no types of the DOM. */
async function makeProject(t) {
  const folder = scratch(t);
  const modules = join(folder, "node_modules");
  mkdirSync(join(modules, "worldd"), { recursive: true });
  // Its scripts would rebuild the SDK under the other tests' feet.
  const pack = ["pack", "-w", "worldd", "--ignore-scripts", "--pack-destination", folder];
  const tarball = (await run(PROJECT, "npm", ...pack)).trim();
  assert(MANUAL.includes(tarball));
  await run(folder, "tar", "xzf", tarball, "--strip-components=1", "-C", "node_modules/worldd");
  for (const name of ["ws", "@msgpack", "@types"]) {
    symlinkSync(join(PROJECT, "node_modules", name), join(modules, name));
  }
  const compilerOptions = { strict: true, module: "NodeNext", lib: ["ES2022"], types: ["node"] };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions }));
  writeFileSync(join(folder, "package.json"), JSON.stringify({ type: "module" }));
  return folder;
}

async function generateTypes(t, game, file) {
  const daemon = await startDaemon(t, game, "--paused");
  writeFileSync(file, worldctl("--server", daemon.url, "codegen", "--lang", "ts"));
}

test("the packed SDK with generated types", async (t) => {
  const folder = await makeProject(t);
  const game = writeGame(t, codeBlocks("lua")[0]);
  const examples = codeBlocks("ts");
  examples.forEach((code, i) => writeFileSync(join(folder, `example${i}.ts`), code));
  await generateTypes(t, game, join(folder, "game.ts"));
  await generateTypes(t, PLAYGROUND, join(folder, "playground.ts"));
  await generateTypes(t, ARENA, join(folder, "arena.ts"));
  copyFileSync(join(ARENA, "game.d.ts"), join(folder, "arena_kept.d.ts"));
  copyFileSync(join(PROJECT, "tests/web/typed_use.ts"), join(folder, "typed_use.ts"));

  await t.test("takes what is right and refuses what is wrong", async () => {
    await run(folder, join(PROJECT, "node_modules/.bin/tsc"));
  });

  assert.equal(examples.length, 3);
  for (const [i, printed] of codeBlocks("text").entries()) {
    await t.test(`prints what the manual's example ${i + 1} says`, async (t) => {
      const daemon = await startDaemon(t, game);
      assert.equal(await run(folder, process.execPath, `example${i}.js`, daemon.url), printed);
    });
  }
});

test("the manual's page runs", async (t) => {
  const game = writeGame(t, codeBlocks("lua")[0]);
  mkdirSync(join(game, "public"));
  const html = `<!doctype html><script type="module">${codeBlocks("js")[0]}</script>`;
  writeFileSync(join(game, "public/index.html"), html);
  const daemon = await startDaemon(t, game);
  const browser = await launchChromium();
  defer(t, () => browser.close());
  const page = await (await openProfile(t, browser))(`http://${daemon.url}/`);
  assert.equal(await until(() => page.title()), "alice in main");
});
