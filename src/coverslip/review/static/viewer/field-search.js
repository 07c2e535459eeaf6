// A pass through all the fields that count, one screenful at a time, as a microscope's stage is moved.
import { number } from "../common/format.js";
import { showNotice } from "../common/messages.js";
import { center, height, width } from "../common/shapes.js";

const OVERLAP = 0.1; // of two neighbouring views, so that no cell is only ever seen in halves
const ROUNDING = 1.01;

/** The middles of the views that cover `from` to `to` along one axis. */
function stopsAlong(from, to, shown) {
  const travel = to - from - shown;
  if (to - from <= ROUNDING * shown) {
    return [(from + to) / 2];
  }
  const steps = Math.ceil(travel / (shown * (1 - OVERLAP)));
  return Array.from({ length: steps + 1 }, (_, step) => from + shown / 2 + (travel * step) / steps);
}

/** To and fro, from the top. */
function stopsOver(box, view) {
  const columns = stopsAlong(box[0], box[2], width(view));
  const rows = stopsAlong(box[1], box[3], height(view));
  return rows.flatMap((y, row) => (row % 2 ? columns.toReversed() : columns).map((x) => [x, y]));
}

export class FieldSearch {
  #viewer;
  #pass = null; // over one `field` at one `zoom`: its `stops`, the `index` of this one, and those that are `done`

  constructor(viewer) {
    this.#viewer = viewer;
  }

  /** How far she has come, while she is on her way. */
  get remark() {
    if (!this.#isUnderWay) {
      return null;
    }
    const { stops, index } = this.#pass;
    const fields = this.#fields;
    const part = stops.length > 1 ? `part ${index + 1} of ${stops.length} · ` : "";
    return `${part}${number(fields.length - this.#unseen.length)} of ${number(fields.length)} seen`;
  }

  get #fields() {
    return this.#viewer.review.fields.filter((field) => field.included);
  }

  get #unseen() {
    return this.#fields.filter((field) => !this.#viewer.review.seen.has(field.key));
  }

  get #isUnderWay() {
    const { field, camera } = this.#viewer;
    return this.#pass?.field === field && this.#pass.zoom === camera.zoom;
  }

  /** `direction` is 1 or -1. */
  step(direction) {
    const viewer = this.#viewer;
    if (!viewer.field.included) {
      this.#turn(direction);
    } else if (this.#isUnderWay) {
      this.#goOn(direction);
    } else {
      const showedWhole = viewer.showsWholeField;
      this.#begin(viewer.field, 1);
      if (showedWhole) {
        // Its picture is known to be there only once it has been painted.
        viewer.draw();
        this.#goOn(direction);
      }
    }
  }

  #goOn(direction) {
    const viewer = this.#viewer;
    const pass = this.#pass;
    if (direction > 0 && !viewer.screen.ready) {
      return;
    }
    if (viewer.showsSpecimen) {
      pass.done.add(pass.index);
    }
    if (pass.done.size === pass.stops.length) {
      viewer.review.seen.add(pass.field.key);
    }
    if (pass.stops[pass.index + direction]) {
      this.#stopAt(pass.index + direction);
    } else {
      this.#turn(direction);
    }
  }

  // After the last field come those that she passed over.
  #turn(direction) {
    const here = this.#viewer.field.number;
    const next =
      direction > 0
        ? (this.#fields.find((field) => field.number > here) ?? this.#unseen[0])
        : this.#fields.findLast((field) => field.number < here);
    if (next) {
      this.#begin(next, direction);
    } else if (direction > 0) {
      showNotice(this.#lastWord());
    }
  }

  #lastWord() {
    const { state, confirmed } = this.#viewer.review;
    if (this.#fields.length === 0) {
      return "No field counts. Bring back those that you can read.";
    }
    const open = Object.keys(state.not_assessed).some((name) => !confirmed.has(name));
    return `You have seen every field that counts.${open ? " Tick the classes that you looked for, on the right." : ""}`;
  }

  #begin(field, direction) {
    const viewer = this.#viewer;
    const { camera } = viewer;
    const { zoom } = camera;
    viewer.goTo(field);
    camera.lookAt(center(field.box), Math.max(zoom, camera.zoom));
    const stops = stopsOver(field.box, camera.view);
    this.#pass = { field, zoom: camera.zoom, stops, done: new Set() };
    this.#stopAt(direction > 0 ? 0 : stops.length - 1);
  }

  #stopAt(index) {
    this.#pass.index = index;
    this.#viewer.tool.reset();
    this.#viewer.camera.lookAt(this.#pass.stops[index]);
  }
}
