// The brawl on Colyseus. games/brawl.lua has the same rules.
import { schema, t } from "@colyseus/schema";

import {
  ENTITIES,
  Field,
  MOST_ENTITIES,
  RADIUS,
  SIDE,
  TICK_RATE,
  serve,
} from "./colyseus_field.js";

const [STEP, REACH, DAMAGE, HEALTH] = [0.5, 2, 25, 100];
const [TICKS_BETWEEN_BLOWS, TICKS_DEAD] = [10, TICK_RATE];
const NOBODY = -1;

const Shown = schema(
  { x: t.float32(), y: t.float32(), team: t.uint8(), health: t.uint8() },
  "Shown",
);

// About one living unit of a team to a cell.
const CELL = 12;
const CELLS = Math.ceil(SIDE / CELL) + 1;
const cellOf = (coordinate) => Math.max(0, Math.min(CELLS - 1, (coordinate / CELL) | 0));
const clamp = (coordinate) => Math.max(0, Math.min(SIDE, coordinate));

// One team's living units, sorted by cell, so that a row of cells is one run of memory.
class Grid {
  starts = new Int32Array(CELLS * CELLS + 1);
  xs = new Float32Array(MOST_ENTITIES);
  ys = new Float32Array(MOST_ENTITIES);
  indexes = new Int32Array(MOST_ENTITIES);

  static fill(grids, units) {
    for (const { starts } of grids) starts.fill(0);
    for (const unit of units) {
      if (unit.health === 0) continue;
      unit.cell = cellOf(unit.y) * CELLS + cellOf(unit.x);
      grids[unit.team].starts[unit.cell]++;
    }
    for (const { starts } of grids) {
      for (let cell = 1; cell < starts.length; cell++) starts[cell] += starts[cell - 1];
    }
    for (const unit of units) {
      if (unit.health === 0) continue;
      const grid = grids[unit.team];
      const at = --grid.starts[unit.cell];
      grid.xs[at] = unit.x;
      grid.ys[at] = unit.y;
      grid.indexes[at] = unit.index;
    }
  }

  // It looks close by first, and twice as far each time that it finds nobody.
  nearest(x, y) {
    const { starts, xs, ys } = this;
    for (let radius = CELL / 2; ; radius = Math.min(2 * radius, RADIUS)) {
      const left = cellOf(x - radius);
      const right = cellOf(x + radius);
      const bottom = cellOf(y + radius);
      let best = NOBODY;
      let least = radius * radius;
      for (let row = cellOf(y - radius); row <= bottom; row++) {
        const end = starts[row * CELLS + right + 1];
        for (let at = starts[row * CELLS + left]; at < end; at++) {
          const squared = (xs[at] - x) ** 2 + (ys[at] - y) ** 2;
          if (squared > least) continue;
          least = squared;
          best = at;
        }
      }
      if (best !== NOBODY) return this.indexes[best];
      if (radius === RADIUS) return NOBODY;
    }
  }
}

class Brawl extends Field {
  grids = [new Grid(), new Grid()];
  pilots = [];
  dead = []; // in the order that they come back
  rulesMs = 0;

  onCreate() {
    this.open(Shown, { rules_ms: () => this.rulesMs, units: () => this.entities });
    for (let index = 0; index < ENTITIES; index++) this.recruit(index % 2, STEP);
    this.onMessage("steer", (client, { dx, dy }) => {
      const unit = this.entities[client.userData.follow];
      const scale = STEP / Math.max(Math.sqrt(dx * dx + dy * dy), 1);
      unit.dx = dx * scale;
      unit.dy = dy * scale;
      unit.inputs++;
    });
  }

  onJoin(client) {
    const unit = this.recruit(Math.round(Math.random()), 0);
    this.pilots.push(unit);
    super.onJoin(client, { follow: unit.index });
  }

  recruit(team, pace) {
    const unit = {
      index: this.entities.length,
      x: 0,
      y: 0,
      cell: 0,
      team,
      pace,
      health: HEALTH,
      target: NOBODY,
      readyAt: 0,
      backAt: 0,
      hits: 0,
      respawns: 0,
      dx: 0,
      dy: 0,
      inputs: 0,
    };
    this.add(unit, new Shown({ team, health: HEALTH }));
    this.move(unit, Math.random() * SIDE, Math.random() * SIDE);
    return unit;
  }

  move(unit, x, y) {
    const shown = this.shown[unit.index];
    shown.x = unit.x = Math.fround(x);
    shown.y = unit.y = Math.fround(y);
  }

  play() {
    const start = performance.now();
    while (this.dead[0]?.backAt <= this.ticks) this.respawn(this.dead.shift());
    for (const unit of this.pilots) {
      if (unit.health > 0) this.move(unit, clamp(unit.x + unit.dx), clamp(unit.y + unit.dy));
    }
    for (const unit of this.entities) {
      if (unit.health > 0 && unit.target !== NOBODY) this.fight(unit, this.entities[unit.target]);
    }
    Grid.fill(this.grids, this.entities);
    for (const unit of this.entities) {
      if (unit.health > 0) unit.target = this.grids[1 - unit.team].nearest(unit.x, unit.y);
    }
    this.rulesMs += performance.now() - start;
  }

  fight(unit, enemy) {
    const dx = enemy.x - unit.x;
    const dy = enemy.y - unit.y;
    const distance = Math.sqrt(dx * dx + dy * dy);
    if (distance > REACH) {
      this.move(unit, unit.x + (dx / distance) * unit.pace, unit.y + (dy / distance) * unit.pace);
    } else if (this.ticks >= unit.readyAt && enemy.health > 0) {
      unit.readyAt = this.ticks + TICKS_BETWEEN_BLOWS;
      unit.hits++;
      this.shown[enemy.index].health = enemy.health -= DAMAGE;
      if (enemy.health > 0) return;
      enemy.backAt = this.ticks + TICKS_DEAD;
      this.dead.push(enemy);
    }
  }

  respawn(unit) {
    unit.respawns++;
    unit.target = NOBODY;
    this.shown[unit.index].health = unit.health = HEALTH;
    this.move(unit, Math.random() * SIDE, Math.random() * SIDE);
  }
}

await serve(Brawl);
