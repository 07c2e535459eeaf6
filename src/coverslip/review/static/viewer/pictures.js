// Pictures that are fetched as they are wanted, a few at a time, and kept for a while.
import { getPicture } from "../common/api.js";

const AT_ONCE = 4; // a browser has six connections, and an edit must not wait for one

export class Pictures {
  #kept = new Map(); // by address, the least recently used first
  #loading = new Set();
  #errors = new Map();
  #capacity;
  #arrived;

  /** `arrived` is called after each has come or failed. */
  constructor(capacity, arrived) {
    this.#capacity = capacity;
    this.#arrived = arrived;
  }

  /** Undefined unless it is here. */
  get(url) {
    const picture = this.#kept.get(url);
    if (picture) {
      this.#kept.delete(url);
      this.#kept.set(url, picture);
    }
    return picture;
  }

  /** Begins to fetch the first of these that are missing. Returns whether all are `ready`, and any `error`. */
  want(urls) {
    const missing = urls.filter((url) => !this.get(url));
    const untried = missing.filter((url) => !this.#loading.has(url) && !this.#errors.has(url));
    for (const url of untried.slice(0, AT_ONCE - this.#loading.size)) {
      this.#load(url);
    }
    for (const url of [...this.#kept.keys()].slice(0, -Math.max(this.#capacity, urls.length))) {
      this.#kept.get(url).close();
      this.#kept.delete(url);
    }
    return { ready: missing.length === 0, error: missing.map((url) => this.#errors.get(url)).find(Boolean) };
  }

  forgetErrors() {
    this.#errors.clear();
  }

  async #load(url) {
    this.#loading.add(url);
    try {
      this.#kept.set(url, await getPicture(url));
    } catch (error) {
      this.#errors.set(url, error.message);
    }
    this.#loading.delete(url);
    this.#arrived();
  }
}
