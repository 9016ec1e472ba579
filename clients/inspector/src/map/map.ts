// The live map: it follows the part in view of what the query matches.

import { byId, offer, render } from "../ui/dom.js";
import { formatCount } from "../ui/format.js";
import type { Catalog } from "../world/catalog.js";
import type { Inspection } from "../world/inspection.js";
import { EVERYWHERE, areaAround, steer } from "./camera.js";
import { Colours, colourChoices } from "./colours.js";
import { Density } from "./density.js";
import { Scene } from "./scene.js";
import { Survey } from "./survey.js";

class LiveMap {
  readonly #inspection: Inspection;
  readonly #canvas = byId("map-canvas", HTMLCanvasElement);
  readonly #componentChoice = byId("map-component", HTMLSelectElement);
  readonly #colourChoice = byId("map-colour", HTMLSelectElement);
  readonly #scene = new Scene(this.#canvas);
  #catalog: Catalog | undefined;
  #survey: Survey | undefined;
  #colours: Colours | undefined;
  /** Only while more are in view than are drawn. */
  #density: Density | undefined;
  /** Once fitted, the view makes room for strays, until the user moves it. */
  #framing: "wanted" | "fitted" | "free" = "wanted";

  constructor(inspection: Inspection) {
    this.#inspection = inspection;
  }

  start(): void {
    const inspection = this.#inspection;
    const scene = this.#scene;
    const panel = this.#canvas;
    const failed = (message: string): void => this.#showNothing(message);
    const poll = inspection.poll({ panel, periodMs: 100, run: () => this.#follow(), failed });
    inspection.poll({ panel, periodMs: 30, run: () => this.#shade(), failed });
    const fit = (): void => {
      this.#framing = "wanted";
      poll.now();
    };
    byId("map-fit", HTMLElement).onclick = fit;
    this.#componentChoice.onchange = fit;
    this.#colourChoice.onchange = () => poll.now();
    const moved = (): void => {
      this.#framing = "free";
      scene.repaint();
    };
    steer(panel, scene.camera, moved, (pixel) => inspection.select(scene.pick(pixel)));
  }

  /** Catches up with the schema, the query and the two choices. */
  #prepare(): [Survey, Colours] {
    const { client, catalog, query } = this.#inspection;
    if (catalog !== this.#catalog) {
      offer(
        this.#componentChoice,
        catalog.positions.map((name) => [name, name]),
        "Position",
      );
      offer(this.#colourChoice, colourChoices(catalog));
      [this.#catalog, this.#survey, this.#colours] = [catalog, undefined, undefined];
    }
    const component = this.#componentChoice.value;
    if (this.#survey?.query !== query || this.#survey.component !== component) {
      this.#survey = new Survey(client, catalog, query, component);
      this.#density = undefined;
    }
    if (this.#colours?.choice !== this.#colourChoice.value) {
      this.#colours = new Colours(catalog, this.#colourChoice.value);
    }
    return [this.#survey, this.#colours];
  }

  async #follow(): Promise<void> {
    const [survey, colours] = this.#prepare();
    const scene = this.#scene;
    byId("map-controls", HTMLElement).hidden = !survey.component;
    if (!survey.component) {
      this.#showNothing("No component has numbers x and y.");
      return;
    }
    if (this.#framing === "wanted") {
      const bounds = await survey.bounds();
      if (!bounds) {
        this.#showNothing(`Nothing that matches has ${survey.component}.`);
        return;
      }
      scene.measure();
      scene.camera.fit(bounds);
      this.#framing = "fitted";
    }
    await this.#draw(survey, colours);
  }

  async #draw(survey: Survey, colours: Colours): Promise<void> {
    const scene = this.#scene;
    const { camera } = scene;
    const area = this.#framing === "fitted" && !this.#density ? EVERYWHERE : camera.area;
    const { rows, total } = await survey.sample(area, colours.components);
    const isCrowded = total > rows.length;
    const fills = colours.assign(rows.map(([, values]) => values));
    const dots = rows.flatMap(([entity, values], i) => {
      const at = survey.pointOf(values);
      return at ? { entity, at, colour: fills[i] ?? "" } : [];
    });
    if (this.#framing === "fitted" && !dots.every(({ at }) => camera.shows(at))) {
      camera.fit(areaAround(dots.map(({ at }) => at)));
    }
    this.#density = isCrowded ? (this.#density ?? new Density(survey)) : undefined;
    scene.patches = this.#density?.patches ?? [];
    scene.selected = this.#inspection.selected;
    scene.show(dots);
    render(byId("map-legend", HTMLElement), ...colours.legend());
    render(
      byId("map-note", HTMLElement),
      `${formatCount(total)} in view`,
      isCrowded &&
        ` · oldest ${formatCount(rows.length)} drawn · density ${this.#density?.percent ?? 0}% counted`,
    );
  }

  async #shade(): Promise<void> {
    const density = this.#density;
    if ((await density?.advance(this.#scene.camera.area)) && density === this.#density) {
      this.#scene.patches = density?.patches ?? [];
      this.#scene.repaint();
    }
  }

  #showNothing(reason: string): void {
    this.#density = undefined;
    this.#scene.patches = [];
    this.#scene.show([]);
    render(byId("map-legend", HTMLElement));
    render(byId("map-note", HTMLElement), reason);
  }
}

export function startMap(inspection: Inspection): void {
  new LiveMap(inspection).start();
}
