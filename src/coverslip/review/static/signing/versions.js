// A case's signed versions and the model's own report, with all their files.
import { element } from "../common/dom.js";
import { showingErrors } from "../common/messages.js";
import { button, statusBadge } from "../common/widgets.js";
import { openNextCase } from "../worklist/view.js";

const MAIN_FILES = { "report.pdf": "PDF", "report.html": "Page" };

function links(review, version, files) {
  const link = (file) => {
    const href = `${review.url}/reports/${version}/${encodeURIComponent(file)}`;
    return element("a", { href, target: file.endsWith(".html") && "_blank" }, MAIN_FILES[file] ?? file);
  };
  const main = Object.keys(MAIN_FILES).filter((file) => files.includes(file));
  const others = files.filter((file) => !main.includes(file));
  const more = element(
    "details",
    {},
    element("summary", {}, "More files"),
    element("div", { class: "links" }, others.map(link)),
  );
  return element("div", { class: "links" }, main.map(link), others.length > 0 && more);
}

function signedVersion(review, { number, name, time, conclusion, superseded_by: supersededBy, files }) {
  return element(
    "li",
    { class: supersededBy && "superseded" },
    element("b", {}, `Version ${number} `),
    supersededBy && statusBadge(`superseded by ${supersededBy}`),
    supersededBy && element("small", {}, conclusion),
    element("small", {}, `Signed by ${name}, ${time.slice(0, 10)} ${time.slice(11, 16)}`),
    links(review, number, files),
  );
}

export function versions(review) {
  const { signatures, files, status } = review.state;
  const signed = signatures.toReversed().map((signature) => signedVersion(review, signature));
  const draft = element("li", {}, "The model's draft, before review", links(review, 0, files));
  return element(
    "section",
    {},
    element("h3", {}, "Reports"),
    element("ul", { id: "reports" }, signed, draft),
    status === "signed" && button("Next case ›", showingErrors(openNextCase)),
  );
}
