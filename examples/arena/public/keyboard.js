// Keys go by their place, so WASD is the same shape on every layout.

/** @type {Record<string, string>} */
const ALIASES = { KeyW: "ArrowUp", KeyA: "ArrowLeft", KeyS: "ArrowDown", KeyD: "ArrowRight" };

export class Keyboard {
  /** @type {Set<string>} */
  #held = new Set();

  /** @param {(code: string) => void} onPress Not called for keys typed into a text box. */
  constructor(onPress) {
    addEventListener("keydown", (event) => {
      const { code, target } = event;
      if (target instanceof HTMLInputElement) {
        if (code === "Escape") target.blur();
      } else if (!event.ctrlKey && !event.metaKey && !event.altKey) {
        if (/^(Arrow|Space$|Enter$)/.test(code)) event.preventDefault();
        this.#held.add(code);
        if (!event.repeat) onPress(code);
      }
    });
    addEventListener("keyup", ({ code }) => this.#held.delete(code));
    // The key's release would go to another window.
    addEventListener("blur", () => this.#held.clear());
  }

  /** @param {string} code */
  holds(code) {
    return [...this.#held].some((held) => (ALIASES[held] ?? held) === code);
  }

  get direction() {
    return {
      dx: Number(this.holds("ArrowRight")) - Number(this.holds("ArrowLeft")),
      dy: Number(this.holds("ArrowDown")) - Number(this.holds("ArrowUp")),
    };
  }
}
