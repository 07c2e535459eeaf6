// A new model that waits to be adopted or discarded.
import { send } from "../common/api.js";
import { openFormDialog } from "../common/dialogs.js";
import { element } from "../common/dom.js";
import { showingErrors, showNotice } from "../common/messages.js";
import { button, caution } from "../common/widgets.js";
import { prefer } from "../worklist/new-case.js";

/** `settled` is called once it is either. `lost` are the classes that it drops. */
export function trialCard({ name, content, lost = [], settled }) {
  const url = `/api/teaching/${encodeURIComponent(name)}`;
  const adopt = async () => {
    await send(`${url}/adopt`);
    prefer({ model: `models/${name}` });
    await settled();
    showNotice(`Adopted. For new cases, choose the specimen that ends in “(${name})”.`);
  };
  const askToAdopt = () => {
    const warning = caution(
      `The old model assesses ${lost.join(", ")}. Reports by the new one will say “not assessed” there.`,
    );
    openFormDialog({ title: `Adopt ${name}?`, content: warning, action: "Adopt all the same", submit: adopt });
  };
  const discard = async () => {
    await send(`${url}/discard`);
    await settled();
  };
  const askToDiscard = () => {
    const warning = element("p", {}, "It cannot be brought back. Your cases and corrections stay.");
    openFormDialog({ title: `Discard ${name}?`, content: warning, action: "Discard", submit: discard });
  };
  const actions = [
    button("Adopt", lost.length > 0 ? askToAdopt : showingErrors(adopt), { class: "primary" }),
    button("Discard…", askToDiscard),
    element("small", {}, "Once adopted, it can be chosen for new cases. The old model stays, and so do its results."),
  ];
  return element(
    "section",
    { class: "card trial" },
    element("h2", {}, name),
    content,
    element("div", { class: "actions" }, actions),
  );
}
