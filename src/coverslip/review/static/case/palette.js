// The column of buttons beside the gallery and the viewer.
import { element } from "../common/dom.js";
import { CLASS_KEYS } from "../common/keys.js";
import { button, swatch } from "../common/widgets.js";

export function classOfKey(review, key) {
  return review.classNames[CLASS_KEYS.indexOf(key)];
}

export function paletteGroup(title, content) {
  return element("section", {}, element("h3", {}, title), content);
}

/** `current` is the class that shows as pressed. */
export function classButtons(review, give, current) {
  return review.classNames.map((name, index) =>
    button([swatch(review.colors[name]), name], () => give(name), {
      shortcut: CLASS_KEYS[index],
      pressed: name === current || null,
      title: name,
    }),
  );
}
