// Compiled by package.test.js beside freshly generated types, and never run.
import { Interpolation, Prediction, connect } from "worldd";

import type { Game as Arena } from "./arena.js";
import type { Game as KeptArena } from "./arena_kept.js";
import type { Game } from "./playground.js";

// If this fails, write examples/arena/game.d.ts again with `worldctl codegen --lang ts`.
export const stillTrue = (arena: Arena): KeptArena => arena;

const client = await connect<Game>();
const entity: number = await client.create({
  Purse: { coins: 1n, debt: -1 },
  Kit: { blob: new Uint8Array(), friend: null, extra: [1, "two"] },
  Path: { points: [{ x: 1 }], box: [1, 2] },
  Beacon: true,
  "@owner": "ann",
});
export const many: number[] = await client.create(["Beacon"], { count: 2 });
export const coins: number | bigint | undefined = (await client.get(entity)).Purse?.coins;
await client.query({ where: [["Health.value", ">", 1]] }, { order: "-Health.value" });
await client.call("nothing");

const copy = await client.subscribe({}, { onEnter: (_, values) => values.Name?.length });
export const x: number | undefined = new Interpolation(copy, "Position").get(entity)?.x;
const prediction = new Prediction(client, copy, {
  command: "walk",
  read: () => copy.entities.get(entity)?.Position?.x,
  apply: (x, { dx }) => x + dx,
});

// @ts-expect-error: no such component
await client.create({ Positon: {} });
// @ts-expect-error: no such field
await client.set(entity, { Position: { z: 1 } });
// @ts-expect-error: the wrong type
await client.set(entity, { Name: 1 });
// @ts-expect-error: a fixed array's length
await client.set(entity, { Path: { box: [1, 2, 3] } });
// @ts-expect-error: no such component
await client.count({ all: ["Becon"] });
// @ts-expect-error: no such command
await client.call("fly");
// @ts-expect-error: another command's argument
await client.call("hit", { dx: 1 });
// @ts-expect-error: it may be a bigint
export const rounded: number | undefined = (await client.get(entity)).Purse?.coins;
// @ts-expect-error: a copy is not for writing
copy.entities.delete(entity);
// @ts-expect-error: the wrong type
prediction.send({ target: entity, dx: "far" });

const untyped = await connect();
await untyped.create({ Anything: { at: "all" }, Scalar: 1 });
await untyped.call("anything", { at: "all" });
