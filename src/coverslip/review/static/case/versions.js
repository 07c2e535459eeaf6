// A case's signed versions and the model's own report, to download.
import { element } from "../common/dom.js";

function links(review, version) {
  const url = `${review.url}/reports/${version}`;
  return element(
    "div",
    { class: "links" },
    element("a", { href: `${url}/report.pdf` }, "PDF"),
    element("a", { href: `${url}/report.html`, target: "_blank" }, "Page"),
  );
}

export function versions(review) {
  const signed = review.state.signatures
    .toReversed()
    .map(({ number, name, time }) =>
      element("li", {}, `Version ${number}, signed by ${name} on ${time.slice(0, 10)}`, links(review, number)),
    );
  const draft = element("li", {}, "Before review", links(review, 0));
  return element("section", {}, element("h3", {}, "Reports"), element("ul", { id: "reports" }, signed, draft));
}
