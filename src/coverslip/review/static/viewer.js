// One field or a whole slide, with its objects to add, move, resize and delete: by the pointer, or by a cursor that the arrows move.
import { fill, h, tell } from "./dom.js";
import { ARROWS, classButtons, classFor, keyed } from "./keys.js";
import { corners, isPoint, meet, middle, moved, nearestCorner, through, withCorner } from "./shapes.js";
import { Slide } from "./slide.js";

const TOOLS = { v: "Select", b: "Box", p: "Point", o: "Outline" }, MAX_ZOOM = 24, MOST_MARKS = 1500;
// A slide's field, in pixels of the screen: from when it can be judged, shows its objects, and names them.
const VISIBLE = 40, CLOSE = 220, NAMED = 500;
const SLIDE_HELP = "The keys act on the framed field: the one in the middle, or the one clicked. Enter or a double click goes to it. ";
const HELP = "Drag to pan; wheel, + and − zoom. Click an object, then drag its edge to move it or a corner to reshape it. A dashed one needs a class first. "
  + "By keyboard, full stop and comma pick an object, m takes hold of it and c of its next corner; arrows then move that, faster with Shift. "
  + "With a tool, arrows move the cursor and Space sets a corner; Enter closes an outline, and Esc gives up.";

export class Viewer {
  #row = null;  // of the selected object
  #tool = "v";
  #points = [];  // of the shape being drawn
  #drags = new Set();  // each object and its shape, from when the pointer moves it until that is stored
  #held = null;  // what the arrows move: "all" of the selected object, or its corner that is nearest to this place
  #map = null;

  constructor(review) {
    Object.assign(this, { review, label: review.names[0], fields: review.fields.filter((field) => field.status !== "unreadable") });
    this.slide = review.slide && new Slide(review);
    this.image = h("image", { preserveAspectRatio: "none" });
    this.marks = h("g");
    this.svg = h("svg", { class: "viewer", tabindex: 0, role: "application", "aria-label": this.slide ? "Slide" : "Field", onpointerdown: (event) => this.#grab(event),
      onwheel: (event) => { event.preventDefault(); this.#zoomBy(event.deltaY < 0 ? 1.25 : 0.8, this.#at(event)); this.slide ? this.draw() : this.#paint(); },
      ondblclick: () => { this.#confirm(); this.draw(); } }, this.image, this.marks);
    [this.bar, this.choices, this.below, this.crowded] = [h("div", { class: "tools" }), h("div", { class: "tools" }), h("p"), h("b")];
    this.element = h("div", { class: "card" }, this.bar, this.choices, h("div", { class: "layers" }, this.slide?.canvas, this.svg), this.slide && this.below,
      h("p", { class: "soft help" }, this.slide && SLIDE_HELP, review.task !== "classify" && HELP));
    this.field = this.fields[0];
    this.#showAll();
    this.cursor = this.center;
    new ResizeObserver(() => this.svg.isConnected && this.#paint()).observe(this.svg.parentNode);
  }

  // Of the image, for each of the screen's. At a zoom of 1 it all fits, and a slide's fields have the slide's size.
  get #unit() {
    return this.#unitToFit([0, 0, this.field.width, this.field.height]) / this.zoom;
  }

  get #view() {
    const { width, height } = this.svg.getBoundingClientRect(), [x, y] = this.center, half = this.#unit / 2;
    return [x - width * half, y - height * half, x + width * half, y + height * half];
  }

  get #close() {
    return !this.slide || this.zoom > 1 && this.slide.side / this.#unit > CLOSE;
  }

  // The zoom at which the field fills the view.
  get #fieldZoom() {
    return Math.max(this.#unit * this.zoom / this.#unitToFit(this.field.box) * (this.slide ? 0.94 : 1), this.slide ? 1.01 : 1);
  }

  get #selected() {
    const object = this.field.objects.get(this.#row);
    return object?.label ? object : null;
  }

  // Any edit makes a candidate count, so it must be given a class before it can be moved.
  get #movable() {
    return this.#selected?.candidate ? null : this.#selected;
  }

  focus() {
    this.svg.focus({ preventScroll: true });
  }

  open(field, object) {
    this.#enter(field);
    if (object?.row != null) Object.assign(this, { center: middle(object), zoom: 2.5 * this.zoom });
    this.#row = object?.row ?? null;
    this.draw();
  }

  isCommand = (key) => [..."+=-.,[]"].includes(key);

  press(key, event) {
    const name = classFor(this.review, key), objects = this.review.task !== "classify", commands = {
      "]": () => this.#turn(1), PageDown: () => this.#turn(1), "[": () => this.#turn(-1), PageUp: () => this.#turn(-1),
      "+": () => this.#zoomBy(1.5), "=": () => this.#zoomBy(1.5), "-": () => this.#zoomBy(1 / 1.5),
      e: () => this.#choose({ included: !this.review.included(this.field) }),
      l: () => this.#choose({ included: false }),
      r: () => this.#choose({ reviewed: !this.review.choices(this.field).reviewed }),
      n: () => this.#choose({ reviewed: true }) && this.#turn(1),
      ...this.slide && { a: () => this.#showAll(), H: () => { this.slide.heated = !this.slide.heated; }, Enter: () => this.#confirm() },
      ...objects ? {
        ...Object.fromEntries(Object.keys(TOOLS).map((tool) => [tool, () => this.#take(tool)])),
        m: () => { this.#held = this.#movable && this.#held !== "all" ? "all" : null; }, c: () => this.#nextCorner(1), C: () => this.#nextCorner(-1),
        ".": () => this.#next(1), ",": () => this.#next(-1), " ": () => this.#set(this.cursor), Enter: () => this.#confirm(), Escape: () => this.#take("v"),
        ...Object.fromEntries(["x", "Delete", "Backspace"].map((key) => [key, () => this.#give(null)])),
      } : { c: () => { this.#map = this.#map ? null : "evidence"; } },
    };
    if (key in ARROWS) this.#nudge(ARROWS[key], event);
    else if (commands[key]) commands[key]();
    else if (name) this.#give(name);
    else return false;
    this.draw();
    return true;
  }

  draw() {
    const { review, field } = this, included = review.included(field), objects = review.task !== "classify";
    const button = (key, text, pressed) => keyed(key, text, () => { this.press(key, {}); this.focus(); }, pressed == null ? {} : { "aria-pressed": String(pressed) });
    const notes = h("span", { class: included ? "soft" : "caution", id: "notes" },
      !included && (field.status === "duplicate" || review.needsLook(field) ? "Not counted. " : "Left out by the reviewer. "), field.notes.join(" "));
    fill(this.bar, button("[", "Previous"), this.slide ? this.#numberInput() : this.#picker(), button("]", "Next"), button("e", included ? "Leave out" : "Bring back"),
      review.needsLook(field) && button("l", "Looked at: leave out"),
      button("r", "Fully reviewed", !!review.choices(field).reviewed), button("n", "Reviewed, next"),
      !this.slide && notes);
    // Under the slide, where they cannot push it about as it is panned.
    if (this.slide) fill(this.below, h("b", { id: "field" }, `Field ${field.number}: ${field.name}`), " ", notes, " ", h("small", {}, this.slide.legend), " ", this.crowded);
    const ofSlide = this.slide && [button("a", "Whole slide"), keyed("⇧h", "Heat map", () => { this.press("H", {}); this.focus(); }, { "aria-pressed": String(this.slide.heated) })];
    const classes = classButtons(review, (name) => { this.#give(name); this.draw(); this.focus(); });
    classes[review.names.indexOf(objects ? this.#selected?.label ?? this.label : review.labelOf(field))]?.setAttribute("aria-pressed", "true");
    const chances = Object.entries(field.probabilities ?? {}).map(([name, chance]) => `${name} ${Math.round(100 * chance)}%`).join(" · ");
    fill(this.choices, ofSlide, objects && [Object.entries(TOOLS).map(([key, text]) => button(key, text, key === this.#tool)), button("m", "Move", this.#held === "all"), button("x", "Delete"), h("span", { class: "break" })], classes,
      chances && [this.#hasMap && button("c", "Map", !!this.#map), h("span", { class: "soft" }, `The model gave: ${chances}`)]);
    this.#paint();
  }

  get #hasMap() {
    return this.review.slide?.mapped.includes(this.field.number) ?? true;
  }

  #picker() {
    const { review } = this, text = (f) => `${f.number}: ${f.name}${review.choices(f).reviewed ? " ✓" : ""}${review.included(f) ? "" : " (not counted)"}`;
    return h("select", { "aria-label": "Field", onchange: ({ target }) => { this.open(this.fields[target.selectedIndex]); this.focus(); } },
      this.fields.map((field) => h("option", { selected: field === this.field }, text(field))));
  }

  // A slide has too many fields for a menu.
  #numberInput() {
    const onkeydown = (event) => {
      if (event.key === "Enter") this.open(this.fields.find(({ number }) => number >= event.target.value) ?? this.fields.at(-1));
      if (["Enter", "Escape"].includes(event.key)) this.focus();
    };
    const { length } = this.review.fields;
    return h("label", {}, h("input", { type: "number", class: "number", "aria-label": "Field", min: 1, max: length, value: this.field.number, onkeydown }), ` of ${length.toLocaleString("en")} `);
  }

  #enter(field) {
    Object.assign(this, { field, center: middle(field), cursor: middle(field) });
    [this.zoom, this.#row, this.#held, this.#points] = [this.#fieldZoom, null, null, []];
  }

  #showAll() {
    [this.zoom, this.center, this.#row, this.#held] = [1, [this.field.width / 2, this.field.height / 2], null, null];
  }

  #unitToFit([x0, y0, x1, y1]) {
    const { width, height } = this.svg.getBoundingClientRect();
    return Math.max((x1 - x0) / (width || 1), (y1 - y0) / (height || 1));
  }

  #keepOnImage() {
    const whole = [this.field.width, this.field.height];
    this.center = this.center.map((at, axis) => Math.min(Math.max(at, whole[axis] / this.zoom / 2), whole[axis] * (1 - 0.5 / this.zoom)));
  }

  // On a slide, the field at this place becomes the one that the keys act on, unless a selected object is in view.
  #follow(point) {
    if (!this.slide) return;
    this.#keepOnImage();
    if (this.#selected && this.#close && meet(this.#selected.box, this.#view)) return;
    const field = this.slide.fieldAt(point ?? this.center);
    [this.#row, this.#held] = [null, null];
    if (field && field.status !== "unreadable") this.field = field;
  }

  // Whether it was sent. A field that cannot be seen is brought into view in place of that.
  #choose(choice) {
    const seen = !this.slide || meet(this.field.box, this.#view) && this.slide.side / this.#unit > (choice.reviewed ? CLOSE / 2 : VISIBLE);
    if (seen) this.review.choose([this.field], choice);
    else {
      this.#enter(this.field);
      tell("Nothing was changed, because that field was too small or out of sight. Look at it, and press the key again.");
    }
    return seen;
  }

  #confirm() {
    if (this.#tool !== "v") this.#finish();
    else if (this.slide && !this.#selected) this.#enter(this.field);
  }

  // Those of a slide's neighbouring fields may reach into the view.
  #objectsIn(view) {
    const of = (fields) => fields.flatMap((field) => [...field.objects.values()]).filter((object) => object.label && meet(object.box, view, 20 * this.#unit));
    const all = this.#close ? of(this.slide?.fieldsIn(view, 2 * this.slide.side) ?? [this.field]) : [], crowded = this.slide && all.length > MOST_MARKS;
    fill(this.crowded, crowded ? "Only the framed field's objects are drawn. Zoom in for all." : !this.#close && this.review.task !== "classify" && "Zoom in for the objects.");
    return crowded ? of([this.field]) : all;
  }

  #paint() {
    this.#keepOnImage();
    const { field, zoom, slide } = this, size = [field.width / zoom, field.height / zoom], [left, top, right, bottom] = field.box;
    const kind = this.#map && this.#hasMap ? this.#map : !slide && "full", unit = this.#unit, view = this.#view, across = (right - left) / unit;
    this.svg.setAttribute("viewBox", [this.center[0] - size[0] / 2, this.center[1] - size[1] / 2, ...size].join(" "));
    this.svg.dataset.tool = this.#tool;
    slide?.paint({ view, unit, current: field, close: this.#close });
    const image = kind ? { href: this.review.picture(field, kind), x: left, y: top, width: right - left, height: bottom - top, display: "inline" } : { display: "none" };
    for (const [name, value] of Object.entries(image)) {
      if (this.image.getAttribute(name) !== String(value)) this.image.setAttribute(name, value);
    }
    const inFull = zoom > 2 * this.#fieldZoom, selected = this.#selected, [x, y] = this.cursor;
    const dot = ([cx, cy], options) => h("circle", { cx, cy, r: 5 * unit, ...options });
    const mark = (object) => {
      const shape = [...this.#drags].findLast(({ key }) => key === object.key)?.shape ?? object, held = object === selected, movable = object === this.#movable;
      const corner = movable && Array.isArray(this.#held) && nearestCorner(shape, this.#held);
      return h("g", { class: `mark${held ? " selected" : ""}${object.candidate ? " weak" : ""}`, "data-field": object.field.number, "data-row": object.row, style: { "--c": this.review.colors[object.label] } },
        isPoint(shape) ? dot(middle(shape), { r: 8 * unit }) : h("polygon", { points: corners(shape).join(" ") }),
        (held || !slide || across > NAMED) && h("text", { x: shape.box[0], y: shape.box[1] - (isPoint(shape) ? 10 : 3) * unit, "font-size": 12 * unit }, held || inFull || object.label.length < 9 ? object.label : `${object.label.slice(0, 5)}.`),
        movable && (isPoint(shape) ? dot(middle(shape), { r: 8 * unit, class: "grip" }) : [h("polygon", { class: "grip", points: corners(shape).join(" ") }),
          corners(shape).map((point, index) => dot(point, { class: `handle${index === corner || this.#held === "all" ? " held" : ""}`, "data-corner": index }))]));
    };
    const drawing = this.#tool === "b" && this.#points.length ? corners(through([...this.#points, this.cursor])) : [...this.#points, this.cursor];
    fill(this.marks, this.#objectsIn(view).filter((object) => object !== selected).map(mark), selected && mark(selected),
      this.#tool !== "v" && h("g", { class: "drawing" }, h("polygon", { points: drawing.join(" ") }),
        h("path", { d: `M${x - 12 * unit} ${y}h${24 * unit}M${x} ${y - 12 * unit}v${24 * unit}` })));
  }

  #at(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(this.svg.getScreenCTM().inverse());
    return [x, y];
  }

  #grab(down) {
    if (down.button) return;
    const start = this.#at(down), { field, row } = down.target.closest(".mark")?.dataset ?? {}, { corner } = down.target.dataset, tool = this.#tool, held = new AbortController();
    const object = tool === "v" && down.target.matches(".grip, .handle") && this.#movable, drag = { key: object?.key };
    this.#set(start);
    const from = [...this.#drags].findLast(({ key }) => key === drag.key)?.shape ?? object;
    this.svg.setPointerCapture(down.pointerId);
    this.svg.addEventListener("pointermove", (event) => {
      if (Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) < 3) return;
      const [x, y] = this.cursor = this.#at(event), last = this.#points.at(-1);
      if (object) this.#drags.add(Object.assign(drag, { shape: corner ? withCorner(from, +corner, [x, y]) : moved(from, x - start[0], y - start[1]) }));
      else if (tool === "v") this.center = [this.center[0] + start[0] - x, this.center[1] + start[1] - y];
      else if (tool === "o" && last && Math.hypot(x - last[0], y - last[1]) > 8 * this.#unit) this.#points.push([x, y]);
      this.#paint();
    }, held);
    this.svg.addEventListener("pointerup", async (up) => {
      held.abort();
      const travelled = Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) > 4;
      if (drag.shape && travelled) await this.review.reshape([object], () => drag.shape);
      else if (tool === "v" && travelled) this.#follow();
      else if (tool === "v") this.#pick(start, this.review.fields[field - 1], row);
      else if (tool === "b" && travelled && this.#points.length) this.#set(this.#at(up));
      else if (tool === "o" && this.#points.length > 8 && travelled) this.#finish();
      this.#drags.delete(drag);
      this.draw();
    }, held);
    this.svg.addEventListener("pointercancel", () => {
      held.abort();
      this.#drags.delete(drag);
      this.draw();
    }, held);
    this.draw();
  }

  #pick(point, field, row) {
    [this.#row, this.#held] = [field ? +row : null, null];
    if (field) this.field = field;
    else this.#follow(point);
  }

  #nudge([across, down], { shiftKey, repeat }) {
    const step = Math.max(this.field.width, this.field.height) / this.zoom / (shiftKey ? 25 : 250), [dx, dy] = [across * step, down * step];
    if (this.#tool !== "v") {
      this.cursor = [this.cursor[0] + dx, this.cursor[1] + dy];
      if (this.cursor.some((at, axis) => Math.abs(at - this.center[axis]) > [this.field.width, this.field.height][axis] / this.zoom / 2)) this.center = this.cursor;
      this.#follow(this.cursor);
    } else if (!this.#held || !this.#movable) {
      this.center = [this.center[0] + 10 * dx, this.center[1] + 10 * dy];
      this.#follow();
    } else if (!(repeat && this.review.pending)) this.#shift(this.#held, dx, dy);
  }

  #shift(held, dx, dy) {
    this.review.reshape([this.#movable], (object) => {
      if (held === "all") return moved(object, dx, dy);
      const index = nearestCorner(object, held), [x, y] = corners(object)[index];
      held.splice(0, 2, x + dx, y + dy);  // in place, for the presses that wait behind this one
      return withCorner(object, index, [...held]);
    });
  }

  // A corner is known by its place, since the server may start an outline from another.
  #nextCorner(step) {
    const object = this.#movable;
    if (!object || isPoint(object)) return;
    const all = corners(object);
    this.#held = [...all.at(Array.isArray(this.#held) ? (nearestCorner(object, this.#held) + step) % all.length : 0)];
  }

  #zoomBy(factor, fixed = this.#selected ? middle(this.#selected) : this.center) {
    const zoom = Math.min(Math.max(this.zoom * factor, 1), MAX_ZOOM * this.#fieldZoom);
    Object.assign(this, { center: this.center.map((at, axis) => fixed[axis] + (at - fixed[axis]) * this.zoom / zoom), zoom });
    this.#follow(fixed);
  }

  #turn(step) {
    this.#enter(this.fields[this.fields.indexOf(this.field) + step] ?? this.field);
  }

  #next(step) {
    const objects = [...this.field.objects.values()].filter((object) => object.label), place = objects.indexOf(this.#selected);
    const next = objects.at(place < 0 ? Math.min(step, 0) : (place + step) % objects.length);
    if (!this.#close) this.#enter(this.field);
    if (next) [this.#tool, this.#row, this.#held, this.center] = ["v", next.row, null, middle(next)];
  }

  #take(tool) {
    if (this.#tool === "v") this.cursor = this.center;
    [this.#tool, this.#row, this.#held, this.#points] = [tool, null, null, []];
  }

  // To the selected object or the field, and to what is drawn next.
  #give(label) {
    this.label = label ?? this.label;
    if (this.review.task === "classify") this.#choose({ label, included: true, reviewed: true });
    else if (this.#selected) this.review.reshape([this.#selected], () => ({ label }));
  }

  #set(point) {
    if (this.#tool === "v") return;
    this.#points.push(this.cursor = point);
    if (this.#points.length === { p: 1, b: 2 }[this.#tool]) this.#finish();
  }

  #finish() {
    const { label } = this, shape = through(this.#points, this.#tool === "o");
    if (this.#points.length < ({ p: 1, b: 2, o: 3 }[this.#tool] ?? Infinity)) return;
    this.#points = [];
    const field = this.slide ? this.slide.fieldAt(middle(shape)) : this.field;
    if (!field) return tell("Nothing was added: that place was taken for bare glass, so it is in no field.");
    if (field.status === "unreadable") return tell("Nothing was added: that field could not be read.");
    if (this.#close) this.field = field;
    else this.#enter(field);
    this.review.edit(() => ({ [this.review.freeKey(field)]: { label, ...shape } }));
  }
}
