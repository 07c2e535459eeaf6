// What is known of a taught model before it is adopted.
import { element } from "../common/dom.js";
import { number, percent, plural } from "../common/format.js";
import { caution, hint, table } from "../common/widgets.js";
import { trialCard } from "./trial.js";

const PROBLEMS_SHOWN = 100;

function figureCell({ value, interval, verdict }) {
  const range = interval?.map((end) => end?.toFixed(2) ?? "–").join(" to ");
  return [
    element("b", {}, value?.toFixed(2) ?? "–"),
    element("small", {}, ` ${[range, verdict].filter(Boolean).join(", ")}`),
  ];
}

function foundCell({ recall, assessed }) {
  return [element("b", {}, percent(recall)), !assessed && element("small", {}, " reported as not assessed")];
}

function oldAgainstNew(against) {
  const classes = Object.entries(against.classes).filter(([, figures]) => figures.examples > 0 || figures.old.assessed);
  const rows = classes.map(([label, figures]) => [
    label,
    number(figures.examples),
    foundCell(figures.old),
    foundCell(figures.new),
  ]);
  const overall = (title, figures) => [title, ...Object.values(figures).map(figureCell)];
  return [
    element(
      "p",
      {},
      `Old against new, on ${plural(against.images, "field")} of ${plural(against.cases, "held-out case")}.`,
    ),
    table(rows, ["Class", "You marked", `${against.old_model} found`, "The new model found"]),
    element(
      "details",
      {},
      element("summary", {}, "Overall scores"),
      hint("These also count false findings against a model. 1 is the best."),
      table([overall("Old", against.old), overall("New", against.new)], ["", ...Object.keys(against.old)]),
    ),
  ];
}

function newAlone({ images, classes }) {
  const rows = Object.entries(classes).map(([label, { examples, recall, precision }]) => [
    label,
    examples,
    percent(recall),
    percent(precision),
  ]);
  return [
    element("p", {}, `The new model, on the ${plural(images, "field")} that it was tuned on:`),
    table(rows, ["Class", "You marked", "It found", "Right, of all that it marked"]),
  ];
}

function problemList(problems) {
  const rows = problems.slice(0, PROBLEMS_SHOWN).map(({ file, message }) => [file, message]);
  const more = problems.length > PROBLEMS_SHOWN && hint(`And ${number(problems.length - PROBLEMS_SHOWN)} more.`);
  const summary = element("summary", {}, `${plural(problems.length, "remark")} on the images that it was taught from`);
  return problems.length > 0 && element("details", { open: problems.length < 10 }, summary, table(rows), more);
}

export function taughtModel({ name, quality, against, cautions, problems }, settled) {
  const content = [
    cautions.map((sentence) => caution(sentence)),
    against ? oldAgainstNew(against) : newAlone(quality),
    problemList(problems),
  ];

  return trialCard({ name, content, lost: against?.no_longer_assessed, settled });
}
