// Selects an object, and moves or reshapes it: by the pointer, or by the arrows.
import {
  center,
  clampPoint,
  corners,
  intersects,
  isPoint,
  moved,
  nearestCorner,
  withCorner,
} from "../common/shapes.js";
import { grips } from "./marks.js";

const WHOLE = "whole";

export class SelectTool {
  kind = "select";
  #viewer;
  #chosen = null; // the field and id of the selected object
  #held = null; // what the arrows move: the WHOLE object, or its corner that is nearest to this place
  #drags = new Set(); // each object's key and shape, from when the pointer moves it until that is stored

  constructor(viewer) {
    this.#viewer = viewer;
  }

  get selected() {
    const object = this.#chosen?.field.objects.get(this.#chosen.id);
    return object?.label && !object.countedIn ? object : null;
  }

  get holdsWhole() {
    return this.#held === WHOLE;
  }

  // Any edit makes a candidate count, so it must be given a class before it can be moved.
  get #movable() {
    return this.selected?.candidate ? null : this.selected;
  }

  select(object) {
    this.#chosen = object;
    this.#held = null;
  }

  reset() {
    this.select(null);
  }

  /** As it is drawn, which during a drag is not yet as it is stored. */
  shapeOf(object) {
    return [...this.#drags].findLast(({ key }) => key === object.key)?.shape ?? object;
  }

  overlay(unit) {
    const object = this.#movable;
    if (!object) {
      return null;
    }
    const shape = this.shapeOf(object);
    const heldCorner = Array.isArray(this.#held) ? nearestCorner(shape, this.#held) : null;
    return grips(object, shape, unit, (index) => this.holdsWhole || index === heldCorner);
  }

  tap(point, object) {
    if (object?.countedIn) {
      const { field, id } = object.countedIn;
      this.#viewer.open(field, field.objects.get(id));
      return;
    }
    // A click that picks an object or lets one go says nothing about which field is meant.
    if (!object && !this.selected) {
      this.#viewer.frame(point);
    }
    this.select(object);
  }

  /** Null where a drag pans. */
  beginDrag(start, target) {
    const object = this.#movable;
    if (!object || !target.matches(".grip, .handle")) {
      return null;
    }
    const { camera, review } = this.#viewer;
    const { corner } = target.dataset;
    const from = this.shapeOf(object);
    const drag = { key: object.key, shape: from };
    this.#drags.add(drag);
    const move = (point) => {
      drag.shape = corner
        ? withCorner(from, Number(corner), clampPoint(point, camera.bounds))
        : moved(from, [point[0] - start[0], point[1] - start[1]], camera.bounds);
    };
    const cancel = () => {
      this.#drags.delete(drag);
      this.#viewer.draw();
    };
    return { move, cancel, end: () => review.reshape(object, () => drag.shape).then(cancel) };
  }

  nudge([dx, dy], repeating) {
    const viewer = this.#viewer;
    if (!this.#held || !this.#movable) {
      viewer.panBy([10 * dx, 10 * dy]);
    } else if (!(repeating && viewer.review.pending) && this.requireSight()) {
      this.#shift(this.#held, dx, dy);
    }
  }

  /** Returns whether the key has a use here. */
  press(key) {
    if (key === "m") {
      this.#held = this.#movable && !this.holdsWhole ? WHOLE : null;
    } else if (key === "c" || key === "C") {
      this.#holdNextCorner(key === "c" ? 1 : -1);
    } else {
      return false;
    }
    return true;
  }

  confirm() {
    if (this.#viewer.review.slide && !this.selected) {
      this.#viewer.goTo(this.#viewer.field);
    }
  }

  selectNext(step) {
    const viewer = this.#viewer;
    const objects = viewer.field.marked.filter((object) => !object.countedIn);
    const index = objects.indexOf(this.selected);
    const next = objects.at(index < 0 ? Math.min(step, 0) : (index + step) % objects.length);
    if (!viewer.close) {
      viewer.goTo(viewer.field);
    }
    if (next) {
      this.select(next);
      viewer.camera.lookAt(center(next.box));
    }
  }

  /** Whether the selected object can be seen. If not, it is brought into view. */
  requireSight() {
    const object = this.selected;
    return this.#viewer.requireSight(object.field, intersects(object.box, this.#viewer.camera.view), object);
  }

  #shift(held, dx, dy) {
    const { review, camera } = this.#viewer;
    const { bounds } = camera;
    review.reshape(this.#movable, (object) => {
      if (held === WHOLE) {
        return moved(object, [dx, dy], bounds);
      }
      const index = nearestCorner(object, held);
      const [x, y] = corners(object)[index];
      // In place, for the presses that wait behind this one.
      held.splice(0, 2, ...clampPoint([x + dx, y + dy], bounds));
      return withCorner(object, index, [...held]);
    });
  }

  // A corner is known by its place, since the server may start an outline from another.
  #holdNextCorner(step) {
    const object = this.#movable;
    if (!object || isPoint(object)) {
      return;
    }
    const all = corners(object);
    const index = Array.isArray(this.#held) ? (nearestCorner(object, this.#held) + step) % all.length : 0;
    this.#held = [...all.at(index)];
  }
}
