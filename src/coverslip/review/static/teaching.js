// Teaches a model from the fully reviewed fields, and shows old against new before it is adopted.
import { call, telling } from "./api.js";
import { modelChoice } from "./cases.js";
import { bar, fill, h, labelled, table } from "./dom.js";

const figure = (value) => value?.toFixed(2) ?? "–";

export async function showTeaching(page, left) {
  const shelf = await call("/api/cases"), model = modelChoice(shelf, "No model: from the start, by the assay"), status = h("span"), trials = h("div");
  const name = h("input", { name: "name", required: true, maxlength: 100 }), minutes = h("input", { name: "minutes", type: "number", value: 5, min: 0.1, step: "any" });
  const start = h("button", { class: "main" }, "Teach"), reviewed = Map.groupBy(shelf.cases.filter((entry) => entry.reviewed_fields), (entry) => entry.assay);
  const then = (action) => telling(async () => { await action(); await refresh(); });

  function trial({ name, quality, against }) {
    const settle = (verdict) => then(() => call(`/api/teaching/${encodeURIComponent(name)}/${verdict}`, {}));
    const side = (title, figures) => [title, ...Object.values(figures).map((f) => [h("b", {}, figure(f.value)), h("small", {}, ` ${f.interval?.map(figure).join(" to ") ?? ""}, ${f.verdict}`)])];
    return h("section", { class: "card trial" }, h("h2", {}, name),
      against && [
        h("p", {}, `Old against new, on ${against.images} fields of ${against.cases} held-out case${against.cases === 1 ? "" : "s"}. `,
          against.split !== "test" && "The new model was tuned on these, which flatters it. From five cases on, some are kept apart."),
        table([["", ...Object.keys(against.old)], side(`Old: ${against.old_model}`, against.old), side("New", against.new)])],
      h("p", {}, `The new model, on the ${quality.images} fields that it was tuned on:`),
      table([["", "Examples", "Recall", "Precision"], ...Object.entries(quality.classes).map(([label, q]) => [label, q.examples, figure(q.recall), figure(q.precision)])]),
      h("p", {}, h("button", { class: "main", onclick: settle("adopt") }, "Adopt"), " ", h("button", { onclick: settle("discard") }, "Discard"),
        h("small", {}, " Once adopted, it can be chosen for new cases. The old model stays, and so do its results.")));
  }

  async function refresh() {
    const { progress, on_trial, possible } = await call("/api/teaching");
    start.disabled = !possible || !!progress?.stage;
    fill(status, !possible && 'Teaching needs the "train" extra: pip install ".[train]"', progress?.stage && bar(progress), progress?.error && h("p", { class: "caution" }, progress.error));
    fill(trials, !progress?.stage && on_trial.map(trial));
    if (progress?.stage) setTimeout(() => left.aborted || refresh(), 1000);
  }

  fill(page, h("form", { class: "card", onsubmit: then(() => call("/api/teaching", { name: name.value, minutes: +minutes.value, ...model.chosen() })) },
    h("h2", {}, "Teach a model"),
    h("p", {}, "It learns from the fields that are marked as fully reviewed, and needs them from at least two cases. In such a field, every object must be marked."),
    reviewed.size ? table([...reviewed].map(([assay, cases]) => [assay, `${cases.reduce((sum, entry) => sum + entry.reviewed_fields, 0)} fields in ${cases.length} cases`]))
      : h("p", { class: "caution" }, "No field is marked as fully reviewed yet."),
    h("div", { class: "inputs" }, labelled("Start from", model), labelled("The new model's name", name), labelled("Minutes", minutes)), start, " ", status), trials);
  await refresh();
}
