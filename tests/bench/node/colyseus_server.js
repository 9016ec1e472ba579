// The interest workload on Colyseus: a StateView for each client, fed from a grid.
import { Room, Server } from "@colyseus/core";
import { Encoder, StateView, schema, t } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";

import { ENTITIES, RADIUS, SIDE, TICK_RATE, movers } from "./workload.js";

Encoder.BUFFER_SIZE = 4 * 1024 * 1024;

const Position = schema({ x: t.float32(), y: t.float32() }, "Position");
const State = schema({ positions: t.map(Position).view() }, "State");

const CELLS = SIDE / RADIUS + 1;
const cellOf = (coordinate) => Math.max(0, Math.min(CELLS - 1, Math.floor(coordinate / RADIUS)));

class Field extends Room {
  movers = movers();
  positions = [];
  firstInCell = new Int32Array(CELLS * CELLS);
  nextInCell = new Int32Array(ENTITIES);
  ticks = 0;
  paused = true;

  onCreate() {
    this.state = new State();
    this.movers.forEach(({ x, y }, index) => {
      this.positions.push(new Position({ x, y }));
      this.state.positions.set(String(index), this.positions[index]);
    });
    this.setTimestep(() => this.paused || this.tick(), 1000 / TICK_RATE);
    this.patchRate = null;
    this.onMessage("resume", () => (this.paused = false));
    this.onMessage("ticks", (client) => client.send("ticks", this.ticks));
    this.onMessage("pause", (client) => {
      this.paused = true;
      client.send("pause", this.movers);
    });
  }

  onJoin(client, { follow }) {
    client.view = new StateView();
    client.userData = { follow, visible: [], seenAt: new Int32Array(ENTITIES).fill(-1) };
  }

  tick() {
    this.ticks++;
    this.firstInCell.fill(-1);
    for (let index = 0; index < ENTITIES; index++) {
      const mover = this.movers[index];
      mover.x = Math.fround(mover.x + mover.dx);
      mover.y = Math.fround(mover.y + mover.dy);
      if (mover.x < 0 || mover.x > SIDE) mover.dx = -mover.dx;
      if (mover.y < 0 || mover.y > SIDE) mover.dy = -mover.dy;
      this.positions[index].x = mover.x;
      this.positions[index].y = mover.y;
      const cell = cellOf(mover.y) * CELLS + cellOf(mover.x);
      this.nextInCell[index] = this.firstInCell[cell];
      this.firstInCell[cell] = index;
    }
    for (const client of this.clients) this.look(client.view, client.userData);
    this.broadcastPatch();
  }

  // The view is told only of those that came or went.
  look(view, sight) {
    const { x, y } = this.movers[sight.follow];
    const visible = [];
    for (let row = cellOf(y - RADIUS); row <= cellOf(y + RADIUS); row++) {
      for (let column = cellOf(x - RADIUS); column <= cellOf(x + RADIUS); column++) {
        let index = this.firstInCell[row * CELLS + column];
        for (; index >= 0; index = this.nextInCell[index]) {
          const other = this.movers[index];
          if ((other.x - x) ** 2 + (other.y - y) ** 2 > RADIUS ** 2) continue;
          if (sight.seenAt[index] !== this.ticks - 1) view.add(this.positions[index]);
          sight.seenAt[index] = this.ticks;
          visible.push(index);
        }
      }
    }
    for (const index of sight.visible) {
      if (sight.seenAt[index] !== this.ticks) view.remove(this.positions[index]);
    }
    sight.visible = visible;
  }
}

const server = new Server({ transport: new WebSocketTransport(), greet: false });
server.define("field", Field);
await server.listen(Number(process.argv[2]), "127.0.0.1");
console.log("ready");
