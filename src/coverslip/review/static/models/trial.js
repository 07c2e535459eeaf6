// A new model that waits to be adopted or discarded.
import { send } from "../common/api.js";
import { openFormDialog } from "../common/dialogs.js";
import { element } from "../common/dom.js";
import { showingErrors, showNotice } from "../common/messages.js";
import { button } from "../common/widgets.js";

/** `url` takes "/adopt" and "/discard". `settled` is called after either. */
export function trialCard({ name, url, content, settled }) {
  const adopt = async () => {
    await send(`${url}/adopt`);
    await settled();
    showNotice(`Adopted. Choose models/${name} for new cases.`);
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
    button("Adopt", showingErrors(adopt), { class: "primary" }),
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
