// The list of cases. The server searches and sorts it, and sends a page at a time.
import { element, fill } from "../common/dom.js";
import { number, plural } from "../common/format.js";
import { showingErrors } from "../common/messages.js";
import { button, options, table, textInput } from "../common/widgets.js";
import { askToBin } from "./bin.js";
import { droppedFiles } from "./dropped.js";
import { askForNewCase, askToAnalyse } from "./new-case.js";
import { cellsOf } from "./rows.js";
import { getCases, PAGE_ROWS, place, UNFILTERED, view } from "./view.js";

const SHOWN = { all: "All", unsigned: "To sign", urgent: "Urgent", signed: "Signed" };
const COLUMNS = {
  case: "Case",
  patient: "Patient",
  status: "Status",
  urgency: "Result",
  specimen: "Specimen",
  date: "Analysed",
};
const BUSY_MS = 500;
const IDLE_MS = 5000;

class WorklistPage {
  #trouble = element("p", { class: "error", id: "trouble", role: "alert" });
  #unread = element("p", { class: "caution" });
  #tabs = element("div", { class: "shown" });
  #list = element("section", { class: "card", id: "cases" });
  #specimens = element("select", {
    "aria-label": "Kind of specimen",
    onchange: ({ target }) => this.#change({ assay: target.value }),
  });
  #search = textInput("search", {
    type: "search",
    placeholder: "Search by patient, number, result…",
    "aria-label": "Search",
    value: view.search,
    oninput: ({ target }) => this.#change({ search: target.value }),
  });
  #actions = {
    search: (text) => this.#reset({ search: text }),
    analyse: (entry) => askToAnalyse(this.#worklist, entry, this.#putFirst),
    bin: (entry) =>
      askToBin({ ...entry, signed: entry.status === "not analysed" ? false : null }, () => this.refresh()),
  };
  // A case that she has just started must not vanish under a filter, or among the more urgent.
  #putFirst = (id) => {
    place.opened = id;
    this.#reset({ first: id }, true);
  };
  #worklist;
  #signal;
  #timer;
  #latest;
  #drawn = new Map();

  constructor(signal) {
    this.#signal = signal;
    const link = (text, href, title) => element("a", { class: "button", href, title }, text);
    const header = element(
      "header",
      { class: "page-head" },
      element("h1", { class: "grow" }, "Cases"),
      link("Bin", "#/bin"),
      link("Export", "/api/export.csv", "One row for each case, as it was signed"),
      button("New case", () => this.add([]), { class: "primary" }),
    );
    const filters = element("div", { class: "filters" }, this.#search, this.#tabs, this.#specimens);
    this.elements = [header, filters, this.#trouble, this.#unread, this.#list];
    this.#list.addEventListener("click", ({ target }) => {
      place.opened = target.dataset.case ?? place.opened;
    });
    signal.addEventListener("abort", () => clearTimeout(this.#timer));
    document.addEventListener("visibilitychange", () => document.hidden || this.refresh(), { signal });
  }

  add(files) {
    if (this.#worklist && !document.querySelector("dialog[open]")) {
      askForNewCase(this.#worklist, files, this.#putFirst);
    }
  }

  async refresh(rescan = true) {
    clearTimeout(this.#timer);
    const asked = getCases({ rescan });
    this.#latest = asked;
    const answer = await asked.catch((error) => error);
    if (asked !== this.#latest || this.#signal.aborted) {
      return;
    }
    const failed = answer instanceof Error;
    fill(this.#trouble, failed && answer.message, failed && this.#worklist && " This list may be out of date.");
    this.#list.classList.toggle("stale", failed);
    if (!failed) {
      this.#worklist = answer;
      this.#draw();
    }
    const isBusy = !failed && (answer.unread > 0 || answer.cases.some((entry) => entry.progress?.stage));
    this.#timer = setTimeout(() => document.hidden || this.refresh(), isBusy ? BUSY_MS : IDLE_MS);
  }

  #change(changes, rescan = false) {
    Object.assign(view, { start: 0, first: "" }, changes);
    scrollTo(0, 0);
    this.refresh(rescan);
  }

  #reset(changes = {}, rescan = false) {
    this.#search.value = changes.search ?? "";
    this.#change({ ...UNFILTERED, ...changes }, rescan);
  }

  // What has not changed is left alone, and so keeps the focus, a selection, or its open menu.
  #redraw(node, state, draw) {
    const text = JSON.stringify(state);
    if (this.#drawn.get(node) !== text) {
      this.#drawn.set(node, text);
      const focused = node.contains(document.activeElement) && document.activeElement.dataset.key;
      fill(node, draw());
      node.querySelector(`[data-key="${focused}"]`)?.focus();
    }
  }

  #draw() {
    const { cases, counts, specimens, unread } = this.#worklist;
    if (cases.length === 0 && view.start > 0) {
      this.#change({});
      return;
    }
    const tab = ([show, text]) =>
      button([text, element("small", {}, number(counts[show]))], () => this.#change({ show }), {
        pressed: view.show === show,
        "data-key": show,
      });
    const kinds = Object.entries(specimens).sort(([, a], [, b]) => a.localeCompare(b));
    this.#redraw(this.#tabs, [counts, view.show], () => Object.entries(SHOWN).map(tab));
    this.#redraw(this.#specimens, [kinds, view.assay], () => options([["", "All specimens"], ...kinds], view.assay));
    this.#redraw(this.#list, [cases, counts, view], () => (cases.length > 0 ? this.#table() : this.#nothing()));
    fill(this.#unread, unread > 0 && `Reading ${plural(unread, "more case")}. An urgent one may be among them.`);
  }

  #table() {
    const { cases, counts } = this.#worklist;
    const headings = Object.entries(COLUMNS).map(([sort, text]) => {
      const isCurrent = view.sort === sort;
      const onclick = () => this.#change({ sort, reverse: isCurrent ? !view.reverse : sort === "date" });
      const arrow = isCurrent && (view.reverse ? " ↑" : " ↓");
      const title = sort === "urgency" ? "Sort: unsigned first, and the most urgent first" : "Sort";
      return button([text, arrow], onclick, { class: "link", repeats: true, title, "data-key": sort });
    });
    const rows = table(
      cases.map((entry) => cellsOf(entry, this.#actions)),
      headings,
    );
    rows.tBodies[0].rows[cases.findIndex(({ id }) => id === place.opened)]?.classList.add("opened");
    const end = view.start + cases.length;
    const turn = (text, start, disabled) => button(text, () => this.#change({ start }), { disabled, repeats: true });
    const pages = [
      turn("‹ Previous", view.start - PAGE_ROWS, view.start === 0),
      `${number(view.start + 1)} to ${number(end)} of ${number(counts[view.show])}`,
      turn("Next ›", end, end >= counts[view.show]),
    ];
    return [rows, counts[view.show] > PAGE_ROWS && element("div", { class: "actions pages" }, pages)];
  }

  #nothing() {
    const showAll = button("Show all cases", () => this.#reset());
    const first = "There is no case yet. Drop a specimen's photographs here.";
    return element("p", { class: "empty" }, this.#worklist.total > 0 ? ["No case matches.", showAll] : first);
  }
}

export async function showWorklist(page, signal) {
  const worklist = new WorklistPage(signal);
  await worklist.refresh();
  if (signal.aborted) {
    return;
  }
  fill(page, worklist.elements);
  scrollTo(0, place.scrolled);
  page.querySelector(".opened a")?.focus({ preventScroll: true });
  const keepPlace = () => {
    place.scrolled = scrollY;
  };
  addEventListener("scroll", keepPlace, { signal });
  const ondrop = async (event) => worklist.add(await droppedFiles(event.dataTransfer));
  addEventListener("drop", showingErrors(ondrop), { signal });
}
