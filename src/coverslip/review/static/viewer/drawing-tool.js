// Adds a box, a point or an outline: with one drag, or corner by corner.
import { showError } from "../common/messages.js";
import {
  boxAround,
  center,
  clampPoint,
  contains,
  corners,
  distance,
  height,
  isPoint,
  outlineThrough,
  width,
} from "../common/shapes.js";
import { sketch } from "./marks.js";

const SAME_PLACE = 6; // screen pixels
const STROKE_STEP = 8; // screen pixels between the corners of a freehand outline

export class DrawingTool {
  #viewer;
  #points = [];
  #cursor;
  #byPointer = false;

  /** `kind` is "box", "point", "outline" or "region". */
  constructor(viewer, kind) {
    this.#viewer = viewer;
    this.kind = kind;
    this.#cursor = viewer.camera.center;
  }

  get #isFreehand() {
    return this.kind === "outline" || this.kind === "region";
  }

  get #tolerance() {
    return SAME_PLACE * this.#viewer.camera.unit;
  }

  /** Someone who draws with the pointer presses Space for the next view, and must not get a mark for it. */
  get takesSpace() {
    return !this.#byPointer || this.#points.length > 0;
  }

  reset() {
    this.#points = [];
    this.#cursor = this.#viewer.camera.center;
  }

  overlay(unit) {
    const points = [...this.#points, this.#cursor];
    return sketch(this.kind === "box" ? corners(boxAround(points)) : points, this.#cursor, unit);
  }

  hover(point) {
    this.#cursor = point;
  }

  tap(point) {
    this.#byPointer = true;
    this.#setCorner(point);
  }

  #setCorner(point) {
    const [first] = this.#points;
    const isAt = (corner) => corner && distance(corner, point) < this.#tolerance;
    const { bounds } = this.#viewer.camera;
    this.#cursor = point;
    if (!first && !contains(bounds, point)) {
      return;
    }
    if (isAt(first)) {
      this.confirm();
    } else if (!isAt(this.#points.at(-1))) {
      this.#points.push(clampPoint(point, bounds));
    }
    if (this.#points.length === { point: 1, box: 2 }[this.kind]) {
      this.confirm();
    }
  }

  /** A drag is a whole shape, so corners that were set before it are dropped. Null where a drag pans. */
  beginDrag(start) {
    if (this.kind === "point") {
      return null;
    }
    const { camera } = this.#viewer;
    this.#byPointer = true;
    this.#points = [clampPoint(start, camera.bounds)];
    const move = (point) => {
      this.#cursor = clampPoint(point, camera.bounds);
      const last = this.#points.at(-1);
      if (this.#isFreehand && last && distance(last, this.#cursor) > STROKE_STEP * camera.unit) {
        this.#points.push(this.#cursor);
      }
    };
    const end = () => {
      this.#points.push(this.#cursor);
      this.confirm();
    };
    return { move, end, cancel: () => this.reset() };
  }

  nudge([dx, dy]) {
    const { camera } = this.#viewer;
    this.#byPointer = false;
    this.#cursor = clampPoint([this.#cursor[0] + dx, this.#cursor[1] + dy], camera.bounds);
    if (!contains(camera.view, this.#cursor)) {
      camera.lookAt(this.#cursor);
    }
  }

  /** Returns whether the key has a use here. */
  press(key) {
    if (key !== " ") {
      return false;
    }
    if (contains(this.#viewer.camera.view, this.#cursor)) {
      this.#setCorner(this.#cursor);
    } else {
      this.#cursor = this.#viewer.camera.center;
    }
    return true;
  }

  /** Ends the shape. One that has no size was a slip, and is dropped. */
  confirm() {
    const points = this.#points;
    this.#points = [];
    if (points.length < { point: 1, box: 2, outline: 3, region: 3 }[this.kind]) {
      return;
    }
    const shape = this.#isFreehand ? outlineThrough(points) : boxAround(points);
    if (this.kind === "point" || Math.min(width(shape.box), height(shape.box)) > this.#tolerance / 2) {
      this.add(shape);
    }
  }

  add(shape) {
    const viewer = this.#viewer;
    const field = viewer.fieldAt(center(shape.box));
    if (!field) {
      showError("Nothing was added: that place was taken for bare glass, so it is in no field.");
    } else if (field.isUnreadable) {
      showError("Nothing was added: that field could not be read.");
    } else if (viewer.requireSight(field, true)) {
      const tolerance = this.#tolerance;
      const isSamePoint = (other) => isPoint(shape) && distance(center(other.box), center(shape.box)) < tolerance;
      viewer.review.add(field, { label: viewer.label, ...shape }, isSamePoint);
    }
  }
}
