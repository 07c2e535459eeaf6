// The list of keys.
import { openDialog } from "../common/dialogs.js";
import { element } from "../common/dom.js";
import { button, table } from "../common/widgets.js";

const EVERYWHERE = [
  ["g f", "Show the gallery, or the fields"],
  ["1…0", "Give the class whose button shows that key"],
  ["x", "Reject a cell, or leave a biopsy's field out"],
  ["/", "Show more cells like this one"],
  ["y u ⇧y", "Of the look-alikes after a correction: accept this one, leave it unchanged, accept all"],
  ["z ⇧z", "Undo, redo"],
  ["s", "Sign"],
];
const GALLERY = [
  ["Arrows", "Move the cursor. With Shift, extend the selection"],
  ["Space", "Add to the selection, as Ctrl+click does"],
  ["Ctrl+A", "Select the whole class"],
  ["Esc", "Clear the selection"],
  ["Enter", "Open it in its field, as a double click does"],
];
const FIELDS = [
  ["Space", "Go through every field, one view at a time, at this zoom. With Shift, go back"],
  ["[ ]", "Previous and next field"],
  ["+ -", "Zoom, as the wheel or a pinch does. Drag or use the arrows to pan"],
  ["n r", "Mark as fully reviewed and go on; mark it only"],
  ["e l", "Leave out or bring back; agree that it stays out"],
  [". ,", "Select the next or the previous object"],
  ["m c", "Hold the object, or its next corner, for the arrows to move"],
  ["b p o", "Draw a box, a point or an outline. Arrows move the cross, Space sets a corner, Enter closes"],
  ["d ⇧d", "Draw a region of the map; remove one with a click, or a part with a drag around it"],
  ["⇧t", "Hide the map, or show it"],
  ["v Esc", "Stop drawing"],
  ["⇧m", "Hide the marks, or show them"],
];

function section(title, rows) {
  const keys = (names) => names.split(" ").map((name) => element("kbd", {}, name));
  return [element("h3", {}, title), table(rows.map(([names, action]) => [keys(names), action]))];
}

export function showHelp() {
  const sections = [section("Everywhere", EVERYWHERE), section("Gallery", GALLERY), section("Fields", FIELDS)];
  const close = element(
    "footer",
    { class: "actions" },
    button("Close", () => dialog.close(), { autofocus: true }),
  );
  const dialog = openDialog("Keys", [element("div", { class: "form-body help" }, sections), close]);
}
