// The files of a new case. Each drop or choice adds to them.
import { element, fill } from "../common/dom.js";
import { number, plural, shortList } from "../common/format.js";
import { showingErrors } from "../common/messages.js";
import { button, caution } from "../common/widgets.js";

function isHidden({ name }) {
  return name.startsWith(".");
}

// The server tells what the browser does not know by its content.
function mayBeImage({ type }) {
  return type.startsWith("image/") || ["", "application/octet-stream"].includes(type);
}

async function filesIn(entry) {
  if (entry.isFile) {
    return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
  }
  const reader = entry.createReader();
  const files = [];
  // A folder is read in batches, and an empty one ends it.
  const nextBatch = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  for (let batch = await nextBatch(); batch.length > 0; batch = await nextBatch()) {
    files.push(...(await Promise.all(batch.filter((child) => !isHidden(child)).map(filesIn))).flat());
  }
  return files;
}

/** Those in dropped folders too. */
export async function droppedFiles({ items }) {
  const dropped = [...items]
    .filter(({ kind }) => kind === "file")
    .map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry ? filesIn(entry) : item.getAsFile();
    });
  return (await Promise.all(dropped)).flat();
}

export class CaseFiles {
  #files = new Map();
  #passedOver = new Set();
  #limits;
  #summary = element("div", { id: "files" });

  constructor(limits) {
    this.#limits = limits;
    const onchange = showingErrors(() => {
      this.add([...picker.files]);
      picker.value = "";
    });
    const picker = element("input", { type: "file", multiple: true, name: "photographs", hidden: true, onchange });
    const invitation = element("p", {}, element("b", {}, "Drop one specimen's photographs, their folder or its slide"));
    this.element = element(
      "div",
      { class: "drop" },
      invitation,
      button("Choose files…", () => picker.click()),
      picker,
      this.#summary,
    );
  }

  /** Throws where they cannot make a case. */
  get checked() {
    const files = [...this.#files.values()];
    if (files.length === 0) {
      throw new Error("Add the photographs or the slide first.");
    }
    if (files.length > this.#limits.photographs) {
      throw new Error(`A case may have up to ${number(this.#limits.photographs)} photographs.`);
    }
    const large = files.find((file) => file.size > this.#megabytesAllowed(file) * 1e6);
    if (large) {
      throw new Error(`${large.name} is over the limit of ${number(this.#megabytesAllowed(large))} MB.`);
    }
    return files;
  }

  add(files) {
    for (const file of files.filter((each) => !isHidden(each))) {
      if (mayBeImage(file) || hasSuffix(file, this.#limits.slide_suffixes)) {
        // A file that is dropped twice is one file, but two cameras may both have an IMG_1.jpg.
        this.#files.set([file.name, file.size, file.lastModified].join("/"), file);
      } else {
        this.#passedOver.add(file.name);
      }
    }
    this.#draw();
  }

  #megabytesAllowed(file) {
    const { slide_suffixes, slide_megabytes, megabytes } = this.#limits;
    return hasSuffix(file, slide_suffixes) ? slide_megabytes : megabytes;
  }

  #clear() {
    this.#files.clear();
    this.#passedOver.clear();
    this.#draw();
  }

  #draw() {
    const names = [...this.#files.values()].map(({ name }) => name);
    const chosen = [
      element("b", {}, plural(names.length, "file")),
      `: ${shortList(names)} `,
      button("Remove all", () => this.#clear()),
    ];
    fill(
      this.#summary,
      names.length > 0 && element("p", {}, chosen),
      this.#passedOver.size > 0 && caution(`Passed over, as not images: ${shortList([...this.#passedOver], 20)}.`),
    );
  }
}

function hasSuffix({ name }, suffixes) {
  return suffixes.some((suffix) => name.toLowerCase().endsWith(suffix));
}
