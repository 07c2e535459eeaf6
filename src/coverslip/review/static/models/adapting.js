// Sets a model up for the lab's own microscope, from a few of its cases.
import { get, send } from "../common/api.js";
import { element, fill } from "../common/dom.js";
import { caution, checkbox, hint, labelled, statusBadge, table, textInput } from "../common/widgets.js";
import { modelChoice } from "./model-choice.js";
import { showModelWork } from "./work.js";

const CASES_SHOWN = 50;
const ABOUT =
  "A model learnt on another lab's microscope. From about five of your cases, it takes on your magnification and " +
  "stain, and learns from the cells that you corrected in them. It takes seconds, and you draw nothing.";
const ABOUT_NORMAL =
  "The model then flags less of what is normal here. Choose this only where a cytologist has read each case: " +
  "an abnormal one among them would teach it to miss such cells.";

function caseTable(cases) {
  const rows = cases.map(({ id, name, status, headline, date }) => [
    checkbox(name, { name: "cases", value: id }),
    statusBadge(status),
    headline,
    date,
  ]);
  const none = caution("There is no case for this model yet. Add a few under Cases.");
  return rows.length > 0 ? table(rows, ["Case", "Status", "Result", "Analysed"]) : none;
}

function normalChoice() {
  const option = (text, value) => checkbox(text, { type: "radio", name: "normal", value, checked: value === "no" });
  return element(
    "fieldset",
    {},
    element("h3", {}, "Are they known to be normal?"),
    option("No, or I do not know", "no"),
    option("Yes, every one of them is normal", "yes"),
    hint(ABOUT_NORMAL),
  );
}

export async function showAdapting(page, signal) {
  const [worklist, { models }] = await Promise.all([get("/api/cases"), get("/api/adapting")]);
  const model = modelChoice({ models: Object.keys(models) });
  const name = textInput("name", { required: true, maxlength: 100, placeholder: "such as room-2" });
  const cases = element("div", { class: "case-choice" });
  const normal = normalChoice();

  function offerCases() {
    const { assay, flags } = models[model.read().model];
    const suitable = worklist.cases.filter((entry) => entry.assay === assay);
    const newestFirst = suitable.sort((a, b) => b.date.localeCompare(a.date));
    fill(cases, caseTable(newestFirst.slice(0, CASES_SHOWN)));
    normal.hidden = !flags;
  }

  async function start() {
    const chosen = [...cases.querySelectorAll(":checked")].map(({ value }) => value);
    if (chosen.length === 0) {
      throw new Error("Tick the cases that were photographed with this microscope.");
    }
    const areNormal = !normal.hidden && normal.querySelector(":checked").value === "yes";
    await send("/api/adapting", { name: name.value, ...model.read(), cases: chosen, normal: areNormal });
  }

  model.select.addEventListener("change", offerCases);
  offerCases();
  const content = [
    hint(ABOUT),
    element("div", { class: "inputs" }, labelled("Start from", model.select), labelled("The new model's name", name)),
    element("h3", {}, "Cases from this microscope"),
    cases,
    normal,
  ];
  await showModelWork(page, signal, { title: "Set up this microscope", content, action: "Set up", start });
}
