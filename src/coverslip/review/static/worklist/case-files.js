// The place in a dialog where a case's files are dropped. Each drop or choice adds to them.
import { element, fill } from "../common/dom.js";
import { plural, shortList } from "../common/format.js";
import { showingErrors } from "../common/messages.js";
import { button, caution, progressBar } from "../common/widgets.js";
import { chosenFiles, droppedFiles } from "./dropped.js";

function picker(upload, text, attributes) {
  const onchange = showingErrors(() => {
    const chosen = chosenFiles(input.files);
    input.value = "";
    upload.add(chosen);
  });
  const input = element("input", { type: "file", hidden: true, onchange, ...attributes });
  return [button(text, () => input.click()), input];
}

function passedOver(files) {
  const items = files.map(([path, reason]) => element("li", {}, element("b", {}, path), `: ${reason}`));
  return (
    files.length > 0 &&
    element(
      "div",
      { class: "caution", id: "passed-over" },
      `Passed over: ${plural(files.length, "file")}`,
      element("ul", {}, items),
    )
  );
}

function account(upload) {
  const { progress, failure, arrivals, refused } = upload;
  const removeAll = button("Remove all", () => upload.clear());
  if (progress) {
    return element("p", {}, progressBar(progress), removeAll);
  }
  if (failure) {
    const again = button("Try again", () => upload.resume());
    return caution(`Not all files were copied. ${failure}`, again, removeAll);
  }
  const { files = [], kind, refusal, passed_over: others = [] } = arrivals ?? {};
  const taken = [element("b", {}, plural(files.length, kind)), `: ${shortList(files, 4)}`, removeAll];
  return [
    files.length > 0 && element("p", {}, taken),
    refusal && caution(refusal),
    passedOver([...refused, ...others]),
  ];
}

export function dropZone(upload, invitation) {
  const files = element("div", { id: "files" });
  upload.addEventListener("change", () => {
    files.ariaBusy = String(Boolean(upload.progress));
    fill(files, account(upload));
  });
  const choices = [
    picker(upload, "Choose files…", { name: "photographs", multiple: true }),
    picker(upload, "Choose a folder…", { name: "folder", webkitdirectory: true }),
  ];
  return element("div", { class: "drop" }, element("p", {}, element("b", {}, invitation), choices), files);
}

/** Files may be dropped anywhere on the dialog. Those that it has not used are cleared away when it goes. */
export function takeDrops(dialog, upload) {
  const gone = new AbortController();
  const { signal } = gone;
  const end = () => {
    gone.abort();
    upload.clear();
  };
  const ondrop = async (event) => upload.add(await droppedFiles(event.dataTransfer));
  dialog.addEventListener("drop", showingErrors(ondrop));
  dialog.addEventListener("close", end, { signal });
  addEventListener("hashchange", end, { signal });
  addEventListener("beforeunload", (event) => (upload.progress || upload.arrivals) && event.preventDefault(), {
    signal,
  });
}
