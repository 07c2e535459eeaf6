// A slide's pixels. Only the tiles in view are fetched, and until they come, coarser ones or the overview stand in.
import { tell } from "./dom.js";
import { overlap } from "./shapes.js";

const KEPT = 160, RETRY_MS = 5000;
const AT_ONCE = 4;  // a browser has six connections, and an edit must not wait for one

async function fetchPicture(url) {
  const response = await fetch(url).catch(() => {
    throw new Error("The server does not answer. Is coverslip serve still running?");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return createImageBitmap(await response.blob());
}

export class Tiles {
  #kept = new Map();  // by address, the least recently drawn first
  #loading = new Set();
  #failed = new Set();

  constructor(review, arrived) {
    Object.assign(this, { ...review.slide, url: `${review.url}/slide`, arrived });
  }

  get busy() {
    return this.#loading.size > 0;
  }

  // `unit` is the slide's pixels for each of the canvas's. `place` gives a box's rectangle on the canvas.
  paint(context, view, unit, place) {
    const whole = { address: "overview", box: [0, 0, this.width, this.height] }, overview = this.#kept.get(whole.address);
    const finest = Math.min(Math.max(Math.floor(Math.log2(unit) + 0.3), 0), this.levels - 1);
    // A slide without a pyramid would have to be read whole for what the overview already shows.
    const enough = overview ? this.width / overview.width <= 1.25 * Math.max(unit, 1) && unit > 1 : !this.#failed.has(whole.address);
    const wanted = enough ? [] : this.#covering(view, finest), coarser = [];
    for (let level = this.levels - 1; level > finest && !enough; level--) coarser.push(...this.#covering(view, level));
    for (const { address, box } of [whole, ...coarser, ...wanted]) {
      const picture = this.#kept.get(address);
      if (!picture) continue;
      this.#kept.delete(address);
      this.#kept.set(address, picture);
      context.drawImage(picture, ...place(box));
    }
    const lacking = [whole, ...wanted].filter(({ address }) => ![this.#kept, this.#loading, this.#failed].some((known) => known.has(address)));
    for (const { address } of lacking.slice(0, AT_ONCE - this.#loading.size)) this.#load(address);
    for (const address of [...this.#kept.keys()].slice(0, -Math.max(KEPT, 1 + coarser.length + wanted.length))) {
      this.#kept.get(address).close();
      this.#kept.delete(address);
    }
  }

  // From the middle of the view outwards.
  #covering(view, level) {
    const side = this.tile * 2 ** level, [x0, y0, x1, y1] = overlap(view, [0, 0, this.width, this.height]).map((edge) => edge / side), tiles = [];
    for (let row = Math.floor(y0); row < y1; row++) {
      for (let column = Math.floor(x0); column < x1; column++) {
        const box = [column * side, row * side, Math.min((column + 1) * side, this.width), Math.min((row + 1) * side, this.height)];
        tiles.push({ address: `tiles/${level}/${column}/${row}`, box, off: Math.hypot(2 * column + 1 - x0 - x1, 2 * row + 1 - y0 - y1) });
      }
    }
    return tiles.sort((a, b) => a.off - b.off);
  }

  async #load(address) {
    this.#loading.add(address);
    try {
      this.#kept.set(address, await fetchPicture(`${this.url}/${address}`));
    } catch (error) {
      tell(error.message);
      this.#failed.add(address);
      setTimeout(() => this.#failed.delete(address), RETRY_MS);
    }
    this.#loading.delete(address);
    this.arrived();
  }
}
