// The choice of a specimen, and so of its model. Labelling from nothing is a choice of its own.
import { get } from "../common/api.js";
import { element, fill } from "../common/dom.js";
import { button, checkbox, options } from "../common/widgets.js";
import { askForNewAssay } from "../models/new-assay.js";

function choices(kind, titles) {
  const entries = Object.entries(titles[kind]);
  const named = entries.map(([name, title]) => {
    const isPlain = !name.includes("/") && entries.every(([other, same]) => other === name || same !== title);
    return [`${kind}:${name}`, isPlain ? title : `${title} (${name.split("/").at(-1)})`];
  });
  return named.sort(([, a], [, b]) => a.localeCompare(b));
}

/** `read()` gives `{ model }` or `{ assay }`. Nothing is chosen unless `given` is, since no model suits all specimens. */
export function specimenChoice({ titles }, given) {
  const select = element("select", { name: "model", required: true });
  const byHand = checkbox("Label by hand, with no model", { checked: Boolean(given?.assay), onchange: () => list() });
  const made = async (name) => {
    ({ titles } = await get("/api/cases?limit=1&rescan=false"));
    list(`assay:${name}`);
  };
  const newAssay = button("Another kind of specimen…", () => askForNewAssay(made));

  function list(selected) {
    const kind = byHand.control.checked ? "assay" : "model";
    fill(select, options([["", "Choose…"], ...choices(kind, titles)], selected));
    newAssay.hidden = kind === "model";
  }

  list(given?.model ? `model:${given.model}` : `assay:${given?.assay}`);
  const read = () => Object.fromEntries([select.value.split(/:(.*)/s, 2)]);
  return { select, labelling: element("div", { class: "by-hand" }, byHand, newAssay), read };
}
