// The choice of world and tab, the clock and its controls.

import { Plots, type Stats } from "./plots.js";
import { openWorld, readAddress, writeAddress } from "./ui/address.js";
import { byId, offer, render } from "./ui/dom.js";
import { formatCount } from "./ui/format.js";
import type { Inspection } from "./world/inspection.js";

export function showStatus(state: "running" | "paused" | "reconnecting"): void {
  const status = byId("status", HTMLElement);
  status.dataset.state = state;
  render(status, state);
}

function startTabs(inspection: Inspection): void {
  const buttons = [...document.querySelectorAll<HTMLElement>("[data-tab]")];
  const show = (chosen: HTMLElement | undefined): void => {
    for (const button of buttons) {
      button.setAttribute("aria-current", String(button === chosen));
      byId(button.dataset.tab ?? "", HTMLElement).hidden = button !== chosen;
    }
  };
  for (const button of buttons) {
    button.onclick = () => {
      show(button);
      writeAddress("tab", button.dataset.tab ?? "");
      inspection.refresh();
    };
  }
  show(buttons.find(({ dataset }) => dataset.tab === readAddress("tab")) ?? buttons[0]);
}

function startWorlds(inspection: Inspection): void {
  const select = byId("worlds", HTMLSelectElement);
  const { world } = inspection.client.joined;
  offer(select, [[world, world]]);
  select.onchange = () => openWorld(select.value);
  inspection.poll({
    panel: select,
    periodMs: 5000,
    async run() {
      const worlds = await inspection.client.worlds();
      const names = [...new Set([world, ...worlds.map(({ name }) => name)])].sort();
      offer(
        select,
        names.map((name) => [name, name]),
      );
    },
  });
}

function showCount(id: string, count: number): void {
  const badge = byId(id, HTMLElement);
  badge.hidden = count === 0;
  render(badge, formatCount(count));
}

function startClock(inspection: Inspection): void {
  const pause = byId("pause", HTMLButtonElement);
  const step = byId("step", HTMLButtonElement);
  const plots = new Plots(byId("plots", HTMLElement));
  step.onclick = () => {
    inspection.act((client) => client.step(Number(byId("steps", HTMLInputElement).value)));
  };
  inspection.poll({
    panel: byId("clock", HTMLElement),
    periodMs: 250,
    async run() {
      const stats = await inspection.client.request<Stats>("stats");
      const { number, paused } = stats.tick;
      showStatus(paused ? "paused" : "running");
      render(byId("clock", HTMLElement), `tick ${formatCount(number)}`);
      render(pause, paused ? "Resume" : "Pause");
      pause.onclick = () => inspection.act((client) => (paused ? client.resume() : client.pause()));
      step.disabled = !paused;
      showCount("error-count", stats.script_errors);
      showCount("failure-count", stats.failures);
      plots.add(stats, inspection.client.joined.epoch);
    },
  });
}

export function startHeader(inspection: Inspection): void {
  const { world, identity, role } = inspection.client.joined;
  document.title = `${world} · worldd inspector`;
  const who = [identity, role, !inspection.mayWrite && "read-only"].filter(Boolean);
  render(byId("role", HTMLElement), who.join(" · "));
  startTabs(inspection);
  startWorlds(inspection);
  startClock(inspection);
}
