// The TypeScript SDK's types and method stubs.

import * as api from "./api.js";

/** @import { Field, Method } from "./api.js" */

/** The SDK has a SubscribeOptions of its own, with callbacks, and joins by `connect`. */
const LEFT_OUT = ["SubscribeOptions", "JoinOptions"];

const stubs = api.wireMethods.filter(({ flags }) => !flags.includes("session"));
const received = api.reachable([...api.wireMethods.map(({ result }) => result.type), "Delta"]);

/** @param {string} name */
const dependsOnGame = (name) => api.reachable([name]).some((part) => api.typeNamed(part).by_game);

/** What is only sent may be read-only. @param {string} type @param {boolean} isSent */
function ts(type, isSent, prefix = "") {
  return api.spell(type, {
    primitives: {
      ...{ nil: "null", bool: "boolean", int: "number", u64: "number | bigint", float: "number" },
      ...{ string: "string", bytes: "Uint8Array", entity: `${prefix}Entity`, any: "unknown" },
    },
    named: (name) => prefix + name + (dependsOnGame(name) ? "<G>" : ""),
    list: (item) => `${isSent ? "readonly " : ""}${item}[]`,
    nullable: (type) => `${type} | null`,
  });
}

/** @param {string | undefined} doc */
const comment = (doc) => (doc ? `/** ${doc}. */\n` : "");

/** @param {string} name */
function declareType(name) {
  const type = api.typeNamed(name);
  const isSent = !received.includes(name);
  const part = (/** @type {string} */ type) => ts(type, isSent);
  const head = name + (dependsOnGame(name) ? "<G extends GameTypes = AnyGame>" : "");
  if (type.fields) {
    const fields = api
      .ownFields(type)
      .map((it) => `${comment(it.doc)}${it.name}${it.optional ? "?" : ""}: ${part(it.type)};\n`);
    const parent = type.extends ? `extends ${part(type.extends)}` : "";
    const others = type.open ? "[key: string]: unknown;" : "";
    return `${comment(type.doc)}export interface ${head} ${parent} {\n${fields.join("")}${others}}`;
  }
  const items = Object.entries(type.tuple ?? {}).map(([name, type]) => `${name}: ${part(type)}`);
  const body =
    (type.tuple && `${isSent ? "readonly " : ""}[${items.join(", ")}]`) ??
    (type.map && `Record<string, ${part(type.map)}>`) ??
    type.enum?.map((word) => `"${word}"`).join(" | ") ??
    (type.one_of ?? [type.alias ?? "any"]).map(part).join(" | ");
  return `${comment(type.doc)}export type ${head} = ${body};`;
}

/** A command's name chooses the type of its arguments. @param {Field} field */
function declareParameter({ name, optional, type }) {
  const special = { CommandName: "Name", CommandArgs: "T.CommandArgs<G, Name>" }[type];
  return `${name}${optional ? "?" : ""}: ${special ?? ts(type, true, "T.")}`;
}

/** @param {Method} method */
function declareMethod(method) {
  const { name, doc, args, options, result, resultWith } = method;
  const all = api.parameters(method);
  const takesCommand = args.some(({ type }) => type === "CommandName");
  /** @param {string[]} list @param {string[]} results */
  const signature = (list, results) =>
    `${name}${takesCommand ? "<Name extends T.CommandName<G>>" : ""}(${list.join(", ")}):
      Promise<${results.map((type) => ts(type, false, "T.")).join(" | ")}>`;
  const overloads = resultWith.map(([option, type]) => {
    const whole = ts(options ?? "any", true, "T.");
    const given = `opts: ${whole} & Required<Pick<${whole}, "${option}">>`;
    return `${signature([...args.map(declareParameter), given], [type])};\n`;
  });
  const usual = all.map(declareParameter);
  if (overloads.length > 0) overloads.push(`${signature(usual, [result.type])};\n`);
  const notes = [
    `${doc}.`,
    ...args.map((arg) => `@param ${arg.name} ${arg.doc ?? ""}`),
    ...(result.doc ? [`@returns ${result.doc}`] : []),
    ...(method.errors.length > 0 ? [`@throws ${method.errors.join(", ")}`] : []),
  ];
  return `/**${notes.map((note) => `\n * ${note}`).join("")}\n */
    ${overloads.join("")}${signature(usual, [result.type, ...resultWith.map(([, type]) => type)])} {
      return this.request(${[`"${name}"`, ...all.map(({ name }) => name)].join(", ")});
    }`;
}

/** @param {Method[]} list */
const names = (list) => JSON.stringify(list.map(({ name }) => name));

export function typeScriptTypes() {
  const shown = [...api.types].filter(([name]) => !LEFT_OUT.includes(name));
  const declared = shown.filter(([, type]) => !type.by_game).map(([name]) => declareType(name));
  const byHand = shown.filter(([, type]) => type.by_game).map(([name]) => name);
  const used = byHand.filter((name) => declared.some((text) => text.includes(` ${name}<G>`)));
  return `// ${api.NOTICE}

    import type { AnyGame, GameTypes, ${used.join(", ")} } from "./game.js";

    export type * from "./game.js";

    export type Entity = number;

    /** The code of an error that the daemon sends. */
    export type DaemonErrorCode = "${Object.keys(api.errors).join('" | "')}";

    ${declared.join("\n\n")}`;
}

export const typeScriptMethods = () => `// ${api.NOTICE}

  import type * as T from "./types.js";

  /** Safe to send again after a lost connection. */
  export const READS: ReadonlySet<string> = new Set(
    ${names(stubs.filter(({ kind, flags }) => kind === "read" && !flags.includes("paged")))});

  /** These may take any time, and a ping would only wait behind them. */
  export const SLOW: ReadonlySet<string> = new Set(
    ${names(stubs.filter(({ kind }) => kind === "between"))});

  /** The daemon's methods, under the names that docs/protocol.md gives them. */
  export abstract class Methods<G extends T.GameTypes> {
    /** Any method, by name. The result is taken to be an \`R\`, unchecked. */
    abstract request<R = unknown>(method: string, ...args: unknown[]): Promise<R>;

    ${stubs.map(declareMethod).join("\n\n")}
  }`;
