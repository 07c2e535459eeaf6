// The map as it lies over the image, under the marks.
import { element, fill } from "../common/dom.js";
import { isOnEdge, segmentsOf } from "../common/rings.js";

function area(rings) {
  return rings.map((ring) => `M${ring.join(" ")}Z`).join("");
}

// Where a region goes on in the next field of a slide, it has no edge.
function edge(rings, box) {
  let pen = null;
  const step = ([from, to]) => {
    const move = pen === from ? "" : `M${from}`;
    pen = to;
    return `${move}L${to}`;
  };
  const shown = rings.flatMap(segmentsOf).filter((segment) => !isOnEdge(segment, box));
  return shown.map(step).join("");
}

export class RegionLayer {
  shown = true;
  #review;
  #element = element("g", { class: "regions" });
  #drawnFor;
  #paths = new WeakMap(); // by a field's outlines, so that an edit draws only its own fields again

  constructor(review) {
    this.#review = review;
  }

  /** For the image that `field` is in. */
  drawing(field) {
    const { slide, fields, map, state } = this.#review;
    if (!map || !this.shown) {
      return null;
    }
    const key = `${slide ? "" : field.id}/${state.revision}`;
    if (key !== this.#drawnFor) {
      this.#drawnFor = key;
      const mapped = (slide ? fields : [field]).filter((own) => map.outlinesOf(own));
      const groups = mapped.map((own) => element("g", { class: own.included ? null : "left-out" }, this.#pathsOf(own)));
      fill(this.#element, groups);
    }
    return this.#element;
  }

  #pathsOf(field) {
    const { map } = this.#review;
    const outlines = map.outlinesOf(field);
    if (!this.#paths.has(outlines)) {
      const paths = Object.entries(outlines).map(([name, parts]) => {
        const rings = parts.flat();
        const line = edge(rings, map.boxOf(field));
        const attributes = { "data-region": name, style: { "--color": map.colors[name] } };
        const kinds = { area: area(rings), rim: line, edge: line };
        return element(
          "g",
          attributes,
          Object.entries(kinds).map(([kind, d]) => element("path", { class: kind, d })),
        );
      });
      this.#paths.set(outlines, paths);
    }
    return this.#paths.get(outlines);
  }
}
