// The parts of a case's panel that say whose it is, and lead to mending it.
import { get, send } from "../common/api.js";
import { element, fill } from "../common/dom.js";
import { plural } from "../common/format.js";
import { showingErrors } from "../common/messages.js";
import { button, caution, statusBadge, table } from "../common/widgets.js";
import { askToBin } from "../worklist/bin.js";
import { DETAILS } from "../worklist/details.js";
import { caseAddress } from "../worklist/view.js";
import { mixUps } from "../worklist/warnings.js";
import { askForDetails, askForPhotographs, askToAnalyseAgain } from "./dialogs.js";
import { awaitMending, startMending } from "./progress.js";

function toWorklist() {
  return new Promise((shown) => {
    addEventListener("hashchange", shown, { once: true });
    location.hash = "#/";
  });
}

function actions(review) {
  const action = (text, ask) =>
    button(
      text,
      showingErrors(() => ask(review)),
    );
  const bin = ({ id, state }) =>
    askToBin({ id, name: state.text.case, signed: state.signatures.length > 0 }, toWorklist);
  return element(
    "div",
    { class: "mending" },
    action("Edit details…", askForDetails),
    !review.slide && action("Photographs…", askForPhotographs),
    action("Analyse again…", askToAnalyseAgain),
    review.id !== "~" && action("Move to the bin…", bin),
  );
}

function otherCases(rows) {
  const items = rows.map(({ id, name, assay, status, date, specimen, headline }) =>
    element(
      "li",
      {},
      assay ? element("a", { href: caseAddress(id) }, name) : name,
      " ",
      statusBadge(status),
      element("small", {}, [date, specimen, headline].filter(Boolean).join(" · ")),
    ),
  );
  return rows.length > 0 && [element("h3", {}, "This patient's other cases"), element("ul", {}, items)];
}

/** Says so if a mending has failed, or was stopped and has left photographs waiting. */
async function showUnfinished(review, node) {
  const { progress, waiting } = await get(`${review.url}/mending`);
  const setAside = async () => {
    await send(`${review.url}/mending`, {}, "DELETE");
    fill(node);
  };
  const add = () => startMending(review, {});
  const choices = [button("Add now", showingErrors(add)), button("Set aside", showingErrors(setAside))];
  if (progress?.stage) {
    awaitMending(review);
    return;
  }
  fill(
    node,
    progress?.error && element("p", { class: "error" }, `The case is as it was. ${progress.error}`),
    waiting.length > 0 && caution(`Not added yet: ${plural(waiting.length, "photograph")}.`, element("br"), choices),
  );
}

/** `notices` go above the result. Both keep themselves up to date. */
export function mendingParts(review) {
  const unfinished = element("div");
  const warnings = element("div");
  const details = element("div");
  const others = element("div", { id: "other-cases" });
  let shown;

  async function draw() {
    const info = JSON.stringify(review.state.info);
    if (info === shown) {
      return;
    }
    shown = info;
    fill(details, table(Object.entries(review.state.info).map(([key, value]) => [DETAILS[key] ?? key, value])));
    // A server that is gone is reported by the next edit.
    const related = await get(`${review.url}/related`).catch(() => null);
    if (related && info === shown) {
      fill(
        warnings,
        mixUps(related).map((sentence) => caution(sentence)),
      );
      fill(others, otherCases(related.patient));
    }
  }

  review.addEventListener("change", draw);
  draw();
  showUnfinished(review, unfinished).catch(() => null);
  const heading = element("h3", {}, "Patient and specimen");
  return {
    notices: element("div", { id: "notices" }, unfinished, warnings),
    section: element("section", { id: "details" }, heading, details, actions(review), others),
  };
}
