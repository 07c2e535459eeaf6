// The objects as they are drawn over the image. `unit` is the image's pixels for each of the screen's.
import { element } from "../common/dom.js";
import { area, center, corners, isPoint } from "../common/shapes.js";

function dot([cx, cy], r, attributes) {
  return element("circle", { cx, cy, r, ...attributes });
}

function figure(shape, unit, attributes) {
  return isPoint(shape)
    ? dot(center(shape.box), 8 * unit, attributes)
    : element("polygon", { points: corners(shape).join(" "), ...attributes });
}

// It goes under a shape that has no room above it.
function caption(text, shape, unit, top) {
  const gap = (isPoint(shape) ? 10 : 3) * unit;
  const size = 12 * unit;
  const above = shape.box[1] - gap;
  const y = above - size > top ? above : shape.box[3] + gap + size;
  return element("text", { x: shape.box[0], y, "font-size": size }, text);
}

/** What is drawn last takes the clicks: what counts before what does not, and the smaller before the larger. */
export function inDrawingOrder(objects) {
  const counts = (object) => !object.candidate && !object.countedIn;
  return objects.toSorted((a, b) => counts(a) - counts(b) || area(b.box) - area(a.box));
}

/** `naming` is "full", "short" or null. `top` is the upper edge of the view. */
export function mark(object, shape, { color, unit, top, naming, selected }) {
  const { label, candidate, countedIn } = object;
  const name = naming === "short" && label.length > 8 ? `${label.slice(0, 5)}.` : label;
  const text = countedIn ? `${name}, counted in field ${countedIn.field.number}` : name;
  const kinds = ["mark", selected && "selected", candidate && "candidate", countedIn && "elsewhere"];
  const attributes = { class: kinds.filter(Boolean).join(" "), "data-key": object.key, style: { "--color": color } };
  return element("g", attributes, figure(shape, unit), naming && caption(text, shape, unit, top));
}

/** What the selected object is moved and reshaped by. `isHeld` takes a corner's index. */
export function grips(object, shape, unit, isHeld) {
  const handle = (point, index) =>
    dot(point, 5 * unit, { class: isHeld(index) ? "handle held" : "handle", "data-corner": index });
  const handles = isPoint(shape) ? [] : corners(shape).map(handle);
  return element("g", { "data-key": object.key }, figure(shape, unit, { class: "grip" }), handles);
}

/** The shape that is being drawn, and the cross that the arrows move. */
export function sketch(points, [x, y], unit) {
  const arm = 12 * unit;
  const cross = element("path", { d: `M${x - arm} ${y}h${2 * arm}M${x} ${y - arm}v${2 * arm}` });
  return element("g", { class: "sketch" }, element("polygon", { points: points.join(" ") }), cross);
}
