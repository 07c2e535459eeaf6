// Draws a region of the map, or removes one: a whole one with a click, and any part with a drag around it.
import { showError } from "../common/messages.js";
import { DrawingTool } from "./drawing-tool.js";

export class RegionTool extends DrawingTool {
  #viewer;

  /** `label` is the class that it draws. With null, it removes. */
  constructor(viewer, label) {
    super(viewer, "region");
    this.#viewer = viewer;
    this.label = label;
  }

  tap(point) {
    if (this.label) {
      super.tap(point);
      return;
    }
    const { review, field } = this.#viewer;
    if (!review.map.hasRegionAt(field, point)) {
      showError("Nothing was removed: there is no region at that place.");
    } else if (this.#isInSight()) {
      review.editMap(() => review.map.removal(field, point));
    }
  }

  add(shape) {
    const { review, field } = this.#viewer;
    if (review.map.fieldsUnder(field, shape.box).length === 0) {
      showError("Nothing was changed: that place has no map.");
    } else if (this.#isInSight()) {
      review.editMap(() => review.map.stroke(field, shape, this.label));
    }
  }

  // A region is judged from afar too, so any picture of a slide will do.
  #isInSight() {
    const viewer = this.#viewer;
    return Boolean(viewer.review.slide) || viewer.requireSight(viewer.field, true);
  }
}
