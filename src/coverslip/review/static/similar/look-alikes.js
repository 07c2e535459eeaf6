// After a correction, offers the same one for the cells that look alike and that the model took for the same.
import { element, fill } from "../common/dom.js";
import { plural } from "../common/format.js";
import { showError, showNotice } from "../common/messages.js";
import { button, hint } from "../common/widgets.js";
import { hasPicture, Tiles } from "../gallery/tiles.js";
import { neighboursOf } from "./neighbours.js";

const MOST_OFFERED = 6;

export class LookAlikes {
  element = element("aside", { id: "look-alikes", "aria-label": "Look-alikes", hidden: true });
  #review;
  #used;
  #tiles;
  #offer = null; // its `label`, and `entries` of an `object` and a `tile`

  /** `used` is called after a click, which has taken the keyboard from the pictures. */
  constructor(review, used) {
    this.#review = review;
    this.#used = used;
    this.#tiles = new Tiles(review, null);
    review.addEventListener("change", () => this.#withdraw());
    review.addEventListener("corrected", ({ detail }) => this.#search(detail));
  }

  /** Returns whether it used the key. */
  press(key) {
    if (!this.#offer) {
      return false;
    }
    if (key === "y") {
      this.#accept();
    } else if (key === "Escape") {
      this.#withdraw();
    } else {
      return false;
    }
    return true;
  }

  /** `objects` are as they were before they got `label`. */
  async #search({ objects, label }) {
    const review = this.#review;
    // A flag is taken off one cell at a time, or in a selection of her own.
    const examples = objects.filter(
      (object) => (object.label !== label || object.candidate) && !review.losesFlag(object, label),
    );
    if (!review.hasEmbeddings || examples.length === 0 || review.pending > 0) {
      return;
    }
    const { revision } = review.state;
    // Nobody asked for the offer, so nobody is told if there is none.
    const neighbours = await neighboursOf(review, examples).catch(() => []);
    const sameMistake = (object) =>
      examples.some((example) => example.label === object.label && example.candidate === object.candidate);
    const offered = neighbours.filter(({ object, alike }) => alike && !object.edited && sameMistake(object));
    if (offered.length > 0 && review.state.revision === revision && review.pending === 0) {
      this.#show(offered.slice(0, MOST_OFFERED), label);
    }
  }

  #show(offered, label) {
    const entries = offered.map(({ object }) => ({ object, tile: this.#tiles.ofItem(object, true) }));
    this.#offer = { label, entries };
    const tiles = entries.map(({ tile }) => tile);
    for (const tile of tiles) {
      tile.ariaSelected = true;
    }
    const clicked = (action) => (event) => {
      action(event);
      this.#used();
    };
    const toggle = ({ target, detail }) => {
      const tile = target.closest(".tile");
      if (tile && detail < 2) {
        tile.ariaSelected = tile.ariaSelected !== "true";
      }
    };
    const list = { class: "tiles", role: "listbox", "aria-multiselectable": "true", "aria-label": "Look-alikes" };
    const yes = clicked(() => this.#accept());
    const no = clicked(() => this.#withdraw());
    fill(
      this.element,
      element("h2", {}, label ? `Are these ${label} too?` : "Reject these too?"),
      element("div", { ...list, onclick: clicked(toggle) }, tiles),
      hint("Click a picture to leave it as it is."),
      element(
        "div",
        { class: "actions" },
        button("Yes", yes, { shortcut: "y", class: "primary" }),
        button("No", no, { shortcut: "Esc" }),
      ),
    );
    this.element.hidden = false;
  }

  async #accept() {
    const { label, entries } = this.#offer;
    const chosen = entries.filter(({ tile }) => tile.ariaSelected === "true");
    if (!chosen.every(({ tile }) => hasPicture(tile))) {
      showError("Nothing was changed, because a picture has not loaded.");
      return;
    }
    this.#withdraw();
    const objects = chosen.map(({ object }) => object);
    if (objects.length > 0 && (await this.#review.label(objects, label))) {
      const count = plural(objects.length, "look-alike");
      showNotice(label ? `${count} changed to ${label}.` : `${count} rejected.`);
    }
  }

  #withdraw() {
    this.#offer = null;
    this.element.hidden = true;
    fill(this.element);
  }
}
