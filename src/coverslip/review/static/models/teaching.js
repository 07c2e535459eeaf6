// Teaches a model from the fully reviewed fields.
import { get, send } from "../common/api.js";
import { element, fill } from "../common/dom.js";
import { plural } from "../common/format.js";
import { showError, showingErrors } from "../common/messages.js";
import {
  button,
  caution,
  form,
  hint,
  labelled,
  progressBar,
  submitButton,
  table,
  textInput,
} from "../common/widgets.js";
import { modelChoice } from "./model-choice.js";
import { taughtModel } from "./taught-model.js";

const REFRESH_MS = 1000;
const ABOUT =
  "It learns from the fields that are marked as fully reviewed, and needs them from at least two cases. In such a field, every object must be marked.";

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
  const start = submitButton("Teach");
  const stop = button(
    "Stop",
    showingErrors(() => send("/api/teaching", {}, "DELETE")),
  );
  const status = element("div");
  const trials = element("div");

  async function refresh() {
    const { progress, on_trial: onTrial, possible } = await get("/api/teaching");
    const running = Boolean(progress?.stage);
    stop.hidden = !running;
    start.disabled = !possible || running;
    fill(
      status,
      !possible && caution('Teaching needs the "train" extra: pip install ".[train]"'),
      running && progressBar(progress),
      progress?.error && caution(progress.error),
    );
    fill(trials, !running && onTrial.map((trial) => taughtModel(trial, refresh)));
    if (running && !signal.aborted) {
      setTimeout(() => refresh().catch((error) => showError(error.message)), REFRESH_MS);
    }
  }

  async function teach() {
    await send("/api/teaching", { name: name.value, minutes: Number(minutes.value), ...model.read() });
    await refresh();
  }

  const inputs = [
    labelled("Start from", model.select),
    labelled("The new model's name", name),
    labelled("Minutes", minutes),
  ];
  const content = [hint(ABOUT), reviewedFields(worklist.cases), element("div", { class: "inputs" }, inputs)];
  fill(
    page,
    element("h1", {}, "Teach a model"),
    element("section", { class: "card" }, form(content, [start, stop, status], teach)),
    trials,
  );
  await refresh();
}
