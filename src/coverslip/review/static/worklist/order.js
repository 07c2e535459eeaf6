// How a case is to be analysed: its specimen, its details and its scale.
import { element } from "../common/dom.js";
import { hint, labelled, textInput } from "../common/widgets.js";
import { detailInputs } from "./details.js";
import { specimenChoice } from "./specimen.js";

const ABOUT_SCALE =
  "Usually neither is needed. Microns per pixel give sizes and a scale bar. " +
  "Scale is a cell's width in your images, divided by its width in the model's training images.";

function positiveNumber(name, value) {
  return textInput(name, { type: "number", step: "any", min: 0.001, value });
}

export function scaleInputs(given) {
  const mpp = positiveNumber("mpp", given?.mpp);
  const scale = positiveNumber("scale", given?.scale);
  return {
    inputs: [labelled("Microns per pixel", mpp), labelled("Scale", scale)],
    hint: hint(ABOUT_SCALE),
    read: () => ({ mpp: Number(mpp.value) || null, scale: Number(scale.value) || null }),
  };
}

/**
 * `given` is an earlier order to start from, and `moreInputs` go among those that are seldom needed.
 * `read(name)` gives the order for the case of that name, and throws if a date cannot be right.
 */
export function orderInputs(worklist, given, ...moreInputs) {
  const specimen = specimenChoice(worklist, given);
  const details = detailInputs(given?.info);
  const scale = scaleInputs(given);
  const row = (...inputs) => element("div", { class: "inputs" }, inputs);
  const { accession, collected, site, patient_name, patient_id, birth_date, referrer } = details.byKey;
  const more = element(
    "details",
    { open: Boolean(given?.mpp || given?.scale) },
    element("summary", {}, "More: case name, scale, labelling by hand"),
    row(moreInputs, scale.inputs),
    scale.hint,
    specimen.labelling,
  );
  more.open ||= Boolean(given?.assay);
  // An input that the browser refuses must be in sight, to say why.
  more.addEventListener("invalid", () => more.toggleAttribute("open", true), { capture: true });
  const elements = [
    row(labelled("Specimen", specimen.select), accession, collected, site),
    row(patient_name, patient_id, birth_date, referrer),
    more,
  ];
  const read = (name) => {
    const info = details.checked();
    const title = name || info.accession;
    return { ...specimen.read(), ...scale.read(), info: title ? { ...info, case: title } : info };
  };
  return { elements, read, details };
}
