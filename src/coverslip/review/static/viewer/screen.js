// The image with what lies over it: the marks, a scale bar, and a word where there is no picture.
import { element, fill } from "../common/dom.js";
import { height, width } from "../common/shapes.js";
import { button } from "../common/widgets.js";
import { Photographs } from "./photographs.js";
import { Slide } from "./slide.js";

const LONGEST_BAR = 160; // screen pixels

function scaleBar(micronsPerScreenPixel) {
  const longest = LONGEST_BAR * micronsPerScreenPixel;
  const decade = 10 ** Math.floor(Math.log10(longest));
  const microns = [5, 2, 1].map((digit) => digit * decade).find((length) => length <= longest);
  const text = microns >= 1000 ? `${microns / 1000} mm` : `${microns} µm`;
  return element("span", { id: "scale-bar", style: { width: `${microns / micronsPerScreenPixel}px` } }, text);
}

export class Screen {
  /** Whether the picture of what is in view has come. */
  ready = false;
  #canvas = element("canvas");
  #notice = element("div", { class: "screen-notice" });
  #foot = element("div", { class: "screen-foot" });
  #repaint;

  /** `repaint` is called when there is more to show. */
  constructor(review, repaint) {
    this.#repaint = repaint;
    this.backdrop = review.slide ? new Slide(review, repaint) : new Photographs(review, repaint);
    const name = review.slide ? "Slide" : "Field";
    this.svg = element("svg", { class: "viewer", tabindex: 0, role: "application", "aria-label": name });
    this.element = element("div", { class: "screen" }, this.#canvas, this.svg, this.#notice, this.#foot);
    new ResizeObserver(repaint).observe(this.element);
  }

  /** Changes only what is shown: `name` is "brightness" or "contrast", and 1 is as photographed. */
  adjust(name, value) {
    this.#canvas.style.setProperty(`--${name}`, value);
  }

  /** `scene` has the `field`, whether it is `close`, and whether it `showsMap`. */
  paint(camera, scene) {
    const { view, unit } = camera;
    const { field } = scene;
    const step = unit / devicePixelRatio;
    // Whole pixels, or seams would show between tiles.
    const place = (box) => {
      const edges = box.map((edge, index) => Math.round((edge - view[index % 2]) / step));
      return [edges[0], edges[1], Math.max(width(edges), 1), Math.max(height(edges), 1)];
    };
    const context = this.#emptyCanvas(...place(view).slice(2));
    const { ready, error, coming, legend } = this.backdrop.paint(context, { ...scene, view, step, place });
    this.ready = ready;
    this.svg.setAttribute("viewBox", [view[0], view[1], width(view), height(view)].join(" "));
    this.element.ariaBusy = !field.isUnreadable && !error && (!ready || Boolean(coming));
    this.#showProblem(
      error ? `The picture could not be loaded. ${error}` : field.isUnreadable && field.notes.join(" "),
      error,
    );
    fill(this.#foot, field.mpp && scaleBar(field.mpp * unit), legend && element("span", { id: "legend" }, legend));
  }

  #emptyCanvas(across, down) {
    const canvas = this.#canvas;
    if (canvas.width !== across || canvas.height !== down) {
      canvas.width = across;
      canvas.height = down;
    }
    const context = canvas.getContext("2d");
    context.reset();
    context.imageSmoothingQuality = "medium";
    return context;
  }

  #showProblem(text, mayPass) {
    if (this.#notice.firstChild?.textContent === text) {
      return;
    }
    const retry = () => {
      this.backdrop.pictures.forgetErrors();
      this.#repaint();
    };
    fill(this.#notice, text && [element("p", {}, text), mayPass && button("Try again", retry)]);
  }
}
