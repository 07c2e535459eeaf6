// The report as it now stands, in the server's own words.

import { element, fill } from "../common/dom.js";
import { caution, checkbox, hint, swatch, table } from "../common/widgets.js";
import { mendingParts } from "../mending/section.js";
import { versions } from "../signing/versions.js";
import { mapSection } from "./map-section.js";

function countsTable(rows) {
  const cells = rows
    .filter((row) => row.assessed)
    .map((row) => [[swatch(row.color), row.name], element("b", {}, row.count), element("small", {}, row.percent)]);
  return cells.length > 0 && table(cells);
}

function patternsTable(rows = []) {
  const cells = rows.map((row) => [row.name, element(row.found ? "b" : "small", {}, row.status)]);
  return cells.length > 0 && table(cells);
}

function confirmations(review) {
  const { not_assessed: reasons, counts } = review.state;
  const names = review.classNames.filter((name) => review.confirmed.has(name) || name in reasons);
  const boxes = names.map((name) =>
    checkbox(`${name} (${counts[name]})`, {
      checked: review.confirmed.has(name),
      onchange: (event) => review.confirm(name, event.target.checked),
      title: reasons[name],
      "data-class": name,
    }),
  );
  const explanation = hint("Look for these in the fields, where Space shows the next view. Then tick them.");
  return (
    boxes.length > 0 &&
    element("section", { id: "confirmations" }, element("h3", {}, "Not assessed by the model"), explanation, boxes)
  );
}

function draftLead(text) {
  return [
    element("h2", { id: "headline" }, text.headline),
    text.emphasis && element("p", {}, element("b", {}, text.emphasis)),
    hint(text.subline),
    text.cautions.map((sentence) => caution(sentence)),
  ];
}

// Her conclusion holds until she signs another. A report that was signed without one has only its findings.
function signedLead(review) {
  const { text, signatures, status } = review.state;
  const { conclusion } = signatures.at(-1);
  return [
    conclusion ? element("h2", { id: "headline" }, conclusion) : draftLead(text),
    status !== "signed" && caution("Your latest edits are not in the signed report. Amend it to include them."),
    versions(review),
    element("h3", {}, "Findings as they stand"),
  ];
}

export function reportPanel(review) {
  const panel = element("aside", { class: "panel", "aria-label": "The report as it stands" });
  const mending = mendingParts(review);

  function draw() {
    const { text, signatures } = review.state;
    const groupNames = text.groups.map(({ name }) => name);
    const isSigned = signatures.length > 0;
    const focused = document.activeElement?.dataset?.class;
    fill(
      panel,
      mending.notices,
      isSigned ? signedLead(review) : draftLead(text),
      countsTable(text.groups),
      element("div", { id: "counts" }, countsTable(text.classes.filter(({ name }) => !groupNames.includes(name)))),
      text.sizes.length > 0 && table(text.sizes),
      patternsTable(text.patterns),
      mapSection(review),
      confirmations(review),
      mending.section,
      !isSigned && versions(review),
    );
    [...panel.querySelectorAll("[data-class]")].find((box) => box.dataset.class === focused)?.focus();
  }

  review.addEventListener("change", draw);
  draw();
  return panel;
}
