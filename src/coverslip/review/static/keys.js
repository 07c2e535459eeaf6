import { h, swatch } from "./dom.js";

// The keys that give a class, in the order of the classes. Letters that are commands are left out.
const CLASS_KEYS = [..."1234567890qwtyuidhjklm"];

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
export const classFor = (review, key) => review.names[CLASS_KEYS.indexOf(key)];
export const keyed = (key, text, onclick, options = {}) => h("button", { type: "button", onclick, ...options }, h("kbd", {}, key), text);
export const classButtons = (review, give) =>
  review.classes.map(({ name, color }, index) => keyed(CLASS_KEYS[index], [swatch(color), name], () => give(name)));
