// The report as it now stands, in the server's own words.
import { element, fill } from "../common/dom.js";
import { caution, checkbox, hint, swatch, table } from "../common/widgets.js";
import { versions } from "./versions.js";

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
  const explanation = hint("Tick a class once you have looked for it yourself.");
  return (
    boxes.length > 0 &&
    element("section", { id: "confirmations" }, element("h3", {}, "Not assessed by the model"), explanation, boxes)
  );
}

export function reportPanel(review) {
  const panel = element("aside", { class: "panel", "aria-label": "The report as it stands" });

  function draw() {
    const { text } = review.state;
    const focused = document.activeElement?.dataset?.class;
    fill(
      panel,
      element("h2", { id: "headline" }, text.headline),
      text.emphasis && element("p", {}, element("b", {}, text.emphasis)),
      hint(text.subline),
      text.cautions.map((sentence) => caution(sentence)),
      countsTable(text.groups),
      element("div", { id: "counts" }, countsTable(text.classes)),
      text.sizes.length > 0 && table(text.sizes),
      patternsTable(text.patterns),
      confirmations(review),
      versions(review),
    );
    [...panel.querySelectorAll("[data-class]")].find((box) => box.dataset.class === focused)?.focus();
  }

  review.addEventListener("change", draw);
  draw();
  return panel;
}
