// The one line at the foot of the window, which says what went wrong or what was just done.
const NOTICE_MS = 5000;

let timer;

function show(text, kind) {
  clearMessage();
  const message = document.querySelector("#message");
  message.textContent = text;
  message.className = kind;
  message.onclick = clearMessage;
  message.showPopover();
}

export function clearMessage() {
  clearTimeout(timer);
  const message = document.querySelector("#message");
  message.togglePopover(false);
  message.textContent = "";
}

/** Stays until the next action. */
export function showError(text) {
  show(text, "error");
}

export function showNotice(text) {
  show(text, "notice");
  timer = setTimeout(clearMessage, NOTICE_MS);
}

/** Wraps an event's handler, so that the user sees why it failed. */
export function showingErrors(action) {
  return async (event) => {
    clearMessage();
    try {
      await action(event);
    } catch (error) {
      showError(error.message);
    }
  };
}
