// A case that stays open while its fields come in.
import { get, send } from "../common/api.js";
import { element, fill } from "../common/dom.js";
import { showingErrors } from "../common/messages.js";
import { button, progressBar } from "../common/widgets.js";
import { fromCamera } from "./camera.js";
import { fromFolder } from "./folder.js";
import { Screen } from "./screen.js";
import { Session } from "./session.js";
import { announceFields } from "./sound.js";
import { showStart } from "./start.js";
import { fieldStrip, tallyPanel } from "./tally.js";
import { fromVideo } from "./video.js";
import { pause } from "./waiting.js";

// Each takes the session, the screen and a signal that ends it, and returns its controls.
const SOURCES = { Camera: fromCamera, "Camera's folder": fromFolder, Video: fromVideo };
const REMEMBERED = "capture-source";
const BETWEEN_ASKS_MS = 200;

async function openWhenAnalysed(page, id, signal) {
  while (!signal.aborted) {
    const { progress } = await get(`/api/captures/${encodeURIComponent(id)}`);
    if (signal.aborted) {
      return;
    }
    if (!progress) {
      location.replace(`#/case/${encodeURIComponent(id)}`);
      return;
    }
    const back = button("Back to the microscope", () => location.reload());
    const failure = progress.error && [element("p", { class: "error" }, progress.error), back];
    fill(page, element("div", { class: "card" }, failure || progressBar(progress)));
    if (failure) {
      return;
    }
    await pause(BETWEEN_ASKS_MS);
  }
}

export async function showCapture(page, signal, id) {
  if (!id) {
    return showStart(page);
  }
  fill(page, element("p", { class: "card" }, progressBar({ stage: "Opening", remark: id })));
  const session = await Session.open(id);
  if (signal.aborted) {
    return;
  }
  const { name, identity, watching } = session.about;
  const screen = new Screen(session, signal);
  const tabs = element("span", { class: "capture-tabs" });
  const controls = element("span", { class: "capture-controls" });
  let source = new AbortController();

  function choose(chosen) {
    source.abort();
    source = new AbortController();
    localStorage.setItem(REMEMBERED, chosen);
    const tab = (title) => button(title, () => choose(title), { pressed: title === chosen });
    fill(tabs, Object.keys(SOURCES).map(tab));
    fill(controls, SOURCES[chosen](session, screen, AbortSignal.any([signal, source.signal])));
  }

  async function finish() {
    const { kept } = await send(`${session.url}/finish`);
    source.abort();
    if (kept) {
      await openWhenAnalysed(page, id, signal);
    } else {
      location.replace("#/");
    }
  }

  const showField = showingErrors(async (number) => {
    await session.show(number);
    screen.showField();
  });
  const finishButton = button("", showingErrors(finish), { class: "primary" });
  const nameFinish = () => fill(finishButton, session.shots.length > 0 ? "Finish and review" : "Discard the case");
  session.addEventListener("change", nameFinish);
  nameFinish();
  const header = element(
    "header",
    { class: "top-bar" },
    element("a", { href: "#/", title: "The fields so far are kept" }, "‹ Cases"),
    element("h1", {}, name, element("small", {}, identity)),
    finishButton,
  );
  const toolbar = element("div", { class: "capture-toolbar" }, tabs, controls, announceFields(session));
  const middle = element("div", { class: "capture-middle" }, toolbar, screen.element, fieldStrip(session, showField));
  // Space takes a field, and must not press the button that was last clicked.
  const onclick = (event) => event.detail > 0 && event.target.closest("button, input")?.blur();
  fill(page, element("div", { class: "capture", onclick }, header, middle, tallyPanel(session)));
  document.title = `Capturing ${name} · coverslip`;
  const first = watching ? "Camera's folder" : localStorage.getItem(REMEMBERED);
  choose(first in SOURCES ? first : "Camera");
}
