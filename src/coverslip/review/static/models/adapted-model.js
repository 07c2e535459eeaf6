// What setting a model up for this microscope has changed, before it is adopted.
import { element } from "../common/dom.js";
import { caution, table } from "../common/widgets.js";
import { trialCard } from "./trial.js";

export function adaptedModel({ name, adaptation, cautions }, settled) {
  const rows = adaptation.rows.map((row) => [row.what, row.old, element("b", {}, row.new)]);
  const content = [
    element(
      "ul",
      {},
      adaptation.changes.map((sentence) => element("li", {}, sentence)),
    ),
    table(rows, ["In the cases that you chose", "Old model", "New model"]),
    cautions.map((sentence) => caution(sentence)),
  ];
  return trialCard({ name, content, lost: adaptation.no_longer_assessed, settled });
}
