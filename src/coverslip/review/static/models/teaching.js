// Teaches a model from the fully reviewed fields.
import { get, send } from "../common/api.js";
import { element } from "../common/dom.js";
import { plural } from "../common/format.js";
import { caution, hint, labelled, table, textInput } from "../common/widgets.js";
import { modelChoice } from "./model-choice.js";
import { ownAssays } from "./new-assay.js";
import { showModelWork } from "./work.js";

const ABOUT =
  "It learns from the fields that are marked as fully reviewed, and needs them from at least two patients. " +
  "In such a field, every object must be marked. New cases wait while it runs.";

function reviewedFields(cases) {
  const byAssay = Map.groupBy(
    cases.filter((entry) => entry.reviewed_fields),
    (entry) => entry.assay,
  );
  const rows = [...byAssay].map(([assay, entries]) => {
    const fields = entries.reduce((sum, entry) => sum + entry.reviewed_fields, 0);
    return [assay, `${plural(fields, "field")} in ${plural(entries.length, "case")}`];
  });
  return rows.length > 0
    ? table(rows, ["Assay", "Fully reviewed"])
    : caution("No field is marked as fully reviewed yet.");
}

export async function showTeaching(page, signal) {
  const worklist = await get("/api/cases");
  const model = modelChoice(worklist, "From the start");
  const name = textInput("name", { required: true, maxlength: 100 });
  const minutes = textInput("minutes", { type: "number", value: 5, min: 0.1, step: "any", required: true });
  const inputs = [
    labelled("Start from", model.select),
    labelled("The new model's name", name),
    labelled("Minutes", minutes),
  ];
  const start = async () => {
    if (worklist.cases.filter((entry) => entry.reviewed_fields).length < 2) {
      throw new Error("First mark some fields as fully reviewed, in the cases of at least two patients.");
    }
    await send("/api/teaching", { name: name.value, minutes: Number(minutes.value), ...model.read() });
  };
  await showModelWork(page, signal, {
    title: "Teach a model",
    content: [hint(ABOUT), reviewedFields(worklist.cases), element("div", { class: "inputs" }, inputs)],
    action: "Teach",
    start,
    trains: true,
  });
  page.append(ownAssays(worklist.assays, () => showTeaching(page, signal)));
}
