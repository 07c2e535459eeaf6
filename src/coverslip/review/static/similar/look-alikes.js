// After a correction, offers the same one for the cells that look alike and that the model took for the same.
// It asks of each in turn, since most of them are rightly what the model says (benchmarks/look_alikes.py).
import { element, fill } from "../common/dom.js";
import { plural } from "../common/format.js";
import { showError, showNotice } from "../common/messages.js";
import { button, hint } from "../common/widgets.js";
import { hasPicture, Tiles } from "../gallery/tiles.js";
import { neighboursOf } from "./neighbours.js";

const MOST_OFFERED = 6;

function standing({ label, candidate }) {
  return candidate ? "not counted" : `counted as ${label}`;
}

export class LookAlikes {
  element = element("aside", { id: "look-alikes", "aria-label": "Look-alikes", hidden: true });
  #review;
  #used;
  #tiles;
  #label;
  #open = []; // each `object` that she has not yet answered for, with its `tile`. The first is being asked about.
  #ownEdits = 0; // that are on their way
  #commands = {
    y: () => this.#accept(this.#open.slice(0, 1)),
    Y: () => this.#accept(this.#open),
    u: () => this.#settle(this.#open.slice(0, 1), "left"),
    Escape: () => this.#withdraw(),
  };

  /** `used` is called after a click, which has taken the keyboard from the pictures. */
  constructor(review, used) {
    this.#review = review;
    this.#used = used;
    this.#tiles = new Tiles(review, null);
    review.addEventListener("change", () => this.#ownEdits === 0 && this.#withdraw());
    review.addEventListener("corrected", ({ detail }) => this.#search(detail));
  }

  /** Returns whether it used the key. */
  press(key) {
    const command = this.#open.length > 0 && this.#commands[key];
    if (command) {
      command();
    }
    return Boolean(command);
  }

  /** `objects` are as they were before they got `label`. */
  async #search({ objects, label }) {
    const review = this.#review;
    // No offer takes a flag off a cell.
    const examples = objects.filter(
      (object) => (object.label !== label || object.candidate) && !review.losesFlag(object, label),
    );
    if (!review.hasEmbeddings || examples.length === 0 || review.pending > 0) {
      return;
    }
    const { revision } = review.state;
    // Nobody asked for the offer, so nobody is told if there is none.
    const neighbours = await neighboursOf(review, examples).catch(() => []);
    const takenForSame = (object) =>
      examples.some((example) => example.label === object.label && example.candidate === object.candidate);
    const offered = neighbours.filter(({ object, alike }) => alike && !object.edited && takenForSame(object));
    if (offered.length > 0 && review.state.revision === revision && review.pending === 0) {
      this.#show(offered.slice(0, MOST_OFFERED), label);
    }
  }

  #show(offered, label) {
    this.#label = label;
    this.#open = offered.map(({ object }) => ({ object, tile: this.#tiles.ofItem(object, false) }));
    const tiles = this.#open.map(({ tile }) => tile);
    for (const tile of tiles) {
      tile.dataset.answer = "";
    }
    const answer = (text, key, shortcut = key) => {
      const press = () => {
        this.press(key);
        this.#used();
      };
      return button(text, press, { shortcut });
    };
    const list = { class: "tiles", role: "listbox", "aria-label": "Look-alikes" };
    fill(
      this.element,
      element("h2", {}, label ? `Also ${label}?` : "Reject these too?"),
      hint(`Look-alikes, now ${[...new Set(offered.map(({ object }) => standing(object)))].join(" or ")}.`),
      element("div", { ...list, onclick: ({ target }) => this.#askAbout(target.closest(".tile")) }, tiles),
      element(
        "div",
        { class: "answers" },
        answer("Yes, this one", "y"),
        answer("Unchanged", "u"),
        answer("Yes to all", "Y", "⇧y"),
        answer("Close", "Escape", "Esc"),
      ),
    );
    this.element.hidden = false;
    this.#markFirst();
  }

  #askAbout(tile) {
    this.#open.sort((a, b) => (b.tile === tile) - (a.tile === tile));
    this.#markFirst();
    this.#used();
  }

  #markFirst() {
    for (const tile of this.element.querySelectorAll(".tile")) {
      tile.ariaSelected = tile === this.#open[0].tile;
    }
  }

  async #accept(entries) {
    if (!entries.every(({ tile }) => hasPicture(tile))) {
      showError("Nothing was changed, because a picture has not loaded.");
      return;
    }
    const label = this.#label;
    const objects = entries.map(({ object }) => object);
    this.#settle(entries, "accepted");
    this.#ownEdits += 1;
    const stored = await this.#review.label(objects, label);
    this.#ownEdits -= 1;
    if (stored) {
      const count = plural(objects.length, "look-alike");
      showNotice(
        label ? `${count} now ${objects.length === 1 ? "counts" : "count"} as ${label}.` : `${count} rejected.`,
      );
    } else {
      this.#withdraw();
    }
  }

  // An answered picture keeps its place, so that nothing moves under her eyes.
  #settle(entries, answer) {
    for (const { tile } of entries) {
      tile.dataset.answer = answer;
    }
    this.#open = this.#open.filter((entry) => !entries.includes(entry));
    if (this.#open.length > 0) {
      this.#markFirst();
    } else {
      this.#withdraw();
    }
  }

  #withdraw() {
    this.#open = [];
    this.element.hidden = true;
    fill(this.element);
  }
}
