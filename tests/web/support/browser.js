import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { chromium } from "playwright-core";

import { PATIENCE_MS, defer } from "./waiting.js";

export function launchChromium() {
  const executablePath =
    process.env.CHROMIUM ??
    process.env.PATH.split(delimiter)
      .map((folder) => join(folder, "chromium"))
      .find(existsSync);
  assert(executablePath, "install chromium, or name it in CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Notes where on its canvas the page last wrote each text, in CSS pixels from the middle. */
function watchCanvasText() {
  const { fillText } = CanvasRenderingContext2D.prototype;
  window.drawn = new Map();
  CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
    const at = this.getTransform().transformPoint({ x, y });
    window.drawn.set(text, { x: at.x - this.canvas.width / 2, y: at.y - this.canvas.height / 2 });
    fillText.call(this, text, x, y);
  };
}

/**
 * One user's browser, whose windows share cookies and localStorage. The test fails if a page
 * throws, opens a dialog, or asks another host for anything.
 */
export async function openProfile(t, browser, viewport = { width: 960, height: 600 }) {
  const context = await browser.newContext({ viewport, ignoreHTTPSErrors: true });
  const faults = [];
  context.setDefaultTimeout(PATIENCE_MS);
  context.on("weberror", (error) => faults.push(error.error()));
  context.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  context.on("request", (request) => {
    if (new URL(request.url()).hostname !== "127.0.0.1") faults.push(request.url());
  });
  await context.addInitScript(watchCanvasText);
  defer(t, async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  return async (url) => {
    const page = await context.newPage();
    await page.goto(url);
    return page;
  };
}

/** Where the next frame draws that text, if it does. */
export function drawnAt(page, text) {
  return page.evaluate(async (text) => {
    window.drawn.clear();
    await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
    return window.drawn.get(text);
  }, text);
}
