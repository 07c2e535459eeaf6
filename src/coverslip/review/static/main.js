// Shows the page that the address names.
import { showCapture } from "./capture/page.js";
import { showCase } from "./case/page.js";
import { element, fill } from "./common/dom.js";
import { clearMessage } from "./common/messages.js";
import { ignoreSecondClicks } from "./common/widgets.js";
import { showLab } from "./lab/page.js";
import { showAdapting } from "./models/adapting.js";
import { showTeaching } from "./models/teaching.js";
import { showBin } from "./worklist/bin.js";
import { showWorklist } from "./worklist/page.js";

// Each takes its element, a signal that is aborted when the page is left, and the rest of the address.
const PAGES = {
  bin: showBin,
  case: showCase,
  capture: showCapture,
  microscope: showAdapting,
  teach: showTeaching,
  lab: showLab,
};

let visit = new AbortController();

async function route() {
  visit.abort();
  visit = new AbortController();
  const [, name = "", ...rest] = location.hash.split("/");
  const page = element("div", { class: "page" });
  fill(document.querySelector("main"), page);
  clearMessage();
  document.title = "coverslip";
  for (const link of document.querySelectorAll("nav a:not(.brand)")) {
    link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  }
  try {
    const show = PAGES[name] ?? showWorklist;
    await show(page, visit.signal, ...rest.map(decodeURIComponent));
  } catch (error) {
    fill(page, element("p", { class: "card error" }, error.message));
  }
}

ignoreSecondClicks();
// A file that misses its target would otherwise replace the page.
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => event.preventDefault());
addEventListener("hashchange", route);
route();
