// How the worklist is being looked at. It outlasts the page, so that the way back from a case finds the same list.
import { get } from "../common/api.js";

export const PAGE_ROWS = 100;
export const UNFILTERED = { search: "", show: "all", assay: "", start: 0, first: "" };

/** What the server is asked for. */
export const view = { ...UNFILTERED, sort: "urgency", reverse: false };
export const place = { scrolled: 0, opened: null };

export function caseAddress(id) {
  return `#/case/${encodeURIComponent(id)}`;
}

export function getCases(asked) {
  return get(`/api/cases?${new URLSearchParams({ ...view, limit: PAGE_ROWS, ...asked })}`);
}

/** The first that is not signed, in the list as she has searched and sorted it. Without one, the list itself. */
export async function openNextCase() {
  const show = view.show === "urgent" ? "urgent" : "unsigned";
  const { cases } = await getCases({ start: 0, first: "", show, limit: 1000 });
  const next = cases.find(({ assay, progress }) => assay && !progress?.stage);
  place.opened = next?.id ?? place.opened;
  location.hash = next ? caseAddress(next.id) : "#/";
}
