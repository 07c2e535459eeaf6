// Turns the events of a mouse, a pen, a touchpad or fingers into taps, drags and zooms.

const SLOP = 4; // screen pixels that a tap may travel
const ZOOM_PER_PIXEL = 0.002; // of the wheel, as a logarithm
const PIXELS_PER_LINE = 33;
const PINCH_GAIN = 5; // a touchpad's pinch comes as small turns of the wheel with Ctrl
const EASING = 0.35; // the share of the outstanding zoom that each frame takes

function apart(a, b) {
  return Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
}

/**
 * `target` has `tap(event)`, `doubleTap()`, `hover(event)`, `zoom(factor, event)` and `beginDrag(event)`, which returns
 * the drag's `move(event)`, `end()` and `cancel()`. A press is a drag once it has travelled, wherever it ends.
 */
export class Gestures {
  #surface;
  #target;
  #pointers = new Map(); // the last event of each that is down
  #press = null; // its first event `down`, and its `drag` once it has travelled
  #wheel = null; // the `rest` of its zoom, and its last `event`

  constructor(surface, target) {
    this.#surface = surface;
    this.#target = target;
    surface.addEventListener("pointerdown", (event) => this.#down(event));
    surface.addEventListener("pointermove", (event) => this.#move(event));
    surface.addEventListener("pointerup", (event) => this.#up(event));
    surface.addEventListener("pointercancel", () => this.cancel());
    surface.addEventListener("dblclick", () => target.doubleTap());
    surface.addEventListener("wheel", (event) => this.#turnWheel(event), { passive: false });
  }

  cancel() {
    this.#press?.drag?.cancel();
    this.#press = null;
    this.#wheel = null;
    this.#pointers.clear();
  }

  #down(event) {
    if (event.button !== 0) {
      return;
    }
    this.#surface.setPointerCapture(event.pointerId);
    this.#pointers.set(event.pointerId, event);
    // A second finger makes it a pinch.
    this.#press?.drag?.cancel();
    this.#press = this.#pointers.size === 1 ? { down: event } : null;
  }

  #move(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) {
      this.#target.hover(event);
      return;
    }
    this.#pointers.set(event.pointerId, event);
    const other = [...this.#pointers.values()].find((pointer) => pointer !== event);
    const press = this.#press;
    if (other) {
      this.#target.zoom(apart(event, other) / (apart(before, other) || 1), other);
    } else if (press && (press.drag || apart(event, press.down) > SLOP)) {
      press.drag ??= this.#target.beginDrag(press.down);
      press.drag.move(event);
    }
  }

  #up(event) {
    const press = this.#press;
    this.#pointers.delete(event.pointerId);
    this.#press = null;
    if (press?.drag) {
      press.drag.end();
    } else if (press) {
      this.#target.tap(press.down);
    }
  }

  #turnWheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_LINE);
    const gain = event.ctrlKey && Math.abs(pixels) < 50 ? PINCH_GAIN : 1;
    if (!this.#wheel) {
      requestAnimationFrame(() => this.#ease());
    }
    this.#wheel = { rest: (this.#wheel?.rest ?? 0) - pixels * gain * ZOOM_PER_PIXEL, event };
  }

  #ease() {
    const wheel = this.#wheel;
    if (!wheel) {
      return;
    }
    const step = Math.abs(wheel.rest) < 0.01 ? wheel.rest : wheel.rest * EASING;
    wheel.rest -= step;
    this.#target.zoom(Math.exp(step), wheel.event);
    if (wheel.rest === 0) {
      this.#wheel = null;
    } else {
      requestAnimationFrame(() => this.#ease());
    }
  }
}
