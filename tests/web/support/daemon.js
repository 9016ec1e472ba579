// A real worldd process in a folder of its own.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { connect } from "worldd";

import { defer, until } from "./waiting.js";

export const PROJECT = fileURLToPath(new URL("../../..", import.meta.url));
export const ARENA = join(PROJECT, "examples/arena");
export const PLAYGROUND = join(PROJECT, "tests/web/playground");
const BUILD = resolve(PROJECT, process.env.WORLDD_BUILD ?? "build");

/** The user's own WORLDD_ settings must not reach the programs under test. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !name.startsWith("WORLDD_")),
);

export function scratch(t) {
  const folder = mkdtempSync(join(tmpdir(), "worldd-web-"));
  defer(t, () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function worldctl(...words) {
  return execFileSync(join(BUILD, "worldctl"), words, { env, encoding: "utf8" });
}

export function writeGame(t, lua) {
  const folder = join(scratch(t), "game");
  mkdirSync(folder);
  writeFileSync(join(folder, "world.lua"), lua);
  return folder;
}

export function makeSecret(t, digit = "5") {
  const file = join(scratch(t), "secret");
  writeFileSync(file, digit.repeat(64));
  return { file, flags: ["--auth-secret-file", file] };
}

export function makeCertificate(t) {
  const folder = scratch(t);
  const [certFile, keyFile] = [join(folder, "cert.pem"), join(folder, "key.pem")];
  const request =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=localhost " +
    "-addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...request.split(" "), "-out", certFile, "-keyout", keyFile], {
    stdio: "pipe",
  });
  return {
    cert: readFileSync(certFile, "utf8"),
    key: readFileSync(keyFile, "utf8"),
    flags: ["--tls-cert", certFile, "--tls-key", keyFile],
  };
}

class Daemon {
  port = 0;
  log = "";
  #t;
  #process;
  #data;

  constructor(t, game, flags) {
    this.#t = t;
    this.#data = join(scratch(t), "data");
    this.game = game;
    this.flags = flags;
    defer(t, async () => {
      if (this.#process) await this.stop();
      assert.doesNotMatch(this.log, /\.lua:\d+|Sanitizer|runtime error/);
    });
  }

  get url() {
    return `127.0.0.1:${this.port}`;
  }

  /** After the first time, on the same port. */
  async start() {
    const words = ["--listen", this.url, "--data", this.#data, "--game", this.game];
    // A busy machine must not make a command overrun.
    const limits = ["--limit", "command_cpu_ms=5000"];
    const child = spawn(join(BUILD, "worldd"), [...words, ...limits, ...this.flags], {
      env: { ...env, WORLDD_SEED: "1" },
    });
    this.#process = child;
    let output = "";
    child.stdout.on("data", (text) => (output += text));
    child.stderr.on("data", (text) => (this.log += text));
    const [, port] = await until(() => {
      assert.equal(child.exitCode ?? child.signalCode, null, this.log);
      return /listening on .*:(\d+)\n/.exec(output);
    });
    this.port = Number(port);
    return this;
  }

  async stop() {
    assert.deepEqual(await this.#end("SIGTERM"), [0, null], this.log);
  }

  async kill() {
    await this.#end("SIGKILL");
  }

  /** A client that is closed when the test ends. */
  async connect(options = {}) {
    const client = await connect({ url: this.url, longestBackoffMs: 50, ...options });
    defer(this.#t, () => client.close());
    return client;
  }

  #end(signal) {
    const child = this.#process;
    this.#process = undefined;
    assert.equal(child.exitCode ?? child.signalCode, null, `worldd had exited:\n${this.log}`);
    child.kill(signal);
    return once(child, "exit");
  }
}

export function startDaemon(t, game = PLAYGROUND, ...flags) {
  return new Daemon(t, game, flags).start();
}
