// Cells by class, or classified fields. Only a page of each class is drawn, however many there are.
import { fill, h, swatch, tell } from "./dom.js";
import { ARROWS, classButtons, classFor, keyed } from "./keys.js";
import { overlap } from "./shapes.js";

const PAGE = 48, REJECTED = "\0rejected", LEFT_OUT = "\0left out";
const ORDERS = {
  "Least certain first": (a, b) => a.edited - b.edited || a.score - b.score,
  "Most suspicious first": (a, b) => b.suspicion - a.suspicion || b.score - a.score,
  "Surest first": (a, b) => b.score - a.score,
};

// The first `count` in this order. Sorting all of a slide's cells would take a second at each edit.
function leading(items, count, order) {
  let kept = [], last;
  for (const item of items) {
    if (last && order(item, last) >= 0) continue;
    if (kept.push(item) < 2 * count) continue;
    kept = kept.sort(order).slice(0, count);
    last = kept.at(-1);
  }
  return kept.sort(order).slice(0, count);
}

export class Gallery {
  selected = new Set();
  #limits = new Map();
  #tiles = new Map();  // by key: what it showed, and its element
  #unjudged = new Map();  // by field: its button
  // A browser's own lazy loading reaches several screens ahead, and each cut-out is a read of the slide.
  #watcher = new IntersectionObserver((entries) => entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => {
    const picture = target.querySelector("img");
    picture.src = picture.dataset.src;
    this.#watcher.unobserve(target);
  }), { rootMargin: "100px" });
  #drawn = [];
  #items = [];  // drawn or not
  #cursor;  // the key of a drawn item
  #clicked = false;  // the selection is only where the pointer put the cursor, and ends when that moves
  #following = false;  // the page scrolls with the cursor until the edits that moved it are drawn

  constructor(review, open) {
    Object.assign(this, { review, open, sections: h("div", { role: "listbox", "aria-multiselectable": "true", "aria-label": "Gallery" }), count: h("span", { class: "soft" }), unseen: h("div") });
    const screens = review.flagged.length || review.negative, orders = Object.keys(ORDERS).filter((name) => screens || !name.includes("suspicious"));
    this.order = h("select", { "aria-label": "Order", onchange: () => { this.draw(); this.focus(); } },
      orders.map((name) => h("option", { selected: !!screens && name.includes("suspicious") }, name)));
    this.tools = h("div", { class: "tools sticky" }, classButtons(review, (name) => this.give(name)),
      keyed("x", review.task === "classify" ? "Leave out" : "Reject", () => this.give(null)), this.order, this.count);
    this.element = h("div", {}, this.tools,
      h("p", { class: "soft help" }, "Click selects; Ctrl+click or Space adds, Shift extends, Ctrl+A takes the whole class, Esc clears. Arrows move. Enter or a double click opens the field.", review.task !== "classify" && " A dashed one is not counted."),
      this.unseen, this.sections);
  }

  get #place() {
    return this.#drawn.findIndex(({ item }) => item.key === this.#cursor);
  }

  get #here() {
    return this.#drawn[this.#place];
  }

  focus() {
    this.#here?.element.focus({ preventScroll: true });
  }

  isCommand = () => false;

  press(key, event) {
    const here = this.#here, name = classFor(this.review, key);
    if (key in ARROWS) this.#move(ARROWS[key], event.shiftKey);
    else if (name) this.give(name);
    else if (["x", "Delete", "Backspace"].includes(key)) this.give(null);
    else if (key === " " && here) this.#seen([here]) && this.#select([here.item], this.#clicked || !this.selected.has(here.item.key));
    // Giving a class makes a candidate count, so those are never swept up with the counted ones.
    else if (key === "All" && here) this.#seen([here]) && this.#select(here.group.filter((item) => item.candidate === here.item.candidate), true);
    else if (key === "Escape") this.#select(this.#items, false);
    else if (key === "Enter" && here) this.open(here.item.field, here.item);
    else return false;
    return true;
  }

  // To what is selected, or else to the one under the cursor, which then moves on to the next.
  give(label) {
    const isChosen = ({ key }) => this.selected.size ? this.selected.has(key) : key === this.#cursor, chosen = this.#items.filter(isChosen), place = this.#place;
    if (!chosen.length || !this.#seen(this.#drawn.filter(({ item }) => isChosen(item)))) return;
    const others = (entries) => entries.filter(({ item }) => !isChosen(item));
    this.#cursor = (others(this.#drawn.slice(place))[0] ?? others(this.#drawn.slice(0, place)).at(-1) ?? this.#here).item.key;
    this.#select(chosen, false);
    this.focus();
    this.#following = true;
    if (this.review.task !== "classify") this.review.reshape(chosen, () => ({ label }));
    else this.review.choose(chosen.map((item) => item.field), label ? { label, included: true, reviewed: true } : { included: false });
  }

  draw() {
    const { review } = this, hadFocus = this.element.contains(document.activeElement), place = this.#place, groups = this.#groups();
    this.#items = [].concat(...groups.values());
    if (this.selected.size) this.selected = new Set(this.#items.map(({ key }) => key).filter((key) => this.selected.has(key)));
    this.#drawn = [];
    const sections = [...groups].filter(([, items]) => items.length).map(([name, items]) => this.#section(name, items));
    fill(this.sections, sections.length ? sections : h("p", { class: "card" }, "Nothing is marked yet. Press f to mark objects in the fields."));
    const unseen = review.fields.filter(review.needsLook);
    fill(this.unseen, unseen.length > 0 && h("section", { class: "card", id: "unseen" },
      h("h3", {}, "Fields that the model could not judge ", h("small", {}, "open each, and bring it back or leave it out")),
      h("div", { class: "tiles fields" }, unseen.slice(0, PAGE).map((field) => this.#unjudgedButton(field))),
      unseen.length > PAGE && h("p", { class: "soft" }, `And ${unseen.length - PAGE} more.`)));
    if (!this.#here) this.#cursor = this.#drawn[Math.max(0, Math.min(place, this.#drawn.length - 1))]?.item.key;
    this.#mark();
    if (hadFocus) this.focus();
    if (this.#following) this.#here?.element.scrollIntoView({ block: "nearest" });
    this.#following &&= review.pending > 1;
  }

  #unjudgedButton(field) {
    if (!this.#unjudged.has(field)) {
      const address = this.review.slide ? this.review.cutOut(field.box, 192) : this.review.picture(field, "preview");
      this.#unjudged.set(field, h("button", { onclick: () => this.open(field), title: field.notes.join(" ") },
        h("img", { "data-src": address, alt: "" }), `${field.number}: ${field.name}`));
      this.#watcher.observe(this.#unjudged.get(field));
    }
    return this.#unjudged.get(field);
  }

  // Positives first, the worst leading.
  #groups() {
    const { review } = this, classified = review.task === "classify", flagged = review.flagged.flat().toReversed();
    const positive = classified ? review.names.toReversed().filter((name) => name !== review.negative) : flagged;
    const names = [...positive, ...positive.length ? [LEFT_OUT] : [], ...classified ? ["uncertain"] : [], ...review.names, REJECTED, LEFT_OUT];
    const groups = new Map(names.map((name) => [name, []]));
    for (const field of review.fields.filter(({ status }) => ["ok", "excluded"].includes(status))) {
      const counted = review.included(field);
      for (const item of classified ? [this.#whole(field)] : field.objects.values()) {
        if (counted || item.edited && !item.label) groups.get(item.label ?? REJECTED).push(item);
        else if (classified || item.edited || !field.shows_nothing && !item.candidate && flagged.includes(item.label)) groups.get(LEFT_OUT).push(item);
      }
    }
    return groups;
  }

  #whole(field) {
    const { review } = this;
    return {
      key: `field/${field.number}`, field, label: review.labelOf(field), edited: "label" in review.choices(field), candidate: false,
      box: field.box, score: Math.max(0, ...Object.values(field.probabilities)), suspicion: 1 - (field.probabilities[review.negative] ?? 0),
    };
  }

  #section(name, items) {
    const order = ORDERS[this.order.value], limit = this.#limits.get(name) ?? PAGE;
    const drawn = leading(items, limit, (a, b) => a.candidate - b.candidate || order(a, b)).map((item) => ({ item, group: items, element: this.#tile(item, name === LEFT_OUT) }));
    this.#drawn.push(...drawn);
    const weak = items.filter((item) => item.candidate).length, title = { [REJECTED]: "Rejected", [LEFT_OUT]: "In fields that are not counted" }[name];
    const more = () => { this.#limits.set(name, limit + 5 * PAGE); this.draw(); };
    return h("section", { class: "card", "data-group": title ?? name },
      h("h3", {}, title ?? [swatch(this.review.colors[name] ?? "#8a8f98"), name], " ", h("small", {}, `${items.length - weak}`, weak > 0 && `, and ${weak} under the threshold`)),
      h("div", { class: `tiles ${this.review.task}` }, drawn.map(({ element }) => element)), items.length > limit && h("button", { onclick: more }, `Show more of the ${items.length}`));
  }

  // Whether any of these tiles is on the screen. If none is, the first is brought there in place of acting on it.
  #seen(entries) {
    const top = this.tools.getBoundingClientRect().bottom, shows = ({ element }) => {
      const box = element.getBoundingClientRect(), middle = (box.top + box.bottom) / 2;
      return middle > top && middle < innerHeight;
    };
    if (entries.some(shows)) return true;
    entries[0]?.element.scrollIntoView({ block: "center" });
    tell("Nothing was changed, because that was out of sight. Look at it, and press the key again.");
    return false;
  }

  #tile(item, named) {
    const { field, box: [x0, y0, x1, y1] } = item, looks = JSON.stringify([item.label, item.box, item.edited, named]), known = this.#tiles.get(item.key);
    if (known?.looks === looks) return known.element;
    const whole = this.review.task === "classify", margin = this.review.flagged.length && !item.polygon ? 3 : 1.2;
    const side = Math.max(x1 - x0, y1 - y0, Math.min(field.box[2] - field.box[0], field.box[3] - field.box[1]) / 20) * (whole ? 1 : margin);
    const left = (x0 + x1 - side) / 2, top = (y0 + y1 - side) / 2, share = (length) => `${100 * length / side}%`;
    const all = [0, 0, field.width, field.height], square = [Math.floor(left), Math.floor(top), Math.ceil(left + side), Math.ceil(top + side)];
    const part = this.review.slide ? overlap(square, whole ? field.box : all) : all;
    const address = this.review.slide ? this.review.cutOut(part, whole ? 384 : 160) : this.review.picture(field, "preview");
    const screened = this.review.flagged.length || this.review.negative, figure = screened ? item.suspicion : item.score;
    const element = h("div", { class: `tile${item.candidate ? " weak" : ""}`, role: "option", tabindex: -1, "data-key": item.key, title: `${item.label ?? "rejected"}, ${field.name}`,
      onclick: (event) => this.#click(item.key, event), ondblclick: () => this.open(field, item) },
      h("img", { "data-src": address, decoding: "async", alt: "", style: { width: share(part[2] - part[0]), left: share(part[0] - left), top: share(part[1] - top) } }),
      margin === 3 && !whole && h("i"), h("span", {}, named && `${item.label} `, item.edited ? "✓" : figure.toFixed(2)));
    if (known) this.#watcher.unobserve(known.element);
    this.#watcher.observe(element);
    this.#tiles.set(item.key, { looks, element });
    return element;
  }

  #click(key, event) {
    const from = this.#place, adding = event.ctrlKey || event.metaKey;
    this.#cursor = key;
    if (event.shiftKey) this.#select(this.#between(from, this.#place), true);
    else if (adding) this.#select([this.#here.item], !this.selected.has(key));
    else {
      this.selected.clear();
      this.#select([this.#here.item], true);
      this.#clicked = true;
    }
  }

  #between(from, to) {
    return this.#drawn.slice(Math.min(from, to), Math.max(from, to) + 1).map(({ item }) => item);
  }

  #move([across, down], extending) {
    const from = this.#place, here = this.#drawn[from];
    if (!here) return;
    const at = ({ element }) => element.getBoundingClientRect(), start = at(here), step = across || down;
    let to = from + step;
    // Up or down: to the next row, and along it as far as this column.
    while (down && this.#drawn[to] && Math.abs(at(this.#drawn[to]).top - start.top) < 5) to += step;
    while (down && this.#drawn[to + step] && step * (start.left - at(this.#drawn[to]).left) > 5 && Math.abs(at(this.#drawn[to + step]).top - at(this.#drawn[to]).top) < 5) to += step;
    if (!this.#drawn[to]) return;
    this.#cursor = this.#drawn[to].item.key;
    if (this.#clicked && !extending) this.selected.clear();
    this.#select(extending ? this.#between(from, to) : [], true);
    this.#drawn[to].element.focus();
  }

  #select(items, on) {
    for (const { key } of items) this.selected[on ? "add" : "delete"](key);
    this.#clicked = false;
    this.#mark();
  }

  #mark() {
    this.#drawn.forEach(({ item, element }) => {
      element.setAttribute("aria-selected", this.selected.has(item.key));
      element.tabIndex = item.key === this.#cursor ? 0 : -1;
    });
    fill(this.count, this.selected.size ? `${this.selected.size} selected` : "");
  }
}
