// The picture: the camera's live view or one field, with the model's marks over it.
import { element, fill } from "../common/dom.js";
import { mark } from "../viewer/marks.js";

export class Screen {
  video = element("video", { autoplay: true, playsinline: true, hidden: true });
  #picture = element("img", { alt: "", hidden: true });
  #marks = element("svg", { id: "capture-marks" });
  #state = element("p", { id: "capture-state", role: "status" });
  #label = element("p", { id: "capture-label" });
  #notice = element("div", { class: "capture-notice" });
  #session;
  #live = false;
  #offset = null;

  constructor(session, signal) {
    this.#session = session;
    const parts = [this.video, this.#picture, this.#marks, this.#label, this.#state, this.#notice];
    this.element = element("div", { class: "capture-screen" }, parts);
    session.addEventListener("change", () => this.#draw());
    addEventListener("resize", () => this.#draw(), { signal });
  }

  get isLive() {
    return this.#live;
  }

  /** `offset` is how far the view has moved from the shown field, in shares of its sides. Null hides the marks. */
  showLive(offset) {
    const wasLive = this.#live;
    this.#live = true;
    this.#offset = offset;
    if (wasLive) {
      this.#place();
    } else {
      this.#draw();
    }
  }

  showField() {
    this.#live = false;
    this.#offset = [0, 0];
    this.#draw();
  }

  /** A few words in the corner. `kind` is "good", "waiting" or "poor". */
  say(text, kind = "waiting") {
    if (this.#state.textContent !== text) {
      this.#state.textContent = text;
    }
    this.#state.className = kind;
  }

  /** A box in the middle, or none. */
  notify(...content) {
    fill(this.#notice, content);
  }

  #draw() {
    const { shown, about } = this.#session;
    const url = shown?.width > 0 && this.#session.pictureUrl(shown.number);
    this.video.hidden = !this.#live;
    this.#picture.hidden = this.#live || !url;
    if (!this.#picture.hidden && this.#picture.getAttribute("src") !== url) {
      // A new element, since the old one would show the last field under these marks until it has loaded.
      const picture = element("img", { alt: "", src: url });
      this.#picture.replaceWith(picture);
      this.#picture = picture;
    }
    const { clientWidth, clientHeight } = this.element;
    const unit = shown && Math.max(shown.width / (clientWidth || 1), shown.height / (clientHeight || 1));
    const marks = shown?.boxes.map((box, row) => {
      const label = shown.labels[row];
      const flagged = about.flagged.includes(label);
      const naming = flagged || (about.flagged.length === 0 && shown.boxes.length <= 40) ? "short" : null;
      return mark({ label }, { box }, { color: about.colors[label], unit, naming, selected: flagged });
    });
    fill(this.#marks, marks);
    fill(this.#label, shown?.label);
    this.#place();
  }

  #place() {
    const { shown } = this.#session;
    const visible = Boolean(shown && this.#offset);
    this.#marks.toggleAttribute("hidden", !visible);
    this.#label.hidden = !visible;
    if (visible) {
      const [x, y] = this.#offset;
      this.#marks.setAttribute("viewBox", [-x * shown.width, -y * shown.height, shown.width, shown.height].join(" "));
    }
  }
}
