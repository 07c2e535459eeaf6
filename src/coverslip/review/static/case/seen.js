// What the reviewer has had before her eyes. A signed report pictures nothing else, and says how much she left unseen.
import { send } from "../common/api.js";

// A picture is seen if it shows at two looks in a row. One that is scrolled past is not.
const LOOK_MS = 500;

export class Seen {
  #review;
  #keys;
  #unstored = new Set();

  constructor(review, keys) {
    this.#review = review;
    this.#keys = new Set(keys);
  }

  has(key) {
    return this.#keys.has(key);
  }

  add(key) {
    if (!this.has(key)) {
      this.#keys.add(key);
      this.#unstored.add(key);
    }
  }

  /** The keys of the objects and fields seen so far. */
  snapshot() {
    return new Set(this.#keys);
  }

  /** `inSight` gives the keys of what shows now, with its picture. */
  watch(inSight, signal) {
    let before = new Set();
    let storing = false;
    const look = async () => {
      const covered = document.hidden || document.querySelector("dialog[open]");
      const now = new Set(covered ? [] : inSight());
      for (const key of [...now].filter((each) => before.has(each))) {
        this.add(key);
      }
      before = now;
      if (!storing) {
        storing = true;
        // What could not be stored goes with the next, and at the latest before signing.
        await this.store().catch(() => null);
        storing = false;
      }
    };
    const timer = setInterval(look, LOOK_MS);
    signal.addEventListener("abort", () => clearInterval(timer));
  }

  async store() {
    const keys = [...this.#unstored];
    if (keys.length > 0) {
      await send(`${this.#review.url}/seen`, { result: this.#review.state.result, keys });
    }
    for (const key of keys) {
      this.#unstored.delete(key);
    }
  }
}
