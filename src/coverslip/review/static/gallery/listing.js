// What the gallery shows at first: the fields that are not counted, and then each class in a chosen order.
import { element } from "../common/dom.js";
import { number } from "../common/format.js";
import { hint, options } from "../common/widgets.js";
import { firstItems, groupItems, ORDERS } from "./groups.js";

const FIELDS_SHOWN = 12;
const HELP = "Select pictures, then give a class. A double click opens one in its field.";

/** A listing, as `Gallery` takes it. */
export class ByClass {
  #review;
  #order;
  #seenBefore; // as the order was chosen, so that pictures do not move away while she looks at them

  constructor(review) {
    this.#review = review;
    const orders = Object.entries(ORDERS).filter(([name]) => review.screens || name !== "suspicious");
    const onchange = () => {
      this.#seenBefore = review.seen.snapshot();
    };
    const choices = options(orders.map(([name, { text }]) => [name, text]));
    this.#order = element("select", { "aria-label": "Order", onchange }, choices);
    this.toolbar = [this.#order, element("span", { class: "soft grow" }, HELP)];
  }

  /** The items under each heading. A heading is a class, or a symbol over items of several. */
  groups() {
    return groupItems(this.#review);
  }

  first(items, count) {
    return firstItems(items, count, ORDERS[this.#order.value], this.#seenBefore);
  }

  /** What stands beside a group's heading. */
  count(items) {
    const candidates = items.filter((item) => item.candidate).length;
    return [
      number(items.length - candidates),
      candidates > 0 && `, and ${number(candidates)} dashed that do not count`,
    ];
  }

  /** What stands above the groups. `tileOf` pictures a field. */
  preface(tileOf) {
    const fields = this.#review.fields.filter((field) => field.unsettled).sort((a, b) => a.isRepeat - b.isRepeat);
    if (fields.length === 0) {
      return null;
    }
    const advice = element("small", {}, "Open each, and bring it back or leave it out.");
    return element(
      "section",
      { class: "card", id: "unsettled" },
      element("h2", {}, "Fields that are not counted", advice),
      element("div", { class: "field-tiles" }, fields.slice(0, FIELDS_SHOWN).map(tileOf)),
      fields.length > FIELDS_SHOWN && hint(`And ${number(fields.length - FIELDS_SHOWN)} more.`),
    );
  }
}
