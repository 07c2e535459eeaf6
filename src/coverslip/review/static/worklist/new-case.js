// The dialogs that add a case, and that analyse one which is waiting.
import { caseUrl, send } from "../common/api.js";
import { openFormDialog } from "../common/dialogs.js";
import { showingErrors } from "../common/messages.js";
import { labelled, textInput } from "../common/widgets.js";
import { dropZone, takeDrops } from "./case-files.js";
import { orderInputs } from "./order.js";
import { Upload } from "./upload.js";
import { Warnings } from "./warnings.js";

const INVITATION = "Drop one specimen's photographs, their folder or ZIP, a video or a slide";

// The next case is most often of the same kind. No detail of a patient is kept.
const REMEMBERED = "new-case-specimen";

/** The next new case starts with this `model` or `assay` chosen. */
export function prefer({ model, assay }) {
  localStorage.setItem(REMEMBERED, JSON.stringify({ model, assay }));
}

function preferred() {
  return JSON.parse(localStorage.getItem(REMEMBERED));
}

/** `added` is given the case's id once it is on its way. */
export function askForNewCase(worklist, firstFiles, added) {
  const upload = new Upload(worklist.limits);
  const zone = dropZone(upload, INVITATION);
  const warnings = new Warnings("Add it all the same", upload);
  const name = textInput("case", { placeholder: "The accession number" });
  const inputs = orderInputs(worklist, preferred(), labelled("Case name", name));
  const check = () => warnings.check({ name: name.value, info: inputs.details.read() });
  const submit = async () => {
    const order = inputs.read(name.value.trim());
    await check();
    const { upload: key, files } = await upload.finished();
    if (files === 0) {
      throw new Error("Add the photographs or the slide first.");
    }
    warnings.requireAccepted();
    const { id } = await send(`/api/uploads/${key}`, { name: name.value, files, order });
    upload.taken();
    prefer(order);
    added(id);
  };
  upload.add(firstFiles);
  const content = [zone, inputs.elements, warnings.element];
  const dialog = openFormDialog({ title: "New case", content, action: "Analyse", submit, wide: true });
  dialog.addEventListener(
    "change",
    (event) => event.target.matches("input:not([type])") && showingErrors(check)(event),
  );
  dialog.querySelector("select").focus();
  takeDrops(dialog, upload);
}

export function askToAnalyse(worklist, { id, name, order }, started) {
  const inputs = orderInputs(worklist, order ?? preferred());
  const warnings = new Warnings("Analyse it all the same");
  // A case that was named after its accession number follows a correction of that.
  const given = order ? order.info.case !== order.info.accession && order.info.case : name;
  const submit = async () => {
    const typed = inputs.read(given);
    await warnings.check({ info: typed.info, but: id });
    warnings.requireAccepted();
    await send(`${caseUrl(id)}/analysis`, typed);
    started(id);
  };
  const content = [inputs.elements, warnings.element];
  openFormDialog({ title: `Analyse ${name}`, content, action: "Start", submit, wide: true });
}
