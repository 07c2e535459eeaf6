// Modal dialogs. Each is made for one use, so that nothing typed for one patient stays for the next.
import { element } from "./dom.js";
import { button, form, submitButton } from "./widgets.js";

export function openDialog(title, content, attributes = {}) {
  const heading = element("h2", {}, title);
  const dialog = element(
    "dialog",
    { "aria-label": title, onclose: () => dialog.remove(), ...attributes },
    heading,
    content,
  );
  document.querySelector(".page").append(dialog);
  dialog.showModal();
  return dialog;
}

/** It closes once `submit` has succeeded, and cannot be closed while that runs. */
export function openFormDialog({ title, content, action, submit, status, wide }) {
  const actions = [status, button("Cancel", () => dialog.close()), submitButton(action)];
  const body = form(content, actions, async () => {
    await submit();
    dialog.close();
  });
  const oncancel = (event) => {
    if (body.inert) {
      event.preventDefault();
    }
  };
  const dialog = openDialog(title, body, { oncancel, class: wide && "wide" });
  return dialog;
}
