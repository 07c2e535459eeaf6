// The map's figures in the panel, and where she vouches for a map that the model cannot.
import { element } from "../common/dom.js";
import { checkbox, hint, table } from "../common/widgets.js";

export function mapSection(review) {
  const { map, state, confirmed } = review;
  if (!map) {
    return null;
  }
  const { rows, doubts } = state.text.map;
  const doubted = map.classNames.filter((name) => confirmed.has(name) || name in state.not_assessed);
  const boxes = doubted.map((name) =>
    checkbox(`I have checked the outline of: ${name}`, {
      checked: confirmed.has(name),
      onchange: (event) => review.confirm(name, event.target.checked),
      "data-class": name,
    }),
  );
  return element("section", { id: "map" }, element("h3", {}, "Map"), table(rows), doubts.map(hint), boxes);
}
