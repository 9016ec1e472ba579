// Draws the world of ../world.lua, and walks by the arrow keys. The daemon serves /worldd.js.
import { Interpolation, WorlddError, connect, newKey } from "/worldd.js";

/**
 * `worldctl codegen --lang ts` writes this type for you, once the game has grown.
 * @typedef {object} Game
 * @property {{ Position: { x: number, y: number }, Player: { name: string, score: number }, Coin: true }} components
 * @property {{ walk: { x: number, y: number } }} commands
 */

const SIZE = 20;
const MARGIN = 2;
const HELP = "Walk with the arrow keys. Each window is another player.";

const status = /** @type {HTMLElement} */ (document.querySelector("p"));
const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
/** @type {Set<string>} */
const held = new Set();

addEventListener("error", ({ message }) => (status.textContent = message));

/** @returns {Promise<import("/worldd.js").Client<Game>>} */
async function join() {
  /** @type {import("/worldd.js").ClientOptions} */
  const options = {
    storage: sessionStorage,
    onState(state, cause) {
      status.textContent = state === "ready" ? HELP : `${state}: ${cause?.message}`;
      walk();
    },
  };
  const identity = sessionStorage.getItem("identity") ?? `player-${newKey().slice(0, 4)}`;
  sessionStorage.setItem("identity", identity);
  try {
    return await connect({ ...options, identity });
  } catch (error) {
    // With auth on nobody picks an identity, so come as a guest.
    if (error instanceof WorlddError && error.code === "forbidden") return connect(options);
    throw error;
  }
}

function walk() {
  const x = Number(held.has("ArrowRight")) - Number(held.has("ArrowLeft"));
  const y = Number(held.has("ArrowDown")) - Number(held.has("ArrowUp"));
  client.notify("call", "walk", { x, y });
}

function draw() {
  requestAnimationFrame(draw);
  const scale = canvas.width / (SIZE + 2 * MARGIN);
  pen.clearRect(0, 0, canvas.width, canvas.height);
  pen.font = "22px system-ui, sans-serif";
  pen.textAlign = "center";
  for (const [entity, { Player }] of things.entities) {
    const position = positions.get(entity);
    if (!position) continue;
    const [x, y] = [(position.x + MARGIN) * scale, (position.y + MARGIN) * scale];
    pen.fillStyle = Player ? `hsl(${entity * 137.5} 80% 68%)` : "#ffd166";
    pen.beginPath();
    pen.arc(x, y, (Player ? 0.6 : 0.3) * scale, 0, 2 * Math.PI);
    pen.fill();
    if (Player) pen.fillText(`${Player.name}: ${Player.score}`, x, y - scale);
  }
}

const client = await join();
const things = await client.subscribe({ all: ["Position"] });
const positions = new Interpolation(things, "Position");

addEventListener("keydown", ({ key, repeat }) => {
  held.add(key);
  if (!repeat) walk();
});
addEventListener("keyup", ({ key }) => {
  held.delete(key);
  walk();
});
addEventListener("blur", () => {
  held.clear();
  walk();
});
status.textContent = HELP;
walk();
draw();
