import { telling } from "./api.js";
import { showCase } from "./case.js";
import { showCases } from "./cases.js";
import { fill, h } from "./dom.js";
import { showTeaching } from "./teaching.js";

let leave = new AbortController();

const route = telling(async () => {
  leave.abort();
  leave = new AbortController();
  const page = h("div"), [, place, id] = location.hash.split("/");
  fill(document.querySelector("main"), page);
  document.title = "coverslip";
  if (place === "case") await showCase(page, decodeURIComponent(id), leave.signal);
  else await (place === "teach" ? showTeaching : showCases)(page, leave.signal);
});

addEventListener("hashchange", route);
route();
