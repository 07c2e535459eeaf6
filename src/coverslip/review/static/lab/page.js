// The lab's letterhead, which heads every report.
import { get, send } from "../common/api.js";
import { element, fill } from "../common/dom.js";
import { showingErrors, showNotice } from "../common/messages.js";
import { button, caution, form, hint, labelled, options, submitButton, textInput } from "../common/widgets.js";

const PAPERS = [
  ["a4", "A4"],
  ["letter", "US Letter"],
];
const ABOUT = "It heads each report that is analysed or signed from now on. Signed reports stay as they are.";

function logoControls(hasLogo, logo) {
  const remove = button(
    "Remove",
    showingErrors(async () => show((await send("/api/lab/logo", {}, "DELETE")).logo)),
  );
  const onchange = showingErrors(async () => {
    const [file] = picker.files;
    picker.value = "";
    show((await send("/api/lab/logo", file, "PUT")).logo);
  });
  const picker = element("input", {
    type: "file",
    name: "logo",
    accept: "image/png, image/jpeg",
    hidden: true,
    onchange,
  });

  function show(present) {
    remove.hidden = !present;
    fill(logo, present && element("img", { src: `/api/lab/logo?${Date.now()}`, alt: "The logo" }));
  }

  show(hasLogo);
  return element(
    "div",
    { class: "actions" },
    button("Choose a logo…", () => picker.click()),
    remove,
    picker,
  );
}

export async function showLab(page) {
  const lab = await get("/api/lab");
  const name = textInput("name", { value: lab.name });
  const address = element("textarea", { name: "address", rows: 3, maxlength: 500 }, lab.address);
  const language = element("select", { name: "language" }, options(Object.entries(lab.languages), lab.language));
  const paper = element("select", { name: "paper" }, options(PAPERS, lab.paper));
  const problem = caution(lab.error);
  const logo = element("div");
  const sample = element("p");

  const showSample = () => fill(sample, element("b", {}, name.value || "Your lab"), address.value);
  const save = async () => {
    const settings = { name: name.value, address: address.value, language: language.value, paper: paper.value };
    const saved = await send("/api/lab", settings, "PUT");
    fill(problem, saved.error);
    showNotice("The letterhead is saved.");
  };
  const content = [
    hint(ABOUT),
    problem,
    labelled("Name", name),
    labelled("Address", address),
    element("div", { class: "inputs" }, labelled("Language of reports", language), labelled("Paper", paper)),
    hint("Reports in Italian and Portuguese are model-translated. Have a colleague read one before you use them."),
    logoControls(lab.logo, logo),
  ];
  const editor = element("section", { class: "card", oninput: showSample }, form(content, submitButton("Save"), save));
  const preview = element(
    "section",
    { class: "card letterhead", "aria-label": "Preview" },
    element("header", {}, logo, sample),
  );
  showSample();
  fill(page, element("h1", {}, "Letterhead"), element("div", { class: "columns" }, editor, preview));
}
