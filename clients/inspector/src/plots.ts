// The last two minutes of `stats`.

import { html, render, svg } from "./ui/dom.js";
import { formatBytes, formatCount, formatMicroseconds } from "./ui/format.js";

const SAMPLE_MS = 900;
const SPAN_MS = 120_000;
const SHORTEST_SPAN_MS = 10_000;

export interface Stats {
  entities: number;
  memory_bytes: number;
  script_errors: number;
  failures: number;
  tick: { number: number; full: number; paused: boolean; p50_us: number; p99_us: number };
  store: { last_commit_us: number };
  traffic: { connections: number; requests: number; delta_bytes: number };
}

interface Reading {
  atMs: number;
  stats: Stats;
}

interface Plot {
  title: (stats: Stats) => string;
  format: (value: number) => string;
  /** `rate` gives a counter's growth in a second. */
  series: (stats: Stats, rate: (counter: (stats: Stats) => number) => number) => number[];
}

const PLOTS: Plot[] = [
  {
    title: () => "Tick time: median, 99th percentile",
    format: formatMicroseconds,
    series: ({ tick }) => [tick.p50_us, tick.p99_us],
  },
  {
    title: () => "Ticks a second",
    format: formatCount,
    series: (_, rate) => [rate(({ tick }) => tick.full)],
  },
  {
    title: ({ traffic }) => `Requests a second · ${formatCount(traffic.connections)} connected`,
    format: formatCount,
    series: (_, rate) => [rate(({ traffic }) => traffic.requests)],
  },
  {
    title: () => "Deltas sent",
    format: (bytes) => `${formatBytes(bytes)}/s`,
    series: (_, rate) => [rate(({ traffic }) => traffic.delta_bytes)],
  },
  {
    title: () => "Last commit",
    format: formatMicroseconds,
    series: ({ store }) => [store.last_commit_us],
  },
  {
    title: (stats) => `Entities · ${formatBytes(stats.memory_bytes)}`,
    format: formatCount,
    series: (stats) => [stats.entities],
  },
];

export class Plots {
  readonly #element: HTMLElement;
  #samples: { atMs: number; values: number[][] }[] = [];
  #last: (Reading & { epoch: unknown }) | undefined;

  constructor(element: HTMLElement) {
    this.#element = element;
  }

  add(stats: Stats, epoch: unknown): void {
    const atMs = performance.now();
    // Counters start again with each opening of the world.
    const last = this.#last?.epoch === epoch ? this.#last : undefined;
    if (last && atMs - last.atMs < SAMPLE_MS) return;
    this.#last = { atMs, stats, epoch };
    if (last) {
      const rate = (counter: (stats: Stats) => number): number =>
        (1000 * (counter(stats) - counter(last.stats))) / (atMs - last.atMs);
      this.#samples = this.#samples.filter((sample) => atMs - sample.atMs < SPAN_MS);
      this.#samples.push({ atMs, values: PLOTS.map((plot) => plot.series(stats, rate)) });
    }
    render(this.#element, ...PLOTS.map((plot, i) => this.#draw(plot, i, { atMs, stats })));
  }

  #draw(plot: Plot, index: number, now: Reading): HTMLElement {
    const samples = this.#samples.map(({ atMs, values }) => ({
      atMs,
      values: values[index] ?? [],
    }));
    const latest = samples.at(-1)?.values ?? [];
    const top = Math.max(1, ...samples.flatMap(({ values }) => values));
    const spanMs = Math.max(SHORTEST_SPAN_MS, now.atMs - (samples[0]?.atMs ?? now.atMs));
    const x = (atMs: number): number => 100 - (100 * (now.atMs - atMs)) / spanMs;
    const lines = latest.map((_, series) => {
      const points = samples
        .map(({ atMs, values }) => `${x(atMs)},${98 - (90 * (values[series] ?? 0)) / top}`)
        .join(" ");
      const floor = `100,100 ${x(samples[0]?.atMs ?? 0)},100`;
      const area = svg("polygon", { points: `${points} ${floor}` });
      return svg("g", { class: `series-${series}` }, area, svg("polyline", { points }));
    });
    const figures = latest.map((value, i) =>
      html("b", { class: `series-${i}` }, plot.format(value)),
    );
    return html(
      "section",
      {
        class: "card",
        title: `From 0 to ${plot.format(top)}, over ${Math.round(spanMs / 1000)} s`,
      },
      html("h3", { class: "clip" }, plot.title(now.stats)),
      html("p", { class: "clip" }, ...figures, figures.length === 0 && "…"),
      svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, ...lines),
    );
  }
}
