// What the rooms on Colyseus share: a field that ticks unless it is paused, and answers questions.
// With a radius, each client has a StateView that is fed from a grid. Without one there are no
// views, so a patch is encoded once for all.
import { Room, Server } from "@colyseus/core";
import { Encoder, StateView, schema, t } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";

export const { entities: ENTITIES, side: SIDE, radius: RADIUS } = JSON.parse(process.argv[3]);
export const TICK_RATE = 20;
export const MOST_ENTITIES = ENTITIES + 1000;

Encoder.BUFFER_SIZE = 4 * 1024 * 1024;

const CELLS = RADIUS ? Math.ceil(SIDE / RADIUS) + 1 : 0;
const cellOf = (coordinate) => Math.max(0, Math.min(CELLS - 1, Math.floor(coordinate / RADIUS)));

// A subclass has a `play`, which runs its rules for one tick.
export class Field extends Room {
  // Plain objects are quicker to read than their twins in the state.
  entities = [];
  shown = [];
  firstInCell = new Int32Array(CELLS * CELLS);
  nextInCell = new Int32Array(MOST_ENTITIES);
  ticks = 0;
  paused = true;

  open(Shown, questions) {
    const State = schema({ entities: RADIUS ? t.map(Shown).view() : t.map(Shown) }, "State");
    this.state = new State();
    this.setTimestep(() => this.paused || this.tick(), 1000 / TICK_RATE);
    this.patchRate = null;
    const answers = {
      resume: () => (this.paused = false),
      pause: () => (this.paused = true),
      ticks: () => this.ticks,
      ...questions,
    };
    for (const [name, answer] of Object.entries(answers)) {
      this.onMessage(name, (client) => client.send(name, answer()));
    }
  }

  add(entity, shown) {
    this.state.entities.set(String(this.entities.length), shown);
    this.entities.push(entity);
    this.shown.push(shown);
  }

  onJoin(client, { follow }) {
    if (!RADIUS) return;
    client.view = new StateView();
    client.userData = { follow, visible: [], seenAt: new Int32Array(MOST_ENTITIES).fill(-1) };
  }

  tick() {
    this.ticks++;
    this.play();
    if (RADIUS) {
      this.fillGrid();
      for (const client of this.clients) this.look(client.view, client.userData);
    }
    this.broadcastPatch();
  }

  fillGrid() {
    this.firstInCell.fill(-1);
    for (let index = 0; index < this.entities.length; index++) {
      const { x, y } = this.entities[index];
      const cell = cellOf(y) * CELLS + cellOf(x);
      this.nextInCell[index] = this.firstInCell[cell];
      this.firstInCell[cell] = index;
    }
  }

  // The view is told only of those that came or went.
  look(view, sight) {
    const { x, y } = this.entities[sight.follow];
    const visible = [];
    for (let row = cellOf(y - RADIUS); row <= cellOf(y + RADIUS); row++) {
      for (let column = cellOf(x - RADIUS); column <= cellOf(x + RADIUS); column++) {
        let index = this.firstInCell[row * CELLS + column];
        for (; index >= 0; index = this.nextInCell[index]) {
          const other = this.entities[index];
          if ((other.x - x) ** 2 + (other.y - y) ** 2 > RADIUS ** 2) continue;
          if (sight.seenAt[index] !== this.ticks - 1) view.add(this.shown[index]);
          sight.seenAt[index] = this.ticks;
          visible.push(index);
        }
      }
    }
    for (const index of sight.visible) {
      if (sight.seenAt[index] !== this.ticks) view.remove(this.shown[index]);
    }
    sight.visible = visible;
  }
}

export async function serve(room) {
  const transport = new WebSocketTransport({ pingInterval: 0 });
  const server = new Server({ transport, greet: false });
  server.define("field", room);
  await server.listen(Number(process.argv[2]), "127.0.0.1");
  console.log("ready");
}
