// One case's row in the worklist.
import { element } from "../common/dom.js";
import { button, progressBar, statusBadge } from "../common/widgets.js";
import { caseAddress } from "./view.js";

function small(...content) {
  return content.some(Boolean) && element("small", {}, content);
}

function caseCell({ id, name, assay, details = {} }) {
  const title = assay ? element("a", { href: caseAddress(id), "data-case": id }, name) : name;
  const isElsewhere = assay && id !== "~" && id !== name.replace(/[/\\:*?"<>|]/g, "_");
  const others = [details.accession !== name && details.accession, isElsewhere && `in ${id}`];
  return [element("b", {}, title), small(others.filter(Boolean).join(" · "))];
}

function patientCell({ details = {} }, search) {
  const { patient_name: name, patient_id: id, birth_date: born } = details;
  const attributes = { class: "link", title: "Find this patient's cases" };
  const lead = (name || id) && button(name || id, () => search(id || name), attributes);
  return [lead, small([name && id, born].filter(Boolean).join(" · "))];
}

function waitingCell(entry, { analyse, bin }) {
  const { id, progress, headline, capturing, status } = entry;
  const capture = element("a", { class: "button", href: `#/capture/${encodeURIComponent(id)}` }, "Capture more");
  const actions = [
    capturing && capture,
    status === "not analysed" && headline && button("Analyse…", () => analyse(entry)),
    id !== "~" && button("Move to the bin…", () => bin(entry)),
  ];
  return [progress?.error ?? headline, element("div", { class: "actions" }, actions)];
}

function resultCell(entry, actions) {
  const { assay, status, progress, headline, caution, urgent, why, signer } = entry;
  if (progress?.stage) {
    return progressBar(progress);
  }
  if (!assay) {
    return waitingCell(entry, actions);
  }
  // The headline of a signed case is its signer's, and the urgency is of the findings.
  const isUrgent = urgent && status !== "signed";
  const leads = isUrgent && why === headline;
  return [
    element("span", { class: leads && "urgent" }, leads && "Urgent: ", headline),
    isUrgent && !leads && element("small", { class: "urgent" }, `Urgent: ${why}`),
    small(isUrgent ? caution.replace(`${why}. `, "") : caution),
    small(signer && `Signed by ${signer}`),
    small(progress?.error && `It could not be analysed again. ${progress.error}`),
  ];
}

/** `actions` are `search(text)`, `analyse(entry)` and `bin(entry)`. */
export function cellsOf(entry, actions) {
  const { progress, status, capturing, specimen, model, date } = entry;
  const standing = capturing ? "capturing" : status;
  return [
    caseCell(entry),
    patientCell(entry, actions.search),
    statusBadge(progress?.stage ? "analysing" : standing),
    resultCell(entry, actions),
    [specimen, small(model && (model === "none" ? "Labelled by hand" : `Model ${model}`))],
    date,
  ];
}
