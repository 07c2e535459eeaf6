// Makes an assay for a new kind of specimen, from the names of its classes.
import { send } from "../common/api.js";
import { openFormDialog } from "../common/dialogs.js";
import { element, fill } from "../common/dom.js";
import { showNotice } from "../common/messages.js";
import { button, checkbox, hint, labelled, table, textInput } from "../common/widgets.js";

const OWN = "assays/";
const TASKS = [
  ["detect", "Count cells or other objects"],
  ["segment", "Count them, and draw their outlines"],
  ["classify", "Give each whole field one class"],
];
const ABOUT =
  "For a specimen that has no model, name its classes here. Then add a few cases, label their fields by hand, " +
  "and teach a model from the start.";

/** One to a line, as a spreadsheet's column pastes. A single line is split at its commas, semicolons or tabs. */
function classNames(text) {
  const names = text.trim().split(text.trim().includes("\n") ? "\n" : /[,;\t]/);
  return names.map((name) => name.replace(/[,;]\s*$/, "").trim()).filter(Boolean);
}

/** `made` is called with the new assay's name, as the menus have it. */
export function askForNewAssay(made) {
  const name = textInput("assay", { required: true, autofocus: true, maxlength: 100, placeholder: "such as urine" });
  const understood = hint();
  const oninput = () => {
    const numbered = classNames(classes.value).map((each, index) => `${index + 1}. ${each}`);
    fill(understood, numbered.join(" · "));
  };
  const classes = element("textarea", { name: "classes", rows: 6, required: true, oninput });
  const tasks = element(
    "fieldset",
    {},
    element("h3", {}, "What the model is to do"),
    TASKS.map(([value, text]) => checkbox(text, { type: "radio", name: "task", value, checked: value === "detect" })),
  );
  const submit = async () => {
    const wanted = {
      name: name.value,
      classes: classNames(classes.value),
      task: tasks.querySelector(":checked").value,
    };
    if (wanted.classes.length === 0) {
      throw new Error("Name at least one class.");
    }
    const { assay } = await send("/api/assays", wanted);
    await made(assay);
  };
  const content = [
    element("div", { class: "inputs" }, labelled("The specimen's name", name)),
    labelled("Its classes, one to a line", classes),
    understood,
    tasks,
  ];
  openFormDialog({ title: "New kind of specimen", content, action: "Make the assay", submit });
}

function askToRemove(name, removed) {
  const content = element("p", {}, "It leaves the menus. Its cases and models stay as they are.");
  const submit = async () => {
    await send(`/api/assays/${encodeURIComponent(name)}`, {}, "DELETE");
    await removed();
  };
  openFormDialog({ title: `Remove ${name}?`, content, action: "Remove", submit });
}

/** The lab's own among `assays`, and the way to one more. `changed` is called after either. */
export function ownAssays(assays, changed) {
  const names = assays.filter((assay) => assay.startsWith(OWN)).map((assay) => assay.slice(OWN.length));
  const rows = names.map((name) => [name, button("Remove…", () => askToRemove(name, changed))]);
  const made = async () => {
    await changed();
    showNotice("The assay is made. Now add a case to label by hand, under Cases.");
  };
  return element(
    "section",
    { class: "card", id: "assays" },
    element("h2", {}, "Your own kinds of specimen"),
    hint(ABOUT),
    rows.length > 0 && table(rows),
    button("New kind of specimen…", () => askForNewAssay(made)),
  );
}
