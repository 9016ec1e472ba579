// Paints the map, and only while something on it changes.

import type { Entity } from "/worldd.js";

import { Camera, type Point } from "./camera.js";
import type { Patch } from "./density.js";

const GRID_PIXELS = 70;
const PICK_PIXELS = 12;
const LONGEST_GLIDE_MS = 500;
/** Round dots take several times as long to paint. */
const MOST_ROUND_DOTS = 500;

export interface Dot {
  entity: Entity;
  at: Point;
  colour: string;
}

/** 1, 2 or 5 times a power of ten. */
function roundStep(least: number): number {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find((times) => times * power >= least) ?? 10);
}

export class Scene {
  readonly camera = new Camera();
  patches: Patch[] = [];
  selected: Entity | undefined;
  readonly #canvas: HTMLCanvasElement;
  #dots = new Map<Entity, Dot & { from: Point }>();
  #shownAt = 0;
  #glideMs = 0;
  #isDue = false;

  constructor(canvas: HTMLCanvasElement) {
    this.#canvas = canvas;
    new ResizeObserver(() => this.measure()).observe(canvas);
  }

  measure(): void {
    if (this.#canvas.clientWidth === 0) return;
    this.camera.width = this.#canvas.clientWidth;
    this.camera.height = this.#canvas.clientHeight;
    this.repaint();
  }

  /** Those that were there before glide to their new places. */
  show(dots: Dot[]): void {
    const progress = this.#progress();
    const next = dots.map((dot) => {
      const old = this.#dots.get(dot.entity);
      return { ...dot, from: old ? between(old.from, old.at, progress) : dot.at };
    });
    const moves = next.some(({ from, at }) => from.x !== at.x || from.y !== at.y);
    this.#dots = new Map(next.map((dot) => [dot.entity, dot]));
    this.#glideMs = moves ? Math.min(performance.now() - this.#shownAt, LONGEST_GLIDE_MS) : 0;
    this.#shownAt = performance.now();
    this.repaint();
  }

  pick(pixel: Point): Entity | undefined {
    let nearest: Entity | undefined;
    let least = PICK_PIXELS;
    for (const { entity, at } of this.#onScreen()) {
      const distance = Math.hypot(at.x - pixel.x, at.y - pixel.y);
      if (distance < least) [nearest, least] = [entity, distance];
    }
    return nearest;
  }

  repaint(): void {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      if (this.#progress() < 1) this.repaint();
      this.#paint();
    });
  }

  #progress(): number {
    const sinceMs = performance.now() - this.#shownAt;
    return sinceMs >= this.#glideMs ? 1 : sinceMs / this.#glideMs;
  }

  #onScreen(): Dot[] {
    const progress = this.#progress();
    return Array.from(this.#dots.values(), ({ entity, colour, from, at }) => ({
      entity,
      colour,
      at: this.camera.toScreen(between(from, at, progress)),
    }));
  }

  #paint(): void {
    const context = this.#canvas.getContext("2d");
    if (!context) return;
    const { width, height } = this.camera;
    const size = {
      width: Math.round(width * devicePixelRatio),
      height: Math.round(height * devicePixelRatio),
    };
    if (this.#canvas.width !== size.width || this.#canvas.height !== size.height) {
      Object.assign(this.#canvas, size);
    }
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, width, height);
    context.font = "11px system-ui, sans-serif";
    this.#paintDensity(context);
    this.#paintGrid(context);
    this.#paintDots(context);
  }

  #paintDensity(context: CanvasRenderingContext2D): void {
    const most = Math.max(1, ...this.patches.map(({ count }) => count));
    for (const { area, count } of this.patches) {
      const from = this.camera.toScreen({ x: area.left, y: area.top });
      const to = this.camera.toScreen({ x: area.right, y: area.bottom });
      const [x, y] = [Math.round(from.x), Math.round(from.y)];
      context.fillStyle = `rgb(70 120 220 / ${count && 0.06 + 0.4 * Math.sqrt(count / most)})`;
      context.fillRect(x, y, Math.round(to.x) - x, Math.round(to.y) - y);
    }
  }

  #paintGrid(context: CanvasRenderingContext2D): void {
    const { area, scale, width, height } = this.camera;
    const step = roundStep(GRID_PIXELS / scale);
    const first = { x: Math.ceil(area.left / step), y: Math.ceil(area.top / step) };
    const label = (value: number): string => String(Number(value.toPrecision(12)));
    for (let i = 0; i * GRID_PIXELS < Math.max(width, height); i++) {
      const lines = { x: (first.x + i) * step, y: (first.y + i) * step };
      const { x, y } = this.camera.toScreen(lines);
      context.fillStyle = "#ffffff10";
      context.fillRect(Math.round(x), 0, 1, height);
      context.fillRect(0, Math.round(y), width, 1);
      context.fillStyle = "#7b899d";
      context.fillText(label(lines.x), x + 4, height - 6);
      if (y < height - 20) context.fillText(label(lines.y), 5, y - 4);
    }
  }

  #paintDots(context: CanvasRenderingContext2D): void {
    const dots = this.#onScreen();
    for (const { at, colour } of dots) {
      context.fillStyle = colour;
      if (dots.length > MOST_ROUND_DOTS) {
        context.fillRect(at.x - 1.5, at.y - 1.5, 3, 3);
      } else {
        context.beginPath();
        context.arc(at.x, at.y, 4, 0, 2 * Math.PI);
        context.fill();
      }
    }
    const chosen = dots.find(({ entity }) => entity === this.selected);
    if (!chosen) return;
    context.fillStyle = context.strokeStyle = "#fff";
    context.lineWidth = 1.5;
    context.beginPath();
    context.arc(chosen.at.x, chosen.at.y, 9, 0, 2 * Math.PI);
    context.stroke();
    context.fillText(`#${chosen.entity}`, chosen.at.x + 13, chosen.at.y + 4);
  }
}

function between(from: Point, to: Point, progress: number): Point {
  if (progress === 1) return to;
  return { x: from.x + (to.x - from.x) * progress, y: from.y + (to.y - from.y) * progress };
}
