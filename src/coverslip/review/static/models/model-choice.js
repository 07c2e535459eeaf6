// The menu of models, and of assays for a specimen that has none.
import { element } from "../common/dom.js";
import { options } from "../common/widgets.js";

/** `withoutModel` heads the assays, which are left out without it. `read()` gives `{ model }` or `{ assay }`. */
export function modelChoice({ models, assays }, withoutModel, given) {
  const selected = given?.model ? `model:${given.model}` : `assay:${given?.assay}`;
  const group = (label, kind, names, suffix) =>
    element(
      "optgroup",
      { label },
      options(
        names.map((name) => [`${kind}:${name}`, `${name}${suffix}`]),
        selected,
      ),
    );
  const select = element(
    "select",
    { name: "model" },
    group("Models", "model", models, ""),
    withoutModel && group(withoutModel, "assay", assays, ", with no model"),
  );
  return { select, read: () => Object.fromEntries([select.value.split(/:(.*)/s, 2)]) };
}
