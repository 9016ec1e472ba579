// The method table, for the daemon and the C SDK.

import { NOTICE, allFields, methods, parameters, wireMethods } from "./api.js";

/** @import { Method } from "./api.js" */

export const C_HEAD = `/* ${NOTICE} */\n/* clang-format off */`;

const gameMethods = methods.filter((method) => !wireMethods.includes(method));

/** @param {string} macro @param {Method[]} list */
const nameList = (macro, list) =>
  [`#define ${macro}(X)`, ...list.map(({ name }) => `    X(${name})`)].join(" \\\n");

/** @param {Method} method */
function flags(method) {
  const names = [
    ...method.roles.map((role) => `for_${role}s`),
    ...method.in.filter((place) => place !== "wire").map((place) => `in_${place}`),
    ...method.flags,
  ];
  return (
    names.map((name) => `WD_${name.toUpperCase()}`.replace("IN_GAME", "IN_LUA")).join(" | ") || "0"
  );
}

/** @param {Method} method */
function row(method) {
  const { name, kind } = method;
  const all = parameters(method);
  const fewest = all.filter(({ optional }) => !optional).length;
  const args = all.map(({ name, optional }) => name + (optional ? "?" : "")).join(" ");
  const options = allFields(method.options).map(({ name }) => name);
  return `    {WD_METHOD_${name}, "${name}", ${name.length}, ${fewest}, ${all.length}, WD_${kind.toUpperCase()},
     ${flags(method)},
     "${args}", ${method.options ? `"${options.join(" ")}"` : "NULL"}},`;
}

export const methodNames = () => `${C_HEAD}
#ifndef PROTOCOL_METHOD_NAMES_H
#define PROTOCOL_METHOD_NAMES_H

/* Those on the wire. */
${nameList("WD_METHODS", wireMethods)}

/* Those that only a game's code has. */
${nameList("WD_GAME_METHODS", gameMethods)}

enum { WD_METHOD_COUNT = ${wireMethods.length}, WD_GAME_METHOD_COUNT = ${gameMethods.length} };

#endif
`;

export const methodTable = () => `${C_HEAD}
#include "protocol/methods.h"

const wd_method wd_methods[] = {
${[...wireMethods, ...gameMethods].map(row).join("\n")}
};
`;
