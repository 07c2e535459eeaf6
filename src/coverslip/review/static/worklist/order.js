// How a case is to be analysed: its model, its details and its scale.
import { element } from "../common/dom.js";
import { hint, labelled, textInput } from "../common/widgets.js";
import { modelChoice } from "../models/model-choice.js";
import { detailInputs } from "./details.js";

const ABOUT_SCALE =
  "Usually neither is needed. Microns per pixel give sizes and a scale bar. " +
  "Scale is a cell's width in your images, divided by its width in the model's training images.";

function positiveNumber(name, value) {
  return textInput(name, { type: "number", step: "any", min: 0.001, value });
}

/** `given` is an earlier order to start from. `read(name)` gives the order for the case of that name. */
export function orderInputs(worklist, given, ...firstInputs) {
  const model = modelChoice(worklist, "Label by hand", given);
  const details = detailInputs(given?.info);
  const mpp = positiveNumber("mpp", given?.mpp);
  const scale = positiveNumber("scale", given?.scale);
  const elements = [
    element("div", { class: "inputs" }, firstInputs, labelled("Model", model.select)),
    element("h3", {}, "Patient and specimen"),
    element("div", { class: "inputs" }, details.elements),
    element(
      "details",
      { open: Boolean(given?.mpp || given?.scale) },
      element("summary", {}, "Pixel size and scale"),
      hint(ABOUT_SCALE),
      element("div", { class: "inputs" }, labelled("Microns per pixel", mpp), labelled("Scale", scale)),
    ),
  ];
  const read = (name) => ({
    ...model.read(),
    info: { ...details.read(), case: name },
    mpp: Number(mpp.value) || null,
    scale: Number(scale.value) || null,
  });
  return { elements, read };
}
