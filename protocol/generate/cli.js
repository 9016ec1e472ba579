// worldctl's verb for each method, and how each of its parameters is typed.

import { allFields, types, wireMethods } from "./api.js";
import { C_HEAD } from "./c.js";

/** @import { Field, Hints, Method } from "./api.js" */

/** @param {string | undefined} text */
const quote = (text) => (text === undefined ? "NULL" : JSON.stringify(text));

/** @param {string} type @param {boolean} isFlag @returns {Hints} */
function hintsFor(type, isFlag) {
  const named = types.get(type);
  if (named) {
    const choices = named.enum && { takes: "text", placeholder: named.enum.join("|") };
    return { ...choices, ...(named.alias && hintsFor(named.alias, isFlag)), ...named.cli };
  }
  if (type === "Component[]" || type === "string[]") {
    const { completes } = hintsFor(type.slice(0, -2), isFlag);
    return { takes: "list", placeholder: "A,B", completes };
  }
  if (type === "bool") return isFlag ? { takes: "nothing" } : {};
  if (type === "string") return { takes: "text", placeholder: "NAME" };
  if (type === "entity") return { takes: "number", placeholder: "ID" };
  return ["int", "u64", "float"].includes(type) ? { takes: "number", placeholder: "N" } : {};
}

/** @param {string} owner @param {Field} field @param {boolean} isFlag */
function define(owner, field, isFlag) {
  const hints = { ...hintsFor(field.type, isFlag), ...field.cli };
  const takes = hints.takes ?? "json";
  const other = field.type === "bool" ? "true|false" : "JSON";
  const parts = [
    `.name = ${quote(field.name)}`,
    `WD_TAKES_${takes.toUpperCase()}`,
    quote(takes === "nothing" ? "" : (hints.placeholder ?? other)),
    quote((hints.help ?? field.doc ?? "").replaceAll("`", "")),
    hints.completes && `.completes = WD_COMPLETES_${hints.completes.toUpperCase()}`,
    !isFlag && (field.optional || hints.if_absent) && ".is_optional = true",
    hints.if_absent && `.if_absent = ${quote(hints.if_absent)}`,
  ];
  return `#define WD_PARAMETER_${owner}_${field.name} {${parts.filter(Boolean).join(", ")}}`;
}

/** @param {string} owner @param {Field[]} fields */
const list = (owner, fields) =>
  `WD_PARAMETERS(${fields.map(({ name }) => `WD_PARAMETER_${owner}_${name}`).join(", ")})`;

/** @param {Method} method */
function verb({ name, doc, args, options, flags, cli }) {
  const lines = [
    `.name = "${name}"`,
    `.summary = ${quote(doc)}`,
    args.length > 0 && `.args = ${list(name, args)}`,
    options && `.options = ${list(name, allFields(options))}`,
    `.examples = WD_EXAMPLES(${(cli.examples ?? [""]).map(quote).join(", ")})`,
    ".run = wd_run_method",
    flags.includes("needs_no_world") && ".needs_no_world = true",
    cli.view && `.view = WD_VIEW_${cli.view.toUpperCase()}`,
    cli.columns && `.columns = ${quote(cli.columns)}`,
    cli.note && `.note = ${quote(cli.note)}`,
  ];
  if (cli.own_verb) return `    &wd_verb_${name},`;
  return `    &(const wd_verb){\n        ${lines.filter(Boolean).join(",\n        ")}},`;
}

/** @param {Method} method */
const definitions = ({ name, args, options }) => [
  ...args.map((field) => define(name, field, false)),
  ...allFields(options).map((field) => define(name, field, true)),
];

export const methodParameters = () => `${C_HEAD}
#ifndef CLI_METHOD_PARAMETERS_H
#define CLI_METHOD_PARAMETERS_H

${allFields("Query")
  .map((field) => define("Query", field, true))
  .join("\n")}
#define WD_QUERY_PARAMETERS ${list("Query", allFields("Query"))}

${wireMethods.flatMap(definitions).join("\n")}

#endif
`;

export const methodVerbs = () => `${C_HEAD}
#include "verbs/verbs.h"

const wd_verb *const wd_method_verbs[] = {
${wireMethods.map(verb).join("\n")}
};
`;
