// Reads api.json into one regular form, for the generators of every language.

import { readFileSync } from "node:fs";

/**
 * @typedef {{ takes?: string, placeholder?: string, completes?: string, help?: string,
 *   if_absent?: string }} Hints How worldctl reads a parameter.
 * @typedef {string | { type: string, doc?: string, cli?: Hints }} WrittenField
 * @typedef {{ name: string, optional: boolean, type: string, doc?: string, cli?: Hints }} Field
 * @typedef {{ doc: string, by_game?: boolean, cli?: Hints, open?: boolean, extends?: string,
 *   fields?: Record<string, WrittenField>, tuple?: Record<string, string>, map?: string,
 *   enum?: string[], one_of?: string[], alias?: string }} Type
 * @typedef {{ examples?: string[], view?: string, columns?: string, note?: string,
 *   own_verb?: boolean }} Verb
 * @typedef {{ doc: string, kind: string, roles: string[], in: string[], flags?: string[],
 *   args?: Record<string, WrittenField>, options?: string | Omit<Type, "doc">,
 *   result: WrittenField, result_with?: Record<string, string>, errors?: string[],
 *   cli?: Verb }} WrittenMethod
 * @typedef {{ name: string, doc: string, kind: string, roles: string[], in: string[],
 *   flags: string[], args: Field[], options: string | undefined, result: Field,
 *   resultWith: [option: string, type: string][], errors: string[], cli: Verb }} Method
 */

/** @type {{ errors: Record<string, { doc: string }>, types: Record<string, Type>,
 *   methods: Record<string, WrittenMethod> }} */
const written = JSON.parse(readFileSync(new URL("../api.json", import.meta.url), "utf8"));

export const NOTICE = "Generated from protocol/api.json by `./dev generate`. Do not edit.";
export const errors = written.errors;

/** Options that are written inside a method are added here, as CreateOptions and so on. */
export const types = new Map(Object.entries(written.types));

export const methods = Object.entries(written.methods).map(readMethod);
export const wireMethods = methods.filter((method) => method.in.includes("wire"));

/** @param {[string, WrittenField]} entry @returns {Field} */
function readField([key, field]) {
  const rest = typeof field === "string" ? { type: field } : field;
  return { name: key.replace(/\?$/, ""), optional: key.endsWith("?"), ...rest };
}

/** @param {[string, WrittenMethod]} entry @returns {Method} */
function readMethod([name, method]) {
  let options = method.options;
  if (typeof options === "object") {
    const title = name.replace(/(?:^|_)(.)/g, (_, letter) => letter.toUpperCase());
    types.set(`${title}Options`, { doc: `The options of \`${name}\``, ...options });
    options = `${title}Options`;
  }
  const unknown = method.errors?.find((code) => !(code in errors));
  if (unknown) throw new Error(`${name}: there is no error ${unknown}`);
  return {
    ...method,
    name,
    flags: method.flags ?? [],
    args: Object.entries(method.args ?? {}).map(readField),
    options,
    result: readField(["result", method.result]),
    resultWith: Object.entries(method.result_with ?? {}),
    errors: method.errors ?? [],
    cli: method.cli ?? {},
  };
}

/** @param {string} name */
export function typeNamed(name) {
  const type = types.get(name);
  if (!type) throw new Error(`there is no type ${name}`);
  return type;
}

/** @param {Type} type */
export const ownFields = (type) => Object.entries(type.fields ?? {}).map(readField);

/** With those that it inherits, which come last. @param {string | undefined} name @returns {Field[]} */
export function allFields(name) {
  return name ? [...ownFields(typeNamed(name)), ...allFields(typeNamed(name).extends)] : [];
}

/** Its arguments, and then its options as one more. @param {Method} method @returns {Field[]} */
export function parameters({ args, options }) {
  return options ? [...args, { name: "opts", optional: true, type: options }] : args;
}

/**
 * Writes a type such as "Component[]?" in one language.
 * @param {string} type
 * @param {{ primitives: Record<string, string>, named: (name: string) => string,
 *   list: (item: string) => string, nullable: (type: string) => string }} language
 * @returns {string}
 */
export function spell(type, language) {
  if (type.endsWith("?")) return language.nullable(spell(type.slice(0, -1), language));
  if (type.endsWith("[]")) return language.list(spell(type.slice(0, -2), language));
  if (type.startsWith("'")) return JSON.stringify(type.slice(1, -1));
  return language.primitives[type] ?? (typeNamed(type) && language.named(type));
}

/** The named types that these are made of, themselves included. @param {string[]} roots */
export function reachable(roots) {
  const names = new Set(roots);
  for (const root of names) {
    const name = root.replace(/[[\]?]+$/, "");
    const type = types.get(name);
    if (!type) continue;
    const fields = ownFields(type).map((field) => field.type);
    const lists = [...fields, ...Object.values(type.tuple ?? {}), ...(type.one_of ?? [])];
    for (const part of [name, ...lists, type.map, type.alias, type.extends]) {
      if (part) names.add(part);
    }
  }
  return [...types.keys()].filter((name) => names.has(name));
}
