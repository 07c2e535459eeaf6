// Moving a case to the bin, and the page from which it is restored.
import { caseUrl, get, send } from "../common/api.js";
import { openFormDialog } from "../common/dialogs.js";
import { element, fill } from "../common/dom.js";
import { showingErrors, showNotice } from "../common/messages.js";
import { button, caution, hint, labelled, statusBadge, table, textInput } from "../common/widgets.js";

const WITHDRAWAL =
  "This withdraws its signed report: the export will list it as withdrawn. Tell whoever has received it. " +
  "To correct a report, amend it instead.";

/** `signed` is whether it has a signed report, or null if that is not known. `done` is called once it is in the bin. */
export function askToBin({ id, name, signed }, done) {
  const by = textInput("by", { required: signed });
  const reason = textInput("reason", { required: signed });
  const submit = async () => {
    await send(`${caseUrl(id)}/bin`, { by: by.value, reason: reason.value });
    await done();
    showNotice(`${name} is in the bin.`);
  };
  const content = [
    element("p", {}, "It leaves the list of cases. Nothing is deleted, and you can restore it from the bin."),
    signed && caution(WITHDRAWAL),
    signed !== false && element("div", { class: "inputs" }, labelled("Your name", by), labelled("Reason", reason)),
  ];
  openFormDialog({ title: `Move ${name} to the bin`, content, action: "Move to the bin", submit });
}

export async function showBin(page) {
  const { cases } = await get("/api/bin");
  const rows = cases.map(({ key, name, identity, signed, time, by, reason }) => {
    const restore = async () => {
      const { id } = await send(`/api/bin/${key}`);
      await showBin(page);
      showNotice(`${id} is among the cases again.`);
    };
    return [
      [element("b", {}, name), " ", signed && statusBadge("withdrawn")],
      identity,
      `${time.slice(0, 10)} ${time.slice(11, 16)}`,
      [by, reason].filter(Boolean).join(": "),
      button("Restore", showingErrors(restore)),
    ];
  });
  const empty = element("p", { class: "empty" }, "The bin is empty.");
  const content = rows.length > 0 ? table(rows, ["Case", "Patient", "Moved here", "Reason", ""]) : empty;
  fill(
    page,
    element("h1", {}, "Bin"),
    hint("These cases are kept whole in the hidden folder .bin, beside the others, until you delete that."),
    element("section", { class: "card", id: "bin" }, content),
  );
}
