// The report as it now stands, in the server's own words, and its signing.
import { fill, h, labelled, swatch, table } from "./dom.js";

export function summary(review) {
  const live = h("div"), name = h("input", { name: "signer", required: true, maxlength: 200 });
  const comment = h("textarea", { name: "comment", rows: 4, maxlength: 5000 }), open = h("div");
  const sign = () => review.send("signatures", () => ({ name: name.value, comment: comment.value }));
  const dialog = h("dialog", {}, h("form", { method: "dialog", onsubmit: sign },
    h("h2", {}, "Sign the report"), open, labelled("Your name", name), labelled("Comment", comment),
    h("p", {}, h("button", { class: "main" }, "Sign"), " ", h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"))));

  function askToSign() {
    if (review.status !== "signed" || review.pending) dialog.showModal();
  }

  function confirmation(label) {
    const key = `class/${label}`, confirmed = review.corrections.has(key);
    const toggle = () => review.edit(() => ({ [key]: confirmed ? null : { confirmed: true } }));
    return (confirmed || label in review.not_assessed) && h("label", { class: "confirm", title: review.not_assessed[label] },
      h("input", { type: "checkbox", checked: confirmed, onchange: toggle, "data-class": label }), `${label} (${review.counts[label]})`);
  }

  function draw() {
    const { text } = review, focused = document.activeElement?.dataset?.class, boxes = review.names.map(confirmation).filter(Boolean);
    const counts = (rows) => table(rows.map((row) => [[swatch(row.color), row.name], row.assessed ? h("b", {}, row.count) : h("small", {}, row.count), h("small", {}, row.percent)]));
    const link = (version, file, words) => h("a", { href: `${review.url}/reports/${version}/${file}`, target: file.endsWith("html") && "_blank" }, words);
    fill(open, h("p", {}, text.identity), text.cautions.map((caution) => h("p", { class: "caution" }, caution)), h("p", {}, h("b", {}, text.headline)));
    fill(live,
      h("span", { class: `status ${review.status.split(" ")[0]}`, id: "status" }, review.status), " ", h("b", {}, text.identity),
      text.cautions.map((caution) => h("p", { class: "caution" }, caution)),
      h("h2", { id: "headline" }, text.headline), text.emphasis && h("p", {}, h("b", {}, text.emphasis)), h("p", { class: "soft" }, text.subline),
      text.groups.length > 0 && counts(text.groups), h("div", { id: "counts" }, counts(text.classes)), text.sizes.length > 0 && table(text.sizes),
      text.patterns?.length > 0 && table(text.patterns.map((row) => [row.name, row.found ? h("b", {}, row.status) : h("small", {}, row.status)])),
      boxes.length > 0 && h("fieldset", {}, h("legend", {}, "Not assessed by the model. I have looked, and confirm:"), boxes),
      h("button", { class: "main", onclick: askToSign, disabled: review.status === "signed" }, h("kbd", {}, "s"), "Sign…"),
      h("ul", { id: "reports" },
        review.signatures.toReversed().map(({ number, name, time }) =>
          h("li", {}, `Version ${number}, signed by ${name} on ${time.slice(0, 10)}: `, link(number, "report.pdf", "PDF"), " ", link(number, "report.html", "page"))),
        h("li", {}, "Before review: ", link(0, "report.pdf", "PDF"), " ", link(0, "report.html", "page"))));
    [...live.querySelectorAll("[data-class]")].find((box) => box.dataset.class === focused)?.focus();
  }

  review.addEventListener("change", draw);
  draw();
  return { element: h("aside", { class: "card" }, live, dialog), askToSign };
}
