// Which part of the world the canvas shows. As in a canvas, y grows downwards.

export interface Point {
  x: number;
  y: number;
}

export interface Area {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

export const EVERYWHERE: Area = {
  left: -Infinity,
  top: -Infinity,
  right: Infinity,
  bottom: Infinity,
};

export function areaAround(points: Point[]): Area {
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  return {
    left: Math.min(...xs),
    top: Math.min(...ys),
    right: Math.max(...xs),
    bottom: Math.max(...ys),
  };
}

const FIT_SHARE = 0.86;
const DRAG_PIXELS = 4;
/** The least width of a pixel, as a share of the coordinates, which keeps arithmetic exact enough. */
const FINEST = 1e-9;
const LEAST_SCALE = 1e-36;

export class Camera {
  /** Pixels to a unit of the world. */
  scale = 1;
  width = 0;
  height = 0;
  #centre: Point = { x: 0, y: 0 };

  get area(): Area {
    const from = this.toWorld({ x: 0, y: 0 });
    const to = this.toWorld({ x: this.width, y: this.height });
    return { left: from.x, top: from.y, right: to.x, bottom: to.y };
  }

  toScreen({ x, y }: Point): Point {
    return {
      x: (x - this.#centre.x) * this.scale + this.width / 2,
      y: (y - this.#centre.y) * this.scale + this.height / 2,
    };
  }

  toWorld({ x, y }: Point): Point {
    return {
      x: (x - this.width / 2) / this.scale + this.#centre.x,
      y: (y - this.height / 2) / this.scale + this.#centre.y,
    };
  }

  fit({ left, top, right, bottom }: Area): void {
    this.#centre = { x: left / 2 + right / 2, y: top / 2 + bottom / 2 };
    const scale = Math.min(this.width / (right - left), this.height / (bottom - top));
    this.#rescale(Number.isFinite(scale) ? FIT_SHARE * scale : 20);
  }

  shows(point: Point): boolean {
    const { x, y } = this.toScreen(point);
    return x >= 0 && x <= this.width && y >= 0 && y <= this.height;
  }

  pan(pixels: Point): void {
    this.#centre = this.toWorld({ x: this.width / 2 - pixels.x, y: this.height / 2 - pixels.y });
  }

  zoom(factor: number, around: Point): void {
    const held = this.toWorld(around);
    this.#rescale(this.scale * factor);
    const moved = this.toScreen(held);
    this.pan({ x: around.x - moved.x, y: around.y - moved.y });
  }

  #rescale(scale: number): void {
    const size = Math.max(1, Math.abs(this.#centre.x), Math.abs(this.#centre.y));
    this.scale = Math.min(Math.max(scale, LEAST_SCALE), 1 / (size * FINEST));
  }
}

/** Dragging pans, the wheel or a double click zooms, and a click picks. */
export function steer(
  canvas: HTMLCanvasElement,
  camera: Camera,
  moved: () => void,
  picked: (at: Point) => void,
): void {
  const pointOf = (event: MouseEvent): Point => ({ x: event.offsetX, y: event.offsetY });
  let held: Point | undefined;
  let dragged = false;
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    [held, dragged] = [pointOf(event), false];
  };
  canvas.onpointermove = (event) => {
    if (!held) return;
    const pixels = { x: event.offsetX - held.x, y: event.offsetY - held.y };
    dragged ||= Math.hypot(pixels.x, pixels.y) > DRAG_PIXELS;
    if (!dragged) return;
    held = pointOf(event);
    camera.pan(pixels);
    moved();
  };
  canvas.onlostpointercapture = () => (held = undefined);
  canvas.onclick = (event) => {
    if (!dragged) picked(pointOf(event));
  };
  canvas.ondblclick = (event) => {
    camera.zoom(event.shiftKey ? 1 / 2 : 2, pointOf(event));
    moved();
  };
  canvas.onwheel = (event) => {
    event.preventDefault();
    const pixels = event.deltaMode === event.DOM_DELTA_PIXEL ? event.deltaY : 30 * event.deltaY;
    camera.zoom(Math.exp(-pixels / 400), pointOf(event));
    moved();
  };
}
