// Fields from the microscope's camera. The server sees a small copy of each frame, and asks for the ones it wants.
import { send } from "../common/api.js";
import { element, fill } from "../common/dom.js";
import { listenToKeys } from "../common/keys.js";
import { button, options } from "../common/widgets.js";
import { pause } from "./waiting.js";

const BETWEEN_LOOKS_MS = 70;
const SLIDE_CHANGE_MS = 8000; // with nothing in view, after which the next slide may be another patient's
const REMEMBERED = "capture-camera";
const SIGHTS = {
  moving: ["Moving"],
  focusing: ["Focusing"],
  empty: ["Nothing in view"],
  blurred: ["Out of focus", "poor"],
  seen: ["Taken. Move on.", "good"],
};
const FAULTS = {
  NotAllowedError: "The browser may not use the camera. Allow it beside the address, and try again.",
  NotFoundError: "No camera was found. If only its own software can use it, choose “Camera's folder” above.",
  NotReadableError: "The camera is in use. Close its own software, or choose “Camera's folder” above.",
};

function asJpeg(frame, mostPixels, quality) {
  const share = Math.min(1, Math.sqrt(mostPixels / (frame.width * frame.height)));
  const canvas = new OffscreenCanvas(Math.floor(frame.width * share), Math.floor(frame.height * share));
  const context = canvas.getContext("2d", { alpha: false });
  context.imageSmoothingQuality = "medium";
  context.drawImage(frame, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: "image/jpeg", quality });
}

class Camera {
  #session;
  #screen;
  #signal;
  #stream = null;
  #taking = null; // an AbortController, while fields are being taken
  #byHand = false;
  #lastTaken = null; // the number of the field that an offset counts from
  #choice = element("select", { "aria-label": "Camera", onchange: () => this.#choose(this.#choice.value) });
  #buttons = element("span", { class: "capture-buttons" });

  constructor(session, screen, signal) {
    this.#session = session;
    this.#screen = screen;
    this.#signal = signal;
    this.controls = [this.#choice, this.#buttons];
    signal.addEventListener("abort", () => this.#release());
    listenToKeys((key) => this.#press(key), signal);
    this.#connect();
  }

  #press(key) {
    if (key === " " && this.#stream) {
      this.#byHand = Boolean(this.#taking);
      this.#start();
    } else if (key === "p" && this.#stream) {
      this.#toggle();
    }
    return [" ", "p"].includes(key);
  }

  #choose(device) {
    localStorage.setItem(REMEMBERED, device);
    this.#connect();
  }

  async #connect() {
    this.#release();
    this.#screen.say("");
    this.#screen.notify("Allow the browser to use the microscope's camera.");
    try {
      const remembered = localStorage.getItem(REMEMBERED);
      const isThere = (await this.#devices()).some(([device]) => device === remembered);
      const size = { width: { ideal: 2048 }, height: { ideal: 1536 }, resizeMode: "none" };
      const stream = await navigator.mediaDevices.getUserMedia({
        video: isThere ? { ...size, deviceId: { exact: remembered } } : size,
      });
      this.#release();
      this.#stream = stream;
      const [track] = stream.getVideoTracks();
      fill(this.#choice, options(await this.#devices(), track.getSettings().deviceId));
      if (this.#signal.aborted) {
        this.#release();
        return;
      }
      track.onended = () => this.#fail("The camera was disconnected. The fields so far are kept.");
      this.#screen.video.srcObject = stream;
      this.#screen.showLive(null);
      // A laptop's own camera comes first, so nothing is taken before she has seen what this one shows.
      this.#pause("Is this the microscope's picture? If not, choose another camera above.");
    } catch (error) {
      this.#fail(FAULTS[error.name] ?? `The camera cannot be used: ${error.message}`);
    }
  }

  async #devices() {
    const devices = await navigator.mediaDevices.enumerateDevices();
    return devices.filter(({ kind }) => kind === "videoinput").map(({ deviceId, label }) => [deviceId, label]);
  }

  #release() {
    this.#taking?.abort();
    this.#taking = null;
    for (const track of this.#stream?.getTracks() ?? []) {
      track.stop();
    }
    this.#stream = null;
    this.#drawButtons();
  }

  #fail(cause) {
    this.#release();
    if (!this.#signal.aborted) {
      this.#screen.say("");
      this.#screen.notify(
        element("p", {}, cause),
        button("Try again", () => this.#connect()),
      );
    }
  }

  #toggle() {
    if (this.#taking) {
      this.#pause("No field is being taken.");
    } else {
      this.#start();
    }
  }

  #pause(why) {
    this.#taking?.abort();
    this.#taking = null;
    this.#screen.say("Paused", "poor");
    const start = button("Start taking fields", () => this.#start(), { class: "primary", shortcut: "Space" });
    this.#screen.notify(element("p", {}, why), start);
    this.#drawButtons();
  }

  async #start() {
    if (this.#taking) {
      return;
    }
    const taking = new AbortController();
    this.#taking = taking;
    this.#screen.notify();
    this.#screen.showLive(null);
    this.#drawButtons();
    try {
      await this.#takeFields(taking.signal);
    } catch (error) {
      if (!taking.signal.aborted) {
        this.#pause(error.message);
      }
    }
  }

  #drawButtons() {
    this.#choice.hidden = this.#choice.length === 0;
    const take = button("Take this view", () => this.#press(" "), { shortcut: "Space" });
    fill(this.#buttons, this.#taking && [take, button("Pause", () => this.#toggle(), { shortcut: "P" })]);
  }

  async #takeFields(signal) {
    const { video } = this.#screen;
    let lastInView = performance.now();
    while (!signal.aborted) {
      // Never the same frame twice, which would look like a slide at rest.
      const now = await new Promise((shown) => video.requestVideoFrameCallback(shown));
      if (now - lastInView > SLIDE_CHANGE_MS && !signal.aborted) {
        throw new Error("Nothing was seen for a while. Go on only if this is still the same patient's slide.");
      }
      const rested = pause(BETWEEN_LOOKS_MS);
      const sight = signal.aborted ? null : await this.#look(await createImageBitmap(video), now, signal);
      lastInView = sight === "empty" ? lastInView : performance.now();
      await rested;
    }
  }

  async #look(frame, now, signal) {
    const { url, about } = this.#session;
    try {
      const glance = await asJpeg(frame, about.glance_pixels, 0.85);
      let { sight, offset } = await send(`${url}/glance?seconds=${now / 1000}`, glance, "PUT");
      let shot;
      if (!signal.aborted && (this.#byHand || ["new", "sharper"].includes(sight))) {
        const address = `${url}/frame?by_hand=${this.#byHand}`;
        this.#byHand = false;
        ({ shot, sight = "seen" } = await send(address, await asJpeg(frame, Infinity, 0.95), "PUT"));
        offset = shot ? [0, 0] : null;
      }
      if (shot) {
        this.#lastTaken = shot.number;
        this.#session.took(shot);
      }
      if (!signal.aborted) {
        this.#show(sight, offset, shot);
      }
      return sight;
    } finally {
      frame.close();
    }
  }

  /** An earlier field that she has chosen stays on the screen until the slide moves. */
  #show(sight, offset, isNew) {
    if (this.#screen.isLive || isNew || sight === "moving") {
      this.#screen.showLive(this.#session.shown?.number === this.#lastTaken ? offset : null);
      this.#screen.say(...SIGHTS[sight]);
    } else {
      this.#screen.say("An earlier field. Move the slide to go on.");
    }
  }
}

export function fromCamera(session, screen, signal) {
  return new Camera(session, screen, signal).controls;
}
