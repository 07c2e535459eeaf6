// A case's page: the gallery or a field, beside the report as it now stands.
import { call, caseUrl } from "./api.js";
import { fill, h } from "./dom.js";
import { Gallery } from "./gallery.js";
import { keyed, keyOf, REPEATABLE } from "./keys.js";
import { Review } from "./review.js";
import { summary } from "./summary.js";
import { Viewer } from "./viewer.js";

export async function showCase(page, id, left) {
  fill(page, h("p", { class: "soft" }, "Opening the case…"));
  const loaded = await call(caseUrl(id)).finally(() => fill(page));
  const review = new Review(id, loaded), stage = h("div", { class: "stage" }), tools = h("div", { class: "tools" });
  const viewer = new Viewer(review), gallery = new Gallery(review, (field, object) => { show(viewer); viewer.open(field, object); });
  const aside = summary(review), saving = h("span", { class: "soft", id: "saving" }), missing = h("p", { class: "caution", id: "missing" });
  let shown, galleryTop = 0;

  function show(view) {
    if (shown === gallery) galleryTop = scrollY;
    shown = view;
    fill(stage, view.element);
    draw();
    scrollTo(0, view === gallery ? galleryTop : 0);
    view.focus();
  }

  const commands = { g: () => show(gallery), f: () => show(viewer), z: () => review.send("undo"), Z: () => review.send("redo"), s: aside.askToSign };
  function draw() {
    fill(tools,
      keyed("g", "Gallery", commands.g, { "aria-pressed": String(shown === gallery) }),
      keyed("f", review.slide ? "Slide" : "Fields", commands.f, { "aria-pressed": String(shown === viewer) }),
      keyed("z", "Undo", commands.z, { disabled: !review.can_undo }), keyed("⇧z", "Redo", commands.Z, { disabled: !review.can_redo }), saving);
    fill(missing, review.missing).hidden = !review.missing;
    shown.draw();
  }

  review.addEventListener("change", draw);
  review.addEventListener("busy", () => fill(saving, review.pending ? "Saving…" : ""));
  addEventListener("beforeunload", (event) => review.pending && event.preventDefault(), { signal: left });
  addEventListener("keydown", (event) => {
    const pressesControl = event.target.matches("button, a, input") && [" ", "Enter"].includes(event.key);
    if (pressesControl || event.target.matches("dialog *, select, [type=number]") || document.querySelector("dialog[open]")) return;
    const key = keyOf(event);
    if (!key) return;
    if (event.repeat && !REPEATABLE.includes(key)) return key === " " && event.preventDefault();
    // On many layouts a digit needs Shift, so it goes by its place.
    const digit = /^Digit(\d)$/.exec(event.code)?.[1], command = commands[key];
    if (command) command();
    if (command || shown.press(shown.isCommand(key) ? key : digit ?? key, event)) event.preventDefault();
  }, { signal: left });

  document.title = `${review.text.case} · coverslip`;
  fill(page, h("div", { class: "case" }, h("div", {}, h("header", {}, h("h1", {}, `${review.text.title} · ${review.text.case}`), tools), missing, stage), aside.element));
  show(gallery);
}
