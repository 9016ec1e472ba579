import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { connect } from "worldd";

import { launchChromium, openProfile } from "./support/browser.js";
import { PLAYGROUND, makeCertificate, makeSecret, startDaemon } from "./support/daemon.js";
import { startReframer } from "./support/reframer.js";

let browser;
before(async () => (browser = await launchChromium()));
after(() => browser.close());

/** Runs in Node and in the page alike. Its requests go out together, so as to be coalesced. */
async function converse({ options, nameBytes }, sdk) {
  const client = await (sdk ?? (await import("/worldd.js"))).connect(options);
  const copy = await client.subscribe({});
  const values = { Name: "é".repeat(nameBytes / 2), Purse: { coins: 2n ** 64n - 1n } };
  const [entity] = await Promise.all([1, 2, 3].map(() => client.create(values)));
  const { Name, Purse } = copy.entities.get(entity);
  await client.destroy({});
  client.close();
  return [Name === values.Name, `${Purse.coins}`, copy.entities.size];
}

const CONVERSED = [true, "18446744073709551615", 0];

for (const secure of [false, true]) {
  for (const peer of ["the ws package", "Chromium"]) {
    test(`${peer} speaks in any frames${secure ? ", over TLS" : ""}`, async (t) => {
      const certificate = secure ? makeCertificate(t) : undefined;
      const daemon = await startDaemon(t, PLAYGROUND, ...(certificate?.flags ?? []));
      const reframer = await startReframer(t, daemon, certificate);
      const url = `${secure ? "https" : "http"}://${daemon.url}/`;
      const page = peer === "Chromium" && (await (await openProfile(t, browser))(url));
      const run = (options, nameBytes) =>
        page
          ? page.evaluate(converse, { options, nameBytes })
          : converse(
              { options: { url, ca: certificate?.cert, ...options }, nameBytes },
              { connect },
            );

      // Chromium itself cuts a message of this size into fragments.
      assert.deepEqual(await run({}, 600_000), CONVERSED);
      assert.deepEqual(await run({ url: reframer.url }, 100), CONVERSED);
      for (const { coalesced, fragmented } of [reframer.up, reframer.down]) {
        assert(coalesced > 0 && fragmented > 0);
      }
    });
  }
}

test("a certificate that is not trusted is refused", async (t) => {
  const daemon = await startDaemon(t, PLAYGROUND, ...makeCertificate(t).flags);
  await assert.rejects(connect({ url: `wss://${daemon.url}` }), {
    code: "unreachable",
    message: /certificate/,
  });
});

test("a browser keeps its guest in localStorage, unless told not to", async (t) => {
  const daemon = await startDaemon(t, PLAYGROUND, ...makeSecret(t).flags, "--guests");
  const open = await openProfile(t, browser);
  const visit = async (options) =>
    (await open(`http://${daemon.url}/`)).evaluate(
      async (options) => (await (await import("/worldd.js")).connect(options)).joined.identity,
      options,
    );
  const guest = await visit({});
  assert.notEqual(await visit({ storage: null }), guest);
  assert.equal(await visit({}), guest);
});

test("the browser's build, where there is no WebSocket, names the npm package", async (t) => {
  const daemon = await startDaemon(t);
  const source = await (await fetch(`http://${daemon.url}/worldd.js`)).text();
  const sdk = await import(`data:text/javascript,${encodeURIComponent(source)}`);
  const builtIn = Object.getOwnPropertyDescriptor(globalThis, "WebSocket");
  delete globalThis.WebSocket;
  t.after(() => builtIn && Object.defineProperty(globalThis, "WebSocket", builtIn));
  await assert.rejects(sdk.connect({ url: daemon.url }), {
    code: "unreachable",
    message: /npm package "worldd"/,
  });
});
