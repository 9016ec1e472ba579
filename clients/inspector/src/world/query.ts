// The language of the query box: see docs/inspector.md.

import type { Operator, Query } from "/worldd.js";

import type { Catalog } from "./catalog.js";
import { parseJson, parseValue } from "./values.js";

export type WorldQuery = Query;
export type Test = NonNullable<WorldQuery["where"]>[number];

const NAME = String.raw`@?[A-Za-z_]\w*`;
const QUOTED = String.raw`"(?:[^"\\]|\\.)*"|'[^']*'`;
const AMOUNT = String.raw`[-+\d.e]+`;
const term = (pattern: string): RegExp => new RegExp(String.raw`^(?:${pattern})(?:[\s,]+|$)`);

const NEAR = term(
  String.raw`near\s+(${NAME})\s+(${AMOUNT})\s+(?:of\s+#?(\d+)|at\s+(${AMOUNT}(?:\s*,\s*${AMOUNT})+))`,
);
const TEST = term(String.raw`(${NAME}(?:\.\w+)*)\s*(!=|<=|>=|==?|<|>)\s*(${QUOTED}|[^\s,"'<=>]+)`);
const ANY = term(String.raw`${NAME}(?:\s*\|\s*${NAME})+`);
const NONE = term(`[!-](${NAME})`);
const ALL = term(`(${NAME})`);

function readTest([, path = "", operator, text = ""]: string[], catalog: Catalog): Test {
  // The daemon names what is wrong with a path that the catalog lacks.
  const type = catalog.leaf(path)?.type ?? "string";
  const value = text.startsWith('"')
    ? parseJson(text)
    : text.startsWith("'")
      ? text.slice(1, -1)
      : parseValue(text, type);
  return [path, (operator === "==" ? "=" : operator) as Operator, value];
}

function readNear([, component = "", radius = "", of, at = ""]: string[]): WorldQuery["near"] {
  const number = (text: string): number => Number(parseValue(text, "f64"));
  const centre = of ? { of: Number(of) } : { at: at.split(",").map(number) };
  return { component, radius: number(radius), ...centre };
}

export function parseQuery(typed: string, catalog: Catalog): WorldQuery {
  let rest = typed.trim();
  if (rest.startsWith("{")) return parseJson(rest) as WorldQuery;
  const query: WorldQuery = {};
  const take = (pattern: RegExp): RegExpExecArray | null => {
    const match = pattern.exec(rest);
    rest = rest.slice(match?.[0].length);
    return match;
  };
  while (rest) {
    let match;
    if ((match = take(NEAR))) {
      if (query.near) throw new SyntaxError("a query can have only one near");
      query.near = readNear(match);
    } else if (/^near\s/.test(rest)) {
      throw new SyntaxError("write near as in: near Position 5 at 10,20, or near Position 5 of #7");
    } else if ((match = take(TEST))) {
      query.where = [...(query.where ?? []), readTest(match, catalog)];
    } else if ((match = take(ANY))) {
      if (query.any) throw new SyntaxError("a query can have only one list of alternatives");
      query.any = match[0].match(/[@\w]+/g) ?? [];
    } else if ((match = take(NONE))) {
      query.none = [...(query.none ?? []), ...match.slice(1)];
    } else if ((match = take(ALL))) {
      query.all = [...(query.all ?? []), ...match.slice(1)];
    } else {
      throw new SyntaxError(
        `expected Name, !Name, A|B or a test such as Health.value<50 at: ${rest}`,
      );
    }
  }
  return query;
}

export function narrow(query: WorldQuery, tests: Test[]): WorldQuery {
  return { ...query, where: [...(query.where ?? []), ...tests] };
}

/** The components that the query asks for by name. */
export function namedBy({ all = [], any = [], where = [], near }: WorldQuery): string[] {
  const tested = where.map(([path]) => path.split(".")[0]);
  return [...tested, ...all, ...any, near?.component].filter((name) => typeof name === "string");
}
