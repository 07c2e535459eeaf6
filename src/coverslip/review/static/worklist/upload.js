// Copies files to the server while the details are typed. The server says what it makes of them.
import { get, send } from "../common/api.js";
import { number } from "../common/format.js";

// The server refuses that one file for good.
const REFUSALS = [400, 413];

// What the browser knows to be something else is not copied at all.
function mayBeImage({ type }) {
  return /^(image\/|application\/octet-stream$|$)/.test(type);
}

/** Fires "change" as its `progress`, `failure` or `arrivals` do. */
export class Upload extends EventTarget {
  progress = null;
  /** Why the copying stopped. `resume` goes on from there. */
  failure = "";
  /** The server's account of what it has, or null. */
  arrivals = null;
  /** The reason for each file that was never copied, by its path. */
  refused = new Map();
  #limits;
  #joins;
  #files = new Set();
  #key = null;
  #work = Promise.resolve();

  /** `joins` names the case that the files are for, if that exists already. */
  constructor(limits, joins = "") {
    super();
    this.#limits = limits;
    this.#joins = joins;
  }

  add(dropped) {
    const reasons = new Map(dropped.map((entry) => [entry, this.#reasonAgainst(entry.file)]));
    const fresh = dropped.filter((entry) => !reasons.get(entry));
    if (this.#files.size + fresh.length > this.#limits.photographs) {
      throw new Error(`A case may have up to ${number(this.#limits.photographs)} photographs, so none was added.`);
    }
    for (const [{ path }, reason] of reasons) {
      if (reason) {
        this.refused.set(path, reason);
      }
    }
    // The server tells a file that was dropped twice by its content.
    for (const entry of fresh) {
      this.#files.add({ ...entry, sent: false });
    }
    this.resume();
  }

  resume() {
    this.#work = this.#work.then(() => this.#copy());
    return this.#work;
  }

  /** Waits until all has arrived, and gives what a request needs to take it. Throws if it makes no case. */
  async finished() {
    await this.resume();
    const problem = this.failure || this.arrivals?.refusal;
    if (problem) {
      throw new Error(problem);
    }
    return { upload: this.#key ?? "", files: this.arrivals?.files.length ?? 0 };
  }

  /** The server has taken the files, so there is nothing to clear away. */
  taken() {
    this.#key = null;
  }

  clear() {
    this.#files.clear();
    this.refused.clear();
    this.#work = this.#work.then(async () => {
      if (this.#key) {
        // If this fails, the server clears the files away later.
        await send(`/api/uploads/${this.#key}`, {}, "DELETE").catch(() => null);
      }
      this.#key = null;
      this.#set({ arrivals: null, failure: "" });
    });
  }

  #set(values) {
    Object.assign(this, values);
    this.dispatchEvent(new Event("change"));
  }

  #reasonAgainst(file) {
    const { large_suffixes: suffixes, large_megabytes: large, megabytes } = this.#limits;
    const name = file.name.toLowerCase();
    const mayBeLarge = suffixes.some((suffix) => name.endsWith(suffix));
    const limit = mayBeLarge ? large : megabytes;
    if (!(mayBeImage(file) || mayBeLarge || /\.(ini|opt)$/.test(name))) {
      return "It is not an image.";
    }
    return file.size > limit * 1e6 ? `It is over the limit of ${number(limit)} MB.` : "";
  }

  async #copy() {
    const entries = [...this.#files];
    try {
      for (const [done, entry] of entries.entries()) {
        if (!entry.sent && this.#files.has(entry)) {
          const remark = entries.length > 1 ? `${done + 1} of ${entries.length}` : entry.file.name;
          this.#set({ failure: "", progress: { stage: "Copying", fraction: done / entries.length || null, remark } });
          await this.#send(entry);
        }
      }
      const arrivals = this.#key && (await get(`/api/uploads/${this.#key}?case=${encodeURIComponent(this.#joins)}`));
      this.#set({ arrivals, failure: "", progress: null });
    } catch (error) {
      if (error.status === 404) {
        // The server has cleared an upload away that lay for an hour.
        this.#key = null;
        for (const entry of this.#files) {
          entry.sent = false;
        }
      }
      this.#set({ failure: error.message, progress: null });
    }
  }

  async #send(entry) {
    const { path, file } = entry;
    this.#key ??= (await send("/api/uploads")).key;
    try {
      await send(`/api/uploads/${this.#key}?file=${encodeURIComponent(path)}`, file, "PUT");
      entry.sent = true;
    } catch (error) {
      const reason = REFUSALS.includes(error.status) ? error.message : await whyUnreadable(file);
      if (!reason) {
        throw error;
      }
      this.#files.delete(entry);
      this.refused.set(path, reason);
    }
  }
}

async function whyUnreadable(file) {
  try {
    await file.slice(0, 1).arrayBuffer();
    return "";
  } catch {
    return "It was moved or changed after it was chosen.";
  }
}
