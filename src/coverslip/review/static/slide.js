// What lies under the viewer's objects on a slide: its pixels, the heat map, and its fields.
import { call } from "./api.js";
import { fill, h, tell } from "./dom.js";
import { holds, meet, middle } from "./shapes.js";
import { Tiles } from "./tiles.js";

// The report's shades, which differ in lightness too.
const RAMP = [[246, 250, 150], [250, 180, 25], [228, 90, 49], [160, 42, 99], [64, 10, 103]];
const SHADES = Array.from({ length: 101 }, (_, percent) => {
  const at = percent / 100 * (RAMP.length - 1), from = Math.min(Math.floor(at), RAMP.length - 2);
  return `rgb(${RAMP[from].map((value, channel) => Math.round(value + (RAMP[from + 1][channel] - value) * (at - from)))})`;
});
const UNCOUNTED = "#0046a0", CURRENT = "#00b7c3", CAPTIONED = 110;  // the last in pixels of the screen

export class Slide {
  heated = true;
  #heat = null;
  #layer = h("canvas");
  #asked = null;  // the revision that the heat was last asked for
  #waiting = false;
  #shown;
  #frame;

  constructor(review) {
    Object.assign(this, { review, canvas: h("canvas"), legend: h("span", { id: "legend" }), tiles: new Tiles(review, () => this.#later()) });
    const [x0, y0, x1, y1] = review.fields[0].box;
    this.side = Math.max(x1 - x0, y1 - y0);  // all its fields are of about one size
  }

  fieldsIn = (view, margin = 0) => this.review.fields.filter(({ box }) => meet(box, view, margin));

  // Undefined on glass. Classified fields overlap a little.
  fieldAt(point) {
    const off = (field) => Math.hypot(...middle(field).map((at, axis) => at - point[axis]));
    return this.review.fields.filter(({ box }) => holds(box, point)).sort((a, b) => off(a) - off(b))[0];
  }

  // `unit` is the slide's pixels for each of the screen's. From `close`, the heat map would hide the cells.
  paint(shown) {
    const { view, unit, current, close } = this.#shown = shown, { canvas, review } = this, ratio = devicePixelRatio, step = unit / ratio;
    const [width, height] = [0, 1].map((axis) => Math.round((view[axis + 2] - view[axis]) / step));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    // Whole pixels, or seams would show between tiles.
    const place = (box) => {
      const [x0, y0, x1, y1] = box.map((edge, index) => Math.round((edge - view[index % 2]) / step));
      return [x0, y0, Math.max(x1 - x0, 1), Math.max(y1 - y0, 1)];
    };
    const context = canvas.getContext("2d"), fields = this.fieldsIn(view), heated = this.heated && !close;
    context.reset();
    context.imageSmoothingQuality = "high";
    this.tiles.paint(context, view, step, place);
    if (heated) this.#shade(context, fields, place);
    const uncounted = fields.filter((field) => !review.included(field));
    this.#cross(context, uncounted, place, ratio * (close ? 0.6 : Math.min(this.side / unit / 20 + 0.7, 2)));
    if (this.side / unit > CAPTIONED) for (const field of fields) this.#caption(context, field, place(field.box), ratio);
    const [x, y, across, down] = place(current.box), grown = Math.max(6 * ratio - across / 2, 0);
    for (const [strokeStyle, thickness] of [["#fff", 5], [CURRENT, 3]]) {
      Object.assign(context, { strokeStyle, lineWidth: thickness * ratio }).strokeRect(x - grown, y - grown, across + 2 * grown, down + 2 * grown);
    }
    fill(this.legend, heated && this.#heat?.legend, uncounted.length > 0 && " A cross marks a field that is not counted.");
    canvas.setAttribute("aria-busy", this.tiles.busy || this.#waiting);
  }

  #later() {
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(() => this.canvas.isConnected && this.paint(this.#shown));
  }

  #shade(context, fields, place) {
    if (this.#asked !== this.review.revision && !this.#waiting) this.#askForHeat();
    const heats = this.#heat?.heats ?? [], heat = (field) => heats[field.number - 1];
    const { width, height } = this.canvas, layer = Object.assign(this.#layer, { width, height }).getContext("2d");
    // The stain is paled, or a dark field would pass for a hot one. Where fields share a pixel, the hottest shows.
    Object.assign(layer, { fillStyle: "#fffc" }).fillRect(...place([0, 0, this.tiles.width, this.tiles.height]));
    for (const field of fields.filter((field) => heat(field) && this.review.included(field)).sort((a, b) => heat(a) - heat(b))) {
      layer.fillStyle = SHADES[Math.round(100 * heat(field))];
      layer.fillRect(...place(field.box));
    }
    Object.assign(context, { globalAlpha: 0.75 }).drawImage(this.#layer, 0, 0);
    context.globalAlpha = 1;
  }

  async #askForHeat() {
    [this.#asked, this.#waiting] = [this.review.revision, true];
    this.#heat = await call(`${this.review.url}/slide/heat`).catch((error) => tell(error.message));
    this.#waiting = false;
    this.#later();
  }

  #cross(context, fields, place, lineWidth) {
    Object.assign(context, { strokeStyle: UNCOUNTED, lineWidth });
    for (const [x, y, across, down] of fields.map(({ box }) => place(box))) {
      context.beginPath();
      context.moveTo(x, y);
      context.lineTo(x + across, y + down);
      context.moveTo(x, y + down);
      context.lineTo(x + across, y);
      context.stroke();
    }
  }

  #caption(context, field, [x, y, across, down], ratio) {
    const { review } = this, said = [field.number, review.included(field) ? review.labelOf(field) : "not counted", review.choices(field).reviewed && "✓"];
    const text = said.filter(Boolean).join(" · ");
    Object.assign(context, { strokeStyle: "#0007", lineWidth: ratio, font: `${12 * ratio}px system-ui, sans-serif`, fillStyle: "#fffd" });
    context.strokeRect(x, y, across, down);
    const width = context.measureText(text).width + 6 * ratio;
    // The corner of a classified field may lie in its neighbour.
    const [left, top] = review.task === "classify" ? [x + (across - width) / 2, y + down / 2] : [x, y].map((at) => Math.max(at, 0) + 4 * ratio);
    if (left + width > x + across || top + 16 * ratio > y + down) return;
    context.fillRect(left, top, width, 16 * ratio);
    Object.assign(context, { fillStyle: "#000" }).fillText(text, left + 3 * ratio, top + 12 * ratio);
  }
}
