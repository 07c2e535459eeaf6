import { h, swatch } from "./dom.js";

// The keys that give a class, in the order of the classes. Letters that are commands are left out.
const CLASS_KEYS = [..."1234567890qwtyuidhjk"];

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
// Keys that may be held down. Any other acts once, so that a resting finger cannot relabel a run of cells.
export const REPEATABLE = [...Object.keys(ARROWS), ..."+=-.,[]cC", "PageUp", "PageDown"];

// What was pressed, whatever the layout and Caps Lock. Null if it is a shortcut of the browser's.
export function keyOf(event) {
  const { key, shiftKey, altKey } = event, control = event.ctrlKey || event.metaKey;
  // Many layouts type brackets with AltGr or Option.
  if (altKey || event.getModifierState("AltGraph")) return ["[", "]"].includes(key) && !event.metaKey ? key : null;
  const letter = /^[a-z]$/i.test(key) && (shiftKey ? key.toUpperCase() : key.toLowerCase());
  if (control) return { z: "z", Z: "Z", y: "Z", a: "All" }[letter] ?? null;
  return letter || key;
}

export const classFor = (review, key) => review.names[CLASS_KEYS.indexOf(key)];
export const keyed = (key, text, onclick, options = {}) => h("button", { type: "button", onclick, ...options }, key && h("kbd", {}, key), text);
export const classButtons = (review, give) =>
  review.classes.map(({ name, color }, index) => keyed(CLASS_KEYS[index], [swatch(color), name], () => give(name)));
