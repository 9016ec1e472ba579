// Writes every file that is made from api.json. With --check, it only fails if one is out of date.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";

import * as prettier from "prettier";

import { methodNames, methodTable } from "./c.js";
import { methodParameters, methodVerbs } from "./cli.js";
import { luaDefinitions } from "./lua.js";
import { typeScriptMethods, typeScriptTypes } from "./typescript.js";

const OUTPUTS = {
  "protocol/include/protocol/method_names.h": methodNames,
  "protocol/method_table.c": methodTable,
  "clients/cli/core/method_parameters.h": methodParameters,
  "clients/cli/verbs/method_verbs.c": methodVerbs,
  "clients/typescript/src/methods.ts": typeScriptMethods,
  "clients/typescript/src/types.ts": typeScriptTypes,
  "server/script/definitions/worldd_methods.lua": luaDefinitions,
};

for (const [name, generate] of Object.entries(OUTPUTS)) {
  const filepath = fileURLToPath(new URL(`../../${name}`, import.meta.url));
  const text = name.endsWith(".ts")
    ? await prettier.format(generate(), { ...(await prettier.resolveConfig(filepath)), filepath })
    : generate();
  if (existsSync(filepath) && readFileSync(filepath, "utf8") === text) continue;
  if (process.argv.includes("--check")) {
    console.error(`${name} is not what protocol/api.json gives: run ./dev generate`);
    process.exitCode = 1;
  } else {
    writeFileSync(filepath, text);
  }
}
