// The dialogs that add a case, and that analyse one which is waiting.
import { caseUrl, send } from "../common/api.js";
import { openFormDialog } from "../common/dialogs.js";
import { element, fill } from "../common/dom.js";
import { showingErrors } from "../common/messages.js";
import { labelled, progressBar, textInput } from "../common/widgets.js";
import { CaseFiles, droppedFiles } from "./case-files.js";
import { orderInputs } from "./order.js";

// The next case is most often of the same kind. No detail of a patient is kept.
let lastModel;

async function upload(name, files, order, report) {
  const { key } = await send("/api/uploads", { name });
  const url = `/api/uploads/${key}`;
  const ended = new AbortController();
  addEventListener("beforeunload", (event) => event.preventDefault(), { signal: ended.signal });
  try {
    for (const [done, file] of files.entries()) {
      const several = { fraction: done / files.length, remark: `${done} of ${files.length}` };
      report({ stage: "Copying", ...(files.length > 1 ? several : { remark: file.name }) });
      await send(`${url}?file=${encodeURIComponent(file.name)}`, file, "PUT");
    }
    await send(url, { name, photographs: files.length, order });
  } catch (error) {
    // If this fails too, the server clears the files away later.
    await send(url, {}, "DELETE").catch(() => null);
    throw error;
  } finally {
    ended.abort();
  }
}

/** `added` is called once the case is on its way. */
export function askForNewCase(worklist, firstFiles, added) {
  const files = new CaseFiles(worklist.limits);
  const name = textInput("case", { required: true, autofocus: true });
  const inputs = orderInputs(worklist, lastModel, labelled("Case name", name));
  const status = element("span", { class: "grow" });
  const submit = async () => {
    const order = inputs.read(name.value.trim());
    try {
      await upload(name.value, files.checked, order, (progress) => fill(status, progressBar(progress)));
    } finally {
      fill(status);
    }
    lastModel = { model: order.model, assay: order.assay };
    added();
  };
  files.add(firstFiles);
  const dialog = openFormDialog({
    title: "New case",
    content: [files.element, inputs.elements],
    action: "Analyse",
    submit,
    status,
    wide: true,
  });
  dialog.addEventListener(
    "drop",
    showingErrors(async (event) => files.add(await droppedFiles(event.dataTransfer))),
  );
}

export function askToAnalyse(worklist, { id, name, order }, started) {
  const inputs = orderInputs(worklist, order ?? lastModel);
  const submit = async () => {
    await send(`${caseUrl(id)}/analysis`, inputs.read(order?.info.case ?? name));
    started();
  };
  openFormDialog({ title: `Analyse ${name}`, content: inputs.elements, action: "Start", submit, wide: true });
}
