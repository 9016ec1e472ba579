// The field of movers on Colyseus. With a radius, each client has a StateView that is fed from a
// grid. Without one there are no views, so a patch is encoded once for all.
import { Room, Server } from "@colyseus/core";
import { Encoder, StateView, schema, t } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";

const { entities: ENTITIES, side: SIDE, radius: RADIUS } = JSON.parse(process.argv[3]);
const TICK_RATE = 20;
const STEP = 0.5;

Encoder.BUFFER_SIZE = 4 * 1024 * 1024;

const Position = schema({ x: t.float32(), y: t.float32() }, "Position");
const State = schema({ positions: RADIUS ? t.map(Position).view() : t.map(Position) }, "State");

const CELLS = RADIUS ? SIDE / RADIUS + 1 : 0;
const cellOf = (coordinate) => Math.max(0, Math.min(CELLS - 1, Math.floor(coordinate / RADIUS)));

function movers() {
  let seed = 1;
  const draw = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  return Array.from({ length: ENTITIES }, () => {
    const heading = draw() * 2 * Math.PI;
    return {
      x: Math.fround(draw() * SIDE),
      y: Math.fround(draw() * SIDE),
      dx: Math.fround(Math.cos(heading) * STEP),
      dy: Math.fround(Math.sin(heading) * STEP),
    };
  });
}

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
    const answers = {
      resume: () => (this.paused = false),
      pause: () => (this.paused = true),
      ticks: () => this.ticks,
      places: () => this.movers.map(({ x, y }) => [x, y]),
    };
    for (const [name, answer] of Object.entries(answers)) {
      this.onMessage(name, (client) => client.send(name, answer()));
    }
  }

  onJoin(client, { follow }) {
    if (!RADIUS) return;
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
      if (!RADIUS) continue;
      const cell = cellOf(mover.y) * CELLS + cellOf(mover.x);
      this.nextInCell[index] = this.firstInCell[cell];
      this.firstInCell[cell] = index;
    }
    if (RADIUS) for (const client of this.clients) this.look(client.view, client.userData);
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

const server = new Server({ transport: new WebSocketTransport({ pingInterval: 0 }), greet: false });
server.define("field", Field);
await server.listen(Number(process.argv[2]), "127.0.0.1");
console.log("ready");
