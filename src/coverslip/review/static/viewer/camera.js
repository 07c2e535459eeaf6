// Which part of the image is on the screen.
import { center, clamp, height, width } from "../common/shapes.js";

export class Camera {
  /** At 1, all of the image fits. */
  zoom = 1;
  center = [0, 0];
  /** The whole image. */
  bounds = [0, 0, 1, 1];
  #frame;

  /** `frame` is the element that shows the image. */
  constructor(frame) {
    this.#frame = frame;
  }

  /** Pixels of the image for each of the screen's. */
  get unit() {
    return this.#unitToFit(this.bounds) / this.zoom;
  }

  get view() {
    const [x, y] = this.center;
    const [across, down] = this.#size.map((side) => (side * this.unit) / 2);
    return [x - across, y - down, x + across, y + down];
  }

  get #size() {
    const frame = this.#frame.getBoundingClientRect();
    return [frame.width || 1, frame.height || 1];
  }

  /** The place in the image that a pointer is on. */
  pointAt({ clientX, clientY }) {
    const frame = this.#frame.getBoundingClientRect();
    const { view, unit } = this;
    return [view[0] + (clientX - frame.left) * unit, view[1] + (clientY - frame.top) * unit];
  }

  zoomToFit(box) {
    return this.#unitToFit(this.bounds) / this.#unitToFit(box);
  }

  showAll() {
    this.lookAt(center(this.bounds), 1);
  }

  /** As near to `point` as keeps the image in view. */
  lookAt(point, zoom = this.zoom) {
    this.zoom = zoom;
    const sides = [width(this.bounds), height(this.bounds)];
    this.center = sides.map((side, axis) => {
      const margin = side / zoom / 2;
      return clamp(point[axis], margin, side - margin);
    });
  }

  panBy([dx, dy]) {
    this.lookAt([this.center[0] + dx, this.center[1] + dy]);
  }

  /** `fixed` stays where it is on the screen. */
  zoomAround(fixed, zoom) {
    const shrink = this.zoom / zoom;
    this.lookAt(
      this.center.map((at, axis) => fixed[axis] + (at - fixed[axis]) * shrink),
      zoom,
    );
  }

  #unitToFit(box) {
    const [across, down] = this.#size;
    return Math.max(width(box) / across, height(box) / down);
  }
}
