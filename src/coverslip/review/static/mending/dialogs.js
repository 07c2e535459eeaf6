// The dialogs that mend a case: its details, its photographs, and its model or scale.
import { get } from "../common/api.js";
import { openFormDialog } from "../common/dialogs.js";
import { element, fill } from "../common/dom.js";
import { caution, checkbox, hint, labelled, textInput } from "../common/widgets.js";
import { dropZone, takeDrops } from "../worklist/case-files.js";
import { detailInputs } from "../worklist/details.js";
import { scaleInputs } from "../worklist/order.js";
import { specimenChoice } from "../worklist/specimen.js";
import { Upload } from "../worklist/upload.js";
import { Warnings } from "../worklist/warnings.js";
import { startMending } from "./progress.js";

const KEPT = "Your corrections are kept, but can no longer be undone one by one.";
const OTHER_CLASSES = "That is another kind of specimen. Only your marks of the classes that it shares are kept.";
const OTHER_GRID = "At another scale a slide has other fields. Marked cells stay, but choices for whole fields do not.";

function amendmentHint({ state }) {
  return state.signatures.length > 0 && caution("The signed report stands until you amend it.");
}

export function askForDetails(review) {
  const { info, text } = review.state;
  const inputs = detailInputs(info);
  const name = textInput("case", { required: true, value: text.case });
  const warnings = new Warnings("Save it all the same");
  const submit = async () => {
    const typed = inputs.checked();
    await warnings.check({ info: typed, but: review.id });
    warnings.requireAccepted();
    // A case that was named after its accession number follows a correction of that.
    const follows = name.value === info.accession && typed.accession;
    if (!(await review.setDetails({ ...typed, case: follows || name.value }))) {
      throw new Error("The details were not saved.");
    }
  };
  const content = [
    element("div", { class: "inputs" }, inputs.elements, labelled("Case name", name)),
    warnings.element,
    amendmentHint(review),
  ];
  openFormDialog({ title: "Patient and specimen", content, action: "Save", submit });
}

function removable(review, [file, id]) {
  const { status, number } = review.fieldsById.get(id);
  const source = status !== "unreadable" && review.pictureUrl({ id }, "preview");
  const picture = element("img", { src: source, loading: "lazy", alt: source ? "" : "Cannot be read" });
  return checkbox([picture, `${number}: ${file}`], { name: "remove", value: file });
}

export async function askForPhotographs(review) {
  const { files, limits } = await get(`${review.url}/mending/choices`);
  const upload = new Upload(limits, review.id);
  const warnings = new Warnings("Add them all the same", upload);
  const own = element(
    "div",
    { class: "photographs" },
    files.map((entry) => removable(review, entry)),
  );
  const submit = async () => {
    const remove = [...own.querySelectorAll(":checked")].map(({ value }) => value);
    const added = await upload.finished();
    if (added.files + remove.length === 0) {
      throw new Error("Add a photograph, or tick one to remove.");
    }
    warnings.requireAccepted();
    await startMending(review, { ...added, remove });
    if (added.files > 0) {
      upload.taken();
    }
  };
  const capture = element("a", { href: `#/capture/${encodeURIComponent(review.id)}` }, "capture more");
  const content = [
    dropZone(upload, "Drop more photographs of this specimen"),
    warnings.element,
    hint("Or ", capture, " at the microscope. ", KEPT),
    amendmentHint(review),
    element("h3", {}, "Tick those to remove"),
    own,
  ];
  takeDrops(openFormDialog({ title: "Photographs", content, action: "Apply", submit, wide: true }), upload);
}

export async function askToAnalyseAgain(review) {
  const choices = await get(`${review.url}/mending/choices`);
  const specimen = specimenChoice(choices, choices.order);
  const scale = scaleInputs(choices.order);
  const kept = hint(KEPT, " ", review.slide && OTHER_GRID);
  const outcome = element("div", {}, kept);
  specimen.select.addEventListener("change", () => {
    const [[kind, name]] = Object.entries(specimen.read());
    const title = choices.titles[kind]?.[name];
    const accept = review.state.revision > 0 && checkbox("Give up my other corrections", { required: true });
    fill(outcome, title && title !== choices.specimen ? [caution(OTHER_CLASSES), accept] : kept);
  });
  const content = [
    labelled("Specimen", specimen.select),
    specimen.labelling,
    element("div", { class: "inputs" }, scale.inputs),
    scale.hint,
    outcome,
    amendmentHint(review),
  ];
  const submit = () => startMending(review, { order: { ...specimen.read(), ...scale.read() } });
  openFormDialog({ title: "Analyse again", content, action: "Analyse", submit });
}
