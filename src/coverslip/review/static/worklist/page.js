// The list of cases.
import { get } from "../common/api.js";
import { element, fill } from "../common/dom.js";
import { number } from "../common/format.js";
import { showError, showingErrors } from "../common/messages.js";
import { button, hint, progressBar, statusBadge, table, textInput } from "../common/widgets.js";
import { droppedFiles } from "./case-files.js";
import { askForNewCase, askToAnalyse } from "./new-case.js";

const HEADINGS = ["Case", "Status", "Result", "Assay", "Analysed"];
const MOST_ROWS = 200;
const REFRESH_MS = 500;

// It outlasts the page, so that the way back from a case finds the same list.
let query = "";

function searchable(text) {
  return text
    .normalize("NFD")
    .replace(/\p{Diacritic}/gu, "")
    .toLowerCase();
}

function matching(cases) {
  const words = searchable(query).split(/\s+/);
  return cases.filter(({ name, identity, status, headline, assay, date }) => {
    const text = searchable([name, identity, status, headline, assay, date].join(" "));
    return words.every((word) => text.includes(word));
  });
}

function nameCell({ id, name, assay, identity }) {
  const title = assay ? element("a", { href: `#/case/${encodeURIComponent(id)}` }, name) : name;
  return [element("b", {}, title), element("small", {}, identity, id !== name && id !== "~" && ` in ${id}`)];
}

function resultCell(entry, analyse) {
  const { status, progress, headline, caution, urgent } = entry;
  if (progress?.stage) {
    return progressBar(progress);
  }
  // The headline of a signed case is its signer's, and the urgency is of the findings.
  const isEdited = status === "edited after signing";
  const isSigned = isEdited || status === "signed";
  return [
    element("span", { class: urgent && !isSigned && "urgent" }, progress?.error ?? headline),
    status === "not analysed" && button("Analyse…", analyse),
    urgent &&
      isEdited &&
      element("small", { class: "urgent" }, "Its findings are urgent. Check that the report holds."),
    caution && element("small", {}, caution),
  ];
}

export async function showWorklist(page, signal) {
  let worklist = await get("/api/cases");
  let timer;
  const list = element("section", { class: "card", id: "cases" });

  function draw() {
    const cases = matching(worklist.cases);
    const rows = cases
      .slice(0, MOST_ROWS)
      .map((entry) => [
        nameCell(entry),
        statusBadge(entry.progress?.stage ? "analysing" : entry.status),
        resultCell(entry, () => askToAnalyse(worklist, entry, refresh)),
        entry.assay,
        entry.date,
      ]);
    const nothing = query ? "No case matches." : "There is no case yet. Drop a specimen's photographs here.";
    const more = cases.length > MOST_ROWS && hint(`And ${number(cases.length - MOST_ROWS)} more. Search to find one.`);
    fill(list, rows.length > 0 ? table(rows, HEADINGS) : element("p", { class: "empty" }, nothing), more);
    clearTimeout(timer);
    if (worklist.cases.some((entry) => entry.progress?.stage) && !signal.aborted) {
      timer = setTimeout(refresh, REFRESH_MS);
    }
  }

  async function refresh() {
    try {
      worklist = await get("/api/cases");
      draw();
    } catch (error) {
      showError(error.message);
    }
  }

  const oninput = (event) => {
    query = event.target.value;
    draw();
  };
  const ondrop = async (event) => {
    if (!document.querySelector("dialog[open]")) {
      askForNewCase(worklist, await droppedFiles(event.dataTransfer), refresh);
    }
  };
  addEventListener("drop", showingErrors(ondrop), { signal });
  const header = element(
    "header",
    { class: "page-head" },
    element("h1", { class: "grow" }, "Cases", element("small", {}, "Unsigned first, and the most urgent first")),
    textInput("search", { type: "search", placeholder: "Search", "aria-label": "Search", value: query, oninput }),
    element(
      "a",
      { class: "button", href: "/api/export.csv", title: "One row for each case, as it was signed" },
      "Export",
    ),
    button("New case", () => askForNewCase(worklist, [], refresh), { class: "primary" }),
  );
  fill(page, header, list);
  draw();
}
