// Fields from the folder that the camera's own software saves to.
import { send } from "../common/api.js";
import { element, fill } from "../common/dom.js";
import { plural, shortList } from "../common/format.js";
import { showingErrors } from "../common/messages.js";
import { button, hint } from "../common/widgets.js";
import { pause } from "./waiting.js";

const BETWEEN_LOOKS_MS = 110;

function missedQuestion(session, names) {
  const answer = (add) => showingErrors(() => send(`${session.url}/missed`, { add }));
  return [
    element("p", {}, `${plural(names.length, "photograph")} came while this page was closed: ${shortList(names)}.`),
    element(
      "div",
      { class: "actions" },
      button("Add to this case", answer(true)),
      button("Not this case's", answer(false)),
    ),
  ];
}

function instructions(folder) {
  return [
    element("p", {}, "Have the camera's software save its photographs in"),
    element("p", {}, element("code", {}, folder)),
    hint("Each new one becomes a field. Those that are there now are left alone."),
  ];
}

function status({ waiting, passed_over: passedOver }) {
  if (waiting.length > 0) {
    return [`Waiting for ${shortList(waiting, 2)} to be written`];
  }
  if (passedOver.length > 0) {
    return [`Passed over ${shortList(passedOver, 2)}. Save as JPEG, PNG or TIFF.`, "poor"];
  }
  return ["Ready for the next photograph", "good"];
}

async function watch(session, screen, place, signal) {
  let noticed;
  while (!signal.aborted) {
    const found = await send(`${session.url}/folder`);
    if (found.shot) {
      session.took(found.shot);
    }
    if (signal.aborted) {
      return;
    }
    screen.say(...status(found));
    const notice = JSON.stringify([found.missed, Boolean(session.shown)]);
    if (notice !== noticed) {
      noticed = notice;
      fill(place, found.folder);
      const otherwise = !session.shown && instructions(found.folder);
      screen.notify(found.missed.length > 0 ? missedQuestion(session, found.missed) : otherwise);
    }
    await pause(BETWEEN_LOOKS_MS);
  }
}

export function fromFolder(session, screen, signal) {
  const place = element("span", { class: "soft grow" });
  const start = () =>
    watch(session, screen, place, signal).catch((error) => {
      if (!signal.aborted) {
        screen.say("Stopped", "poor");
        screen.notify(element("p", {}, error.message), button("Try again", start));
      }
    });
  screen.showField();
  start();
  return place;
}
