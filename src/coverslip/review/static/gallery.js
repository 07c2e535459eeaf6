// Cells by class, or classified fields. Only a page of each class is drawn, however many there are.
import { fill, h, swatch } from "./dom.js";
import { ARROWS, classButtons, classFor, keyed } from "./keys.js";

const PAGE = 48, REJECTED = "\0rejected", LEFT_OUT = "\0left out";
const ORDERS = {
  "Least certain first": (a, b) => a.edited - b.edited || a.score - b.score,
  "Most suspicious first": (a, b) => b.suspicion - a.suspicion || b.score - a.score,
  "Surest first": (a, b) => b.score - a.score,
};

export class Gallery {
  selected = new Set();
  #limits = new Map();
  #tiles = new Map();  // by key: what it showed, and its element
  #drawn = [];
  #cursor = 0;

  constructor(review, open) {
    Object.assign(this, { review, open, sections: h("div", { role: "listbox", "aria-multiselectable": "true", "aria-label": "Gallery" }), count: h("span", { class: "soft" }) });
    const screens = review.flagged.length || review.negative, orders = Object.keys(ORDERS).filter((name) => screens || !name.includes("suspicious"));
    this.order = h("select", { "aria-label": "Order", onchange: () => { this.draw(); this.focus(); } },
      orders.map((name) => h("option", { selected: !!screens && name.includes("suspicious") }, name)));
    this.element = h("div", {},
      h("div", { class: "tools sticky" }, classButtons(review, (name) => this.give(name)),
        keyed("x", review.task === "classify" ? "Leave out" : "Reject", () => this.give(null)), this.order, this.count),
      h("p", { class: "soft help" }, "Click or Space selects, Shift extends, Ctrl+A takes the whole class, Esc clears. Arrows move. Enter or a double click opens the field. A dashed one is not counted."),
      this.sections);
  }

  focus() {
    this.#drawn[this.#cursor]?.element.focus({ preventScroll: true });
  }

  isCommand = () => false;

  press(key, event) {
    const here = this.#drawn[this.#cursor], name = classFor(this.review, key);
    if (key in ARROWS) this.#move(ARROWS[key], event.shiftKey);
    else if (name) this.give(name);
    else if (["x", "Delete", "Backspace"].includes(key)) this.give(null);
    else if (key === " " && here) this.#select([here.item], !this.selected.has(here.item.key));
    else if (key === "a" && here) this.#select(here.group, true);
    else if (key === "Escape") this.#select(this.#items(), false);
    else if (key === "Enter" && here) this.open(here.item.field, here.item);
    else return false;
    return true;
  }

  // To what is selected, or else to the one under the cursor.
  give(label) {
    const chosen = this.selected.size ? this.#items().filter((item) => this.selected.has(item.key)) : [this.#drawn[this.#cursor]?.item].filter(Boolean);
    this.selected.clear();
    if (!chosen.length) return;
    if (this.review.task !== "classify") this.review.reshape(chosen, () => ({ label }));
    else this.review.choose(chosen.map((item) => item.field), label ? { label, included: true, reviewed: true } : { included: false });
  }

  draw() {
    const { review } = this, hadFocus = this.element.contains(document.activeElement), worstFirst = review.flagged.flat().toReversed();
    const names = review.task === "classify" ? ["uncertain", ...review.names.toReversed()] : [...worstFirst, ...review.names];
    const urgent = review.flagged.length || review.task === "classify" ? [LEFT_OUT] : [];
    const groups = new Map([...urgent, ...names, REJECTED, LEFT_OUT].map((name) => [name, []])), order = ORDERS[this.order.value];
    for (const item of this.#items()) {
      const out = !review.included(item.field);
      if (!out || !item.row && item.row !== 0 || worstFirst.includes(item.label)) groups.get(out ? LEFT_OUT : item.label ?? REJECTED).push(item);
    }
    this.#drawn = [];
    const sections = [...groups].filter(([, items]) => items.length).map(([name, items]) => {
      const group = items.sort((a, b) => a.candidate - b.candidate || order(a, b)), limit = this.#limits.get(name) ?? PAGE;
      const tiles = group.slice(0, limit).map((item) => {
        this.#drawn.push({ item, group, name, element: this.#tile(item) });
        return this.#drawn.at(-1).element;
      });
      const weak = items.filter((item) => item.candidate).length, title = { [REJECTED]: "Rejected", [LEFT_OUT]: "In fields that are not counted" }[name];
      const more = () => { this.#limits.set(name, limit + 5 * PAGE); this.draw(); };
      return h("section", { class: "card", "data-group": title ?? name },
        h("h3", {}, title ?? [swatch(review.colors[name] ?? "#8a8f98"), name], " ", h("small", {}, `${items.length - weak}`, weak > 0 && `, and ${weak} under the threshold`)),
        h("div", { class: `tiles ${review.task}` }, tiles), items.length > limit && h("button", { onclick: more }, `Show more of the ${items.length}`));
    });
    fill(this.sections, sections.length ? sections : h("p", { class: "card" }, "Nothing is marked yet. Press f to mark objects in the fields."));
    this.#cursor = Math.max(0, Math.min(this.#cursor, this.#drawn.length - 1));
    this.#mark();
    if (hadFocus) this.focus();
  }

  #items() {
    const { review } = this, fields = review.fields.filter((field) => ["ok", "excluded"].includes(field.status));
    if (review.task !== "classify") return fields.flatMap((field) => [...field.objects.values()]);
    return fields.map((field) => ({
      key: `field/${field.number}`, field, label: review.labelOf(field), edited: "label" in review.choices(field), candidate: false,
      box: [0, 0, field.width, field.height], score: Math.max(0, ...Object.values(field.probabilities)), suspicion: 1 - (field.probabilities[review.negative] ?? 0),
    }));
  }

  #tile(item) {
    const { field, box: [x0, y0, x1, y1] } = item, looks = JSON.stringify([item.label, item.box, item.edited]), known = this.#tiles.get(item.key);
    if (known?.looks === looks) return known.element;
    const whole = this.review.task === "classify", margin = this.review.flagged.length && !item.polygon ? 3 : 1.2;
    const side = Math.max(x1 - x0, y1 - y0, Math.min(field.width, field.height) / 20) * (whole ? 1 : margin);
    const left = (x0 + x1 - side) / 2, top = (y0 + y1 - side) / 2, share = (length) => `${100 * length / side}%`;
    const screened = this.review.flagged.length || this.review.negative, figure = screened ? item.suspicion : item.score;
    const element = h("div", { class: `tile${item.candidate ? " weak" : ""}`, role: "option", tabindex: -1, "data-key": item.key, title: `${item.label ?? "rejected"}, ${field.name}`,
      onclick: (event) => this.#click(item.key, event), ondblclick: () => this.open(field, item) },
      h("img", { src: this.review.picture(field, "preview"), loading: "lazy", decoding: "async", alt: "", style: { width: share(field.width), left: share(-left), top: share(-top) } }),
      margin === 3 && !whole && h("i"), h("span", {}, item.edited ? "✓" : figure.toFixed(2)));
    this.#tiles.set(item.key, { looks, element });
    return element;
  }

  #click(key, event) {
    const place = this.#drawn.findIndex(({ item }) => item.key === key), [from, to] = [this.#cursor, place].sort((a, b) => a - b);
    this.#cursor = place;
    if (event.shiftKey) this.#select(this.#drawn.slice(from, to + 1).map(({ item }) => item), true);
    else this.#select([this.#drawn[place].item], !this.selected.has(key));
  }

  #move([across, down], extending) {
    const from = this.#cursor, here = this.#drawn[from];
    if (!here) return;
    const at = ({ element }) => element.getBoundingClientRect(), start = at(here), step = across || down;
    let to = from + step;
    // Up or down: to the next row, and along it as far as this column.
    while (down && this.#drawn[to] && Math.abs(at(this.#drawn[to]).top - start.top) < 5) to += step;
    while (down && this.#drawn[to + step] && step * (start.left - at(this.#drawn[to]).left) > 5 && Math.abs(at(this.#drawn[to + step]).top - at(this.#drawn[to]).top) < 5) to += step;
    if (!this.#drawn[to]) return;
    this.#cursor = to;
    this.#select(extending ? this.#drawn.slice(Math.min(from, to), Math.max(from, to) + 1).map(({ item }) => item) : [], true);
    this.#drawn[to].element.focus();
  }

  #select(items, on) {
    for (const { key } of items) this.selected[on ? "add" : "delete"](key);
    this.#mark();
  }

  #mark() {
    this.#drawn.forEach(({ item, element }, place) => {
      element.setAttribute("aria-selected", this.selected.has(item.key));
      element.tabIndex = place === this.#cursor ? 0 : -1;
    });
    fill(this.count, this.selected.size ? `${this.selected.size} selected` : "");
  }
}
