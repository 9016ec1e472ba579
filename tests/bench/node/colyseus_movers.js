// The field of movers on Colyseus.
import { schema, t } from "@colyseus/schema";

import { ENTITIES, Field, SIDE, serve } from "./colyseus_field.js";

const STEP = 0.5;

const Position = schema({ x: t.float32(), y: t.float32() }, "Position");

class Movers extends Field {
  onCreate() {
    this.open(Position, { places: () => this.entities.map(({ x, y }) => [x, y]) });
    let seed = 1;
    const draw = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
    for (let index = 0; index < ENTITIES; index++) {
      const heading = draw() * 2 * Math.PI;
      const [x, y] = [Math.fround(draw() * SIDE), Math.fround(draw() * SIDE)];
      const dx = Math.fround(Math.cos(heading) * STEP);
      const dy = Math.fround(Math.sin(heading) * STEP);
      this.add({ x, y, dx, dy }, new Position({ x, y }));
    }
  }

  play() {
    for (let index = 0; index < ENTITIES; index++) {
      const mover = this.entities[index];
      mover.x = Math.fround(mover.x + mover.dx);
      mover.y = Math.fround(mover.y + mover.dy);
      if (mover.x < 0 || mover.x > SIDE) mover.dx = -mover.dx;
      if (mover.y < 0 || mover.y > SIDE) mover.dy = -mover.dy;
      this.shown[index].x = mover.x;
      this.shown[index].y = mover.y;
    }
  }
}

await serve(Movers);
