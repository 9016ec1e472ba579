// The shop's panel. The game sends the wares, and decides each sale.
import { byId, make } from "./dom.js";

/** @import { Values } from "./rules.js" */
/** @typedef {{ name: string, price: number, gives: Values }} Ware */

/** @param {Values} gives */
function describe({ Weapon, Shield, Armor }) {
  if (Weapon) return `${Weapon.damage} damage, range ${Weapon.range}`;
  if (Shield) return "Halves blows until broken";
  return Armor ? `${Armor.value} off every blow` : "";
}

export class Shop {
  #panel = byId("shop", HTMLElement);
  /** @type {{ ware: Ware, button: HTMLButtonElement }[]} */
  #shelf = [];
  #buy;

  /** @param {(ware: string) => void} buy */
  constructor(buy) {
    this.#buy = buy;
  }

  /** @param {Ware[]} wares */
  open(wares) {
    this.#shelf = wares.map((ware, i) => {
      const button = make("button", make("kbd", `${i + 1}`), make("span", ware.name));
      button.append(make("b", `${ware.price}`), make("small", describe(ware.gives)));
      button.addEventListener("click", () => this.pick(i));
      return { ware, button };
    });
    byId("wares", HTMLElement).replaceChildren(...this.#shelf.map(({ button }) => button));
    this.#panel.hidden = false;
  }

  close() {
    this.#panel.hidden = true;
  }

  /** @param {number} index */
  pick(index) {
    const offer = this.#shelf[index];
    if (offer && !this.#panel.hidden) this.#buy(offer.ware.name);
  }

  /** @param {number} gold */
  setPurse(gold) {
    for (const { ware, button } of this.#shelf) button.disabled = gold < ware.price;
  }
}
