// What is known of a taught model before it is adopted.
import { element } from "../common/dom.js";
import { percent, plural } from "../common/format.js";
import { caution, table } from "../common/widgets.js";
import { trialCard } from "./trial.js";

function figureCell({ value, interval, verdict }) {
  const range = interval?.map((end) => end?.toFixed(2) ?? "–").join(" to ");
  return [
    element("b", {}, value?.toFixed(2) ?? "–"),
    element("small", {}, ` ${[range, verdict].filter(Boolean).join(", ")}`),
  ];
}

function oldAgainstNew(against) {
  const row = (title, figures) => [title, ...Object.values(figures).map(figureCell)];
  return [
    element(
      "p",
      {},
      `Old against new, on ${plural(against.images, "field")} of ${plural(against.cases, "held-out case")}.`,
    ),
    against.split !== "test" &&
      caution("The new model was tuned on these, which flatters it. From five cases on, some are kept apart."),
    table([row(`Old: ${against.old_model}`, against.old), row("New", against.new)], ["", ...Object.keys(against.old)]),
  ];
}

export function taughtModel({ name, quality, against }, settled) {
  const rows = Object.entries(quality.classes).map(([label, { examples, recall, precision }]) => [
    label,
    examples,
    percent(recall),
    percent(precision),
  ]);
  const content = [
    against && oldAgainstNew(against),
    element("p", {}, `The new model, on the ${plural(quality.images, "field")} that it was tuned on:`),
    table(rows, ["Class", "You marked", "It found", "Of its own, right"]),
  ];
  return trialCard({ name, url: `/api/teaching/${encodeURIComponent(name)}`, content, settled });
}
