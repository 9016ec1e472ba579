// The definitions of the methods, for editors that run the Lua language server.

import { NOTICE, methods, ownFields, parameters, reachable, spell, typeNamed } from "./api.js";

/** @import { Field, Method } from "./api.js" */

/** @type {Record<string, string>} Names that differ in Lua, most because worldd.lua has the other. */
const RENAMED = { MigrationOptions: "TypeOptions", Visit: "VisitResult" };

const LUA = {
  primitives: {
    ...{ nil: "nil", bool: "boolean", int: "integer", u64: "integer", float: "number" },
    ...{ string: "string", bytes: "string", entity: "worldd.Entity", any: "any" },
  },
  named: (/** @type {string} */ name) => `worldd.${RENAMED[name] ?? name}`,
  list: (/** @type {string} */ item) => `${item}[]`,
  nullable: (/** @type {string} */ type) => `${type}?`,
};

/** @param {string} type */
const lua = (type) => spell(type, LUA);

/** @param {string} tag @param {Field} field */
const annotate = (tag, { name, optional, type, doc }) =>
  `---@${tag} ${name}${optional ? "?" : ""} ${lua(type)}${doc ? ` # ${doc}` : ""}`;

/** @param {string} name */
function declareType(name) {
  const type = typeNamed(name);
  // worldd.Query also takes what wd.query() builds.
  const head = name === "Query" ? "worldd.QueryTable" : lua(name);
  if (type.fields) {
    const parent = type.extends ? `: ${lua(type.extends)}` : "";
    const fields = ownFields(type).map((field) => annotate("field", field));
    const others = type.open ? ["---@field [string] any"] : [];
    return [`--- ${type.doc}.`, `---@class ${head}${parent}`, ...fields, ...others].join("\n");
  }
  const body =
    (type.tuple && `[${Object.values(type.tuple).map(lua).join(", ")}]`) ??
    (type.map && `table<string, ${lua(type.map)}>`) ??
    type.enum?.map((word) => `"${word}"`).join("|") ??
    (type.one_of ?? [type.alias ?? "any"]).map(lua).join("|");
  return `--- ${type.doc}.\n---@alias ${head} ${body}`;
}

/** @param {Method} method */
function declareMethod(method) {
  const { name, doc, result } = method;
  const owner = !method.in.includes("test")
    ? "World"
    : method.in.includes("game")
      ? "Methods"
      : "Client";
  const all = parameters(method);
  const returns = `---@return ${lua(result.type)}${result.doc ? ` # ${result.doc}` : ""}`;
  return [
    `--- ${doc}.`,
    ...all.map((field) => annotate("param", field)),
    ...(result.type === "nil" ? [] : [returns]),
    `function ${owner}:${name}(${all.map(({ name }) => name).join(", ")}) end`,
  ].join("\n");
}

export function luaDefinitions() {
  const shown = methods.filter(
    (method) => method.in.includes("game") || method.in.includes("test"),
  );
  const used = shown.flatMap((method) => [...parameters(method), method.result]);
  return `---@meta
-- ${NOTICE}

---@alias worldd.Entity integer

${reachable(used.map(({ type }) => type))
  .map(declareType)
  .join("\n\n")}

--- The methods that a game and a test both have.
---@class worldd.Methods
local Methods = {}

---@class worldd.World
local World = {}

---@class worldd.Client
local Client = {}

${shown.map(declareMethod).join("\n\n")}
`;
}
