// The running counts, and the strip of the fields so far.
import { element, fill } from "../common/dom.js";
import { number, percent, plural } from "../common/format.js";
import { showingErrors } from "../common/messages.js";
import { button, caution, hint, swatch, table } from "../common/widgets.js";

function progress({ area, shots, about, hasEnough }) {
  const fields = Math.round(area);
  const leftOut = shots.filter(({ status }) => status !== "ok").length;
  const overlapping = shots.some(({ share }) => share < 1);
  const pictures = shots.length - leftOut;
  const why = overlapping ? "What they share counts once." : "Each shows more or less than a standard field.";
  return [
    element(
      "h2",
      { id: "capture-fields" },
      about.needed ? `${fields} of ${about.needed} fields` : plural(fields, "field"),
    ),
    about.needed && element("progress", { value: fields, max: about.needed }),
    hasEnough && element("p", { class: "enough" }, "That is enough. You can finish."),
    (overlapping || fields !== pictures) && hint(`From ${plural(pictures, "picture")}. ${why}`),
    leftOut > 0 && caution(`${plural(leftOut, "picture")} not counted.`),
  ];
}

function counts(rows) {
  const cells = rows
    .filter(({ assessed }) => assessed)
    .map((row) => [[swatch(row.color), row.name], element("b", {}, row.count), element("small", {}, row.percent)]);
  const others = rows.filter(({ assessed }) => !assessed).map(({ name }) => name);
  return [
    element("div", { id: "capture-counts" }, cells.length > 0 && table(cells)),
    others.length > 0 && hint(`Not assessed by the model: ${others.join(", ")}.`),
  ];
}

function shownField(session) {
  const index = session.shots.findIndex((shot) => shot.number === session.shown?.number);
  const shot = session.shots[index];
  if (!shot) {
    return null;
  }
  const inFile = session.shots.filter(({ file }) => file === shot.file).length;
  const remove = showingErrors(() => session.remove(shot.number));
  return [
    element("h3", {}, `Picture ${index + 1}`),
    hint(shot.name, shot.share < 1 && `, which adds ${percent(shot.share)} of a field`),
    shot.notes.map((note) => caution(note)),
    shot.removable &&
      button(inFile > 1 ? `Remove its file's ${number(inFile)} pictures` : "Remove this picture", remove),
  ];
}

export function tallyPanel(session) {
  const panel = element("aside", { class: "capture-tally", "aria-label": "The counts so far" });
  const draw = () => fill(panel, progress(session), counts(session.counts), shownField(session));
  session.addEventListener("change", draw);
  draw();
  return panel;
}

/** `chosen` is called with a field's number. */
export function fieldStrip(session, chosen) {
  const strip = element("div", { class: "capture-strip", "aria-label": "The pictures so far" });
  // They are kept, or each picture would be fetched again with each new field.
  const tiles = new Map();

  function tileFor(shot, index) {
    if (!tiles.has(shot.number)) {
      const source = shot.status !== "unreadable" && session.pictureUrl(shot.number);
      const content = [element("img", { src: source, alt: "", loading: "lazy" }), element("small")];
      tiles.set(shot.number, element("button", { type: "button", onclick: () => chosen(shot.number) }, content));
    }
    const tile = tiles.get(shot.number);
    tile.dataset.status = shot.status;
    tile.classList.toggle("flagged", shot.flags > 0);
    tile.ariaPressed = String(shot.number === session.shown?.number);
    fill(tile.lastChild, index + 1, shot.flags > 0 && ` ▲${shot.flags}`, shot.status !== "ok" && " not counted");
    return tile;
  }

  function draw() {
    fill(strip, session.shots.map(tileFor));
    strip.querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  session.addEventListener("change", draw);
  draw();
  return strip;
}
