// Pictures of cells, or of classified fields, in groups. Only a page of each group is drawn, however many there are.
import { classButtons, classOfKey, paletteGroup } from "../case/palette.js";
import { element, fill } from "../common/dom.js";
import { number } from "../common/format.js";
import { ARROWS, DELETE_KEYS } from "../common/keys.js";
import { showError } from "../common/messages.js";
import { button, swatch } from "../common/widgets.js";
import { REJECTED } from "./groups.js";
import { Selection } from "./selection.js";
import { hasPicture, Tiles } from "./tiles.js";

const PAGE = 48;

export class Gallery {
  #review;
  #listing;
  #page;
  #selection = new Selection();
  #tiles;
  #items = []; // drawn or not
  #limits = new Map(); // how many of each group are drawn
  #following = false; // the gallery scrolls with the cursor until the edits that moved it are drawn
  #scrollTop = 0;
  #count = element("span", { class: "soft" });
  #preface = element("div");
  #sections = element("div", {
    role: "listbox",
    "aria-multiselectable": "true",
    "aria-label": "Gallery",
    onclick: (event) => this.#click(event),
    ondblclick: (event) => event.target.closest(".tile") && this.press("Enter"),
  });
  #scroller = element("div", { class: "gallery", onscroll: () => this.#keepScroll() }, this.#preface, this.#sections);

  /** `listing` says what is shown, as `ByClass` does. `page` has `open(field, object)` and `findSimilar(objects)`. */
  constructor(review, listing, page) {
    this.#review = review;
    this.#listing = listing;
    this.#page = page;
    this.#tiles = new Tiles(review, this.#scroller);
    const onchange = () => {
      this.draw();
      this.focus();
    };
    const reject = button(review.labelsFields ? "Leave out" : "Reject", () => this.#give(null), { shortcut: "x" });
    const classes = paletteGroup("Give a class", [classButtons(review, (name) => this.#give(name)), reject]);
    const similar = button("More like this", () => this.press("/"), { shortcut: "/" });
    this.element = element(
      "div",
      { class: "view" },
      element("div", { class: "palette" }, classes, review.hasEmbeddings && paletteGroup("Search", similar)),
      element("div", { class: "toolbar", onchange }, listing.toolbar, this.#count),
      this.#scroller,
    );
  }

  focus() {
    this.#scroller.scrollTop = this.#scrollTop;
    this.#focusCursor();
  }

  /** The keys of the pictures that show. */
  inSight() {
    return this.#onScreen(this.#selection.entries)
      .filter(({ tile }) => hasPicture(tile))
      .map(({ item }) => item.key);
  }

  reveal(field, object) {
    this.#selection.moveTo((object ?? field).key);
    this.#showSelection();
    this.#selection.current?.tile.scrollIntoView({ block: "nearest" });
    this.#focusCursor();
  }

  /** Returns whether the key has a use here. */
  press(key, event) {
    const selection = this.#selection;
    const { current } = selection;
    const name = classOfKey(this.#review, key);
    if (!current) {
      return false;
    }
    if (key in ARROWS) {
      selection.step(ARROWS[key], event.shiftKey);
      selection.current.tile.focus();
    } else if (name || DELETE_KEYS.includes(key)) {
      this.#give(name ?? null);
    } else if (key === " " || key === "SelectAll") {
      this.#select(current, key === "SelectAll");
    } else if (key === "Escape" && selection.keys.size === 0 && this.#listing.leave) {
      this.#listing.leave();
    } else if (key === "Escape") {
      selection.clear();
    } else if (key === "/") {
      this.#page.findSimilar(this.#chosen);
    } else if (key === "Enter") {
      this.#page.open(current.item.field, this.#review.labelsFields ? null : current.item);
    } else {
      return false;
    }
    this.#showSelection();
    return true;
  }

  draw() {
    const hadFocus = this.#scroller.contains(document.activeElement);
    const groups = this.#listing.groups();
    const entries = [];
    const sections = [...groups].map(([name, items]) => this.#section(name, items, entries));
    const nothing = element("p", { class: "card" }, "Nothing is marked yet. Open the fields to mark objects.");
    fill(this.#sections, sections.length > 0 ? sections : nothing);
    const tileOf = (field) => this.#tiles.ofField(field, () => this.#page.open(field));
    fill(this.#preface, this.#listing.preface(tileOf));
    this.#items = [].concat(...groups.values());
    this.#selection.update(entries, this.#items);
    this.#showSelection();
    if (hadFocus) {
      this.#focusCursor();
    }
    if (this.#following) {
      this.#selection.current?.tile.scrollIntoView({ block: "nearest" });
    }
    this.#following &&= this.#review.pending > 1;
  }

  get #chosen() {
    return this.#items.filter((item) => this.#selection.covers(item));
  }

  #keepScroll() {
    if (this.#scroller.isConnected) {
      this.#scrollTop = this.#scroller.scrollTop;
    }
  }

  #focusCursor() {
    this.#selection.current?.tile.focus({ preventScroll: true });
  }

  #click(event) {
    const tile = event.target.closest(".tile");
    if (tile) {
      this.#selection.click(tile.dataset.key, event);
      this.#showSelection();
    }
  }

  #select(entry, wholeGroup) {
    if (!this.#requireInSight([entry])) {
      return;
    }
    if (wholeGroup && !entry.group) {
      showError("These are of several classes. Select them with Shift and the arrows, or with Shift and a click.");
    } else if (wholeGroup) {
      // Giving a class makes a candidate count, so those are never swept up with the counted ones.
      this.#selection.add(entry.group.filter((item) => item.candidate === entry.item.candidate));
    } else {
      this.#selection.toggle(entry);
    }
  }

  // To what is selected, or else to the one under the cursor, which then moves on to the next. Null rejects.
  #give(label) {
    const selection = this.#selection;
    const chosen = this.#chosen;
    if (chosen.length === 0 || !this.#requireInSight(selection.entries.filter(({ item }) => selection.covers(item)))) {
      return;
    }
    selection.advance();
    this.#showSelection();
    this.#focusCursor();
    this.#following = true;
    if (this.#review.labelsFields) {
      const choices = label ? { label, included: true, reviewed: true } : { included: false };
      this.#review.choose(
        chosen.map((item) => item.field),
        choices,
      );
    } else {
      this.#review.correct(chosen, label);
    }
  }

  #onScreen(entries) {
    const { top, bottom } = this.#scroller.getBoundingClientRect();
    return entries.filter(({ tile }) => {
      const box = tile.getBoundingClientRect();
      const middle = (box.top + box.bottom) / 2;
      return top < middle && middle < bottom;
    });
  }

  // Whether any of them can be seen. If none can, the first is brought into view in place of being acted on.
  #requireInSight(entries) {
    const onScreen = this.#onScreen(entries);
    if (onScreen.some(({ tile }) => hasPicture(tile))) {
      return true;
    }
    if (onScreen.length > 0) {
      this.#tiles.retry(onScreen[0].tile);
      showError("Nothing was changed, because that picture has not loaded.");
    } else {
      entries[0]?.tile.scrollIntoView({ block: "center" });
      showError("Nothing was changed, because that was out of sight. Look at it, and press the key again.");
    }
    return false;
  }

  #showSelection() {
    const { entries, keys, current } = this.#selection;
    for (const entry of entries) {
      entry.tile.ariaSelected = keys.has(entry.item.key);
      entry.tile.tabIndex = entry === current ? 0 : -1;
    }
    fill(this.#count, keys.size > 0 && `${number(keys.size)} selected`);
  }

  /** Adds what it draws to `entries`. */
  #section(name, items, entries) {
    const review = this.#review;
    const limit = this.#limits.get(name) ?? PAGE;
    const isMixed = typeof name === "symbol" && name !== REJECTED;
    const drawn = this.#listing.first(items, limit).map((item) => ({
      item,
      group: isMixed ? null : items,
      tile: this.#tiles.ofItem(item, isMixed),
    }));
    entries.push(...drawn);
    const showMore = () => {
      this.#limits.set(name, limit + 5 * PAGE);
      this.draw();
    };
    const title = name.description ?? [swatch(review.colors[name] ?? "#8a8f98"), name];
    return element(
      "section",
      { class: "card", "data-group": name.description ?? name },
      element("h2", {}, title, element("small", {}, this.#listing.count(items))),
      element(
        "div",
        { class: review.labelsFields ? "tiles large" : "tiles" },
        drawn.map(({ tile }) => tile),
      ),
      items.length > limit && button(`Show more of the ${number(items.length)}`, showMore),
    );
  }
}
