// What the gallery shows after "More like this": the examples, and then the case's other cells by their likeness.
import { element } from "../common/dom.js";
import { button } from "../common/widgets.js";

const EXAMPLES = Symbol("Your example");
const SIMILAR = Symbol("Most alike first");

// An undo may have taken away an example that she drew.
function asTheyStand(objects) {
  return objects.map(({ field, id }) => field.objects.get(id)).filter(Boolean);
}

/** A listing, as `Gallery` takes it. A cell keeps its place when it is given a class. `leave` goes back to the classes. */
export class BySimilarity {
  #examples;
  #similar;

  constructor(examples, similar, leave) {
    this.#examples = examples;
    this.#similar = similar;
    this.leave = leave;
    this.toolbar = [
      button("‹ All classes", leave, { shortcut: "Esc" }),
      element("span", { class: "soft grow" }, "Cells of every class, by how much they look like your example."),
    ];
  }

  groups() {
    return new Map([
      [EXAMPLES, asTheyStand(this.#examples)],
      [SIMILAR, asTheyStand(this.#similar)],
    ]);
  }

  first(items, count) {
    return items.slice(0, count);
  }

  count() {
    return null;
  }

  preface() {
    return null;
  }
}
