// Her eyes are at the eyepieces, so a field that is taken is heard.
import { checkbox } from "../common/widgets.js";

const MUTED = "capture-muted";
const SECONDS = 0.07;

let context;

function beep(hertz, delay = 0) {
  if (localStorage.getItem(MUTED) !== "true" && navigator.userActivation.hasBeenActive) {
    context ??= new AudioContext();
    const tone = new OscillatorNode(context, { frequency: hertz });
    tone.connect(new GainNode(context, { gain: 0.08 })).connect(context.destination);
    tone.start(context.currentTime + delay);
    tone.stop(context.currentTime + delay + SECONDS);
  }
}

/** Returns the box that turns it off. */
export function announceFields(session) {
  let hadEnough = session.hasEnough;
  session.addEventListener("took", () => beep(880));
  session.addEventListener("change", () => {
    if (session.hasEnough && !hadEnough) {
      beep(1100, 0.15);
      beep(1320, 0.3);
    }
    hadEnough = session.hasEnough;
  });
  return checkbox("Sound", {
    checked: localStorage.getItem(MUTED) !== "true",
    onchange: (event) => localStorage.setItem(MUTED, !event.target.checked),
  });
}
