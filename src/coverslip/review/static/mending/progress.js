// Waits while a case is analysed again, and then opens it anew.
import { get, send } from "../common/api.js";
import { openDialog } from "../common/dialogs.js";
import { element, fill } from "../common/dom.js";
import { hint, progressBar } from "../common/widgets.js";

const REFRESH_MS = 400;

/** The dialog keeps keys from acting on cells that are about to change. */
export async function awaitMending(review) {
  const status = element("p");
  const away = hint("It goes on if you turn to ", element("a", { href: "#/" }, "other cases"), ".");
  const content = element("div", { class: "form-body" }, status, away);
  const dialog = openDialog("Analysing the case again", content, { closedby: "none" });
  while (dialog.isConnected) {
    const { progress, error } = await get(`${review.url}/mending`).catch((failure) => ({ error: failure.message }));
    if (!(error || progress?.stage) && dialog.isConnected) {
      dispatchEvent(new HashChangeEvent("hashchange"));
      return;
    }
    fill(status, error ?? (progress && progressBar(progress)));
    await new Promise((later) => setTimeout(later, REFRESH_MS));
  }
}

export async function startMending(review, mending) {
  await review.queue.idle();
  await review.seen.store();
  await send(`${review.url}/mending`, { result: review.state.result, ...mending });
  awaitMending(review);
}
