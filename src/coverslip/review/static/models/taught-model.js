// What is known of a taught model before it is adopted.
import { element } from "../common/dom.js";
import { number, percent, plural } from "../common/format.js";
import { caution, hint, table } from "../common/widgets.js";
import { trialCard } from "./trial.js";

const PROBLEMS_SHOWN = 100;
const ABOUT_COLUMNS =
  "“Found” is how many of yours a model gave that class. “Wrong” is how often it gave the class to something else.";

function figureCell({ value, interval, verdict }) {
  const range = interval?.map((end) => end?.toFixed(2) ?? "–").join(" to ");
  return [
    element("b", {}, value?.toFixed(2) ?? "–"),
    element("small", {}, ` ${[range, verdict].filter(Boolean).join(", ")}`),
  ];
}

function found(examples, { recall }) {
  return Math.round(examples * (recall ?? 0));
}

function foundCell(examples, figures) {
  const right = examples > 0 ? `${number(found(examples, figures))} (${percent(figures.recall)})` : "–";
  return [element("b", {}, right), figures.assessed === false && element("small", {}, " reported as not assessed")];
}

function change({ examples, old, new: now }) {
  const more = found(examples, now) - found(examples, old);
  const moreWrong = now.wrong - old.wrong;
  const parts = [
    more && `finds ${number(Math.abs(more))} ${more > 0 ? "more" : "fewer"}`,
    moreWrong && `${number(Math.abs(moreWrong))} ${moreWrong > 0 ? "more" : "fewer"} wrong`,
  ];
  return parts.filter(Boolean).join(", ") || "no change";
}

// By the first of the overall scores, which weighs what was missed and what was wrong together.
function verdict(against) {
  const [old] = Object.values(against.old);
  const [now] = Object.values(against.new);
  if (now.verdict === "worse") {
    return "The new model does worse than the old one. Keep the old one, and review more fields.";
  }
  if (old.verdict === "worse") {
    return "The new model does better than the old one.";
  }
  return "Neither model is clearly better: on these fields, the difference could be chance.";
}

// A better score overall can hide a loss where it matters most.
function fewerFlagged({ flagged }) {
  const lost = flagged ? found(flagged.examples, flagged.old) - found(flagged.examples, flagged.new) : 0;
  return lost > 0 && caution(`It flags ${number(lost)} fewer of the abnormal cells that you marked than the old one.`);
}

function oldAgainstNew(against) {
  const worthARow = ([, { examples, old, new: now }]) => examples > 0 || old.assessed || old.wrong || now.wrong;
  const classes = Object.entries(against.classes).filter(worthARow);
  const rows = [...(against.flagged ? [["any flagged class", against.flagged]] : []), ...classes].map(
    ([label, figures]) => [
      label,
      number(figures.examples),
      foundCell(figures.examples, figures.old),
      figures.old.wrong,
      foundCell(figures.examples, figures.new),
      figures.new.wrong,
      change(figures),
    ],
  );
  const overall = (title, figures) => [title, ...Object.values(figures).map(figureCell)];
  const fields = `${plural(against.images, "field")} of ${plural(against.cases, "patient")}`;
  return [
    element("p", { class: "verdict" }, element("b", {}, verdict(against))),
    fewerFlagged(against),
    hint(`Both it and ${against.old_model} were tried on ${fields}, which neither was taught from. ${ABOUT_COLUMNS}`),
    table(rows, ["Class", "You marked", "Old: found", "Old: wrong", "New: found", "New: wrong", "The new model"]),
    element(
      "details",
      {},
      element("summary", {}, "Overall scores"),
      hint("Each is given with its 95% interval. 1 is the best."),
      table([overall("Old", against.old), overall("New", against.new)], ["", ...Object.keys(against.old)]),
    ),
  ];
}

function newAlone({ images, classes }) {
  const rows = Object.entries(classes).map(([label, figures]) => [
    label,
    number(figures.examples),
    foundCell(figures.examples, figures),
    percent(figures.precision),
  ]);
  return [
    hint(`It was tried on the ${plural(images, "field")} that also set its thresholds. On new cases, expect less.`),
    table(rows, ["Class", "You marked", "It found", "Right, of all that it gave this class"]),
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
    against?.classes ? oldAgainstNew(against) : newAlone(quality),
    cautions.map((sentence) => caution(sentence)),
    problemList(problems),
  ];

  return trialCard({ name, content, lost: against?.no_longer_assessed, settled });
}
