// The list of cases, and the form that adds one.
import { call, caseUrl, telling } from "./api.js";
import { bar, fill, h, labelled } from "./dom.js";

const DETAILS = { patient_id: "Patient ID", accession: "Accession number", site: "Site", collected: "Collection date", lab: "Lab" };
const SCALE = "A slide needs a scale, unless the model knows its own pixel size: a cell's width in the slide's pixels, divided by its width in the model's training images.";

export function modelChoice({ models, assays }, withoutModel) {
  const options = (kind, names) => names.map((name) => h("option", { value: `${kind}:${name}` }, name));
  const select = h("select", { name: "model" },
    h("optgroup", { label: "Models" }, options("model", models)),
    h("optgroup", { label: withoutModel }, options("assay", assays)));
  select.chosen = () => Object.fromEntries([select.value.split(/:(.*)/s, 2)]);
  return select;
}

const input = (name, options) => h("input", { name, maxlength: 200, autocomplete: "off", ...options });

// The model and the details of one case. Each form has its own, so that one patient's never go to another.
function orderInputs(shelf, given) {
  const model = modelChoice(shelf, "No model: label by hand, by the assay");
  const details = Object.keys(DETAILS).map((name) => input(name, { value: given?.info[name] }));
  const mpp = input("mpp", { type: "number", step: "any", min: 0, placeholder: "if known", value: given?.mpp });
  const scale = input("scale", { type: "number", step: "any", min: 0, placeholder: "for a slide", value: given?.scale });
  if (given) model.value = given.model ? `model:${given.model}` : `assay:${given.assay}`;
  const info = () => Object.fromEntries(details.filter(({ value }) => value.trim()).map(({ name, value }) => [name, value]));
  return {
    model,
    elements: [labelled("Model", model), details.map((detail) => labelled(DETAILS[detail.name], detail)), labelled("Microns per pixel", mpp), labelled("Scale", scale),
      h("small", { class: "across" }, SCALE)],
    order: (name) => ({ ...model.chosen(), info: { ...info(), case: name }, mpp: Number(mpp.value) || null, scale: Number(scale.value) || null }),
  };
}

async function upload(name, files, order, report) {
  const url = `/api/uploads/${(await call("/api/uploads", { name })).key}`, ended = new AbortController();
  addEventListener("beforeunload", (event) => event.preventDefault(), ended);
  try {
    for (const [done, file] of files.entries()) {
      report({ stage: "Copying", ...files.length > 1 ? { fraction: done / files.length, remark: `${done} of ${files.length}` } : { remark: file.name } });
      await call(`${url}?file=${encodeURIComponent(file.name)}`, file, "PUT");
    }
    await call(url, { name, photographs: files.length, order });
  } catch (error) {
    await call(url, {}, "DELETE").catch(() => {});  // what is left, the server clears away later
    throw error;
  } finally {
    ended.abort();
  }
}

export async function showCases(page, left) {
  const first = await call("/api/cases"), list = h("tbody"), note = h("span", { class: "soft" }), inputs = orderInputs(first), dialog = h("dialog");
  const picker = h("input", { type: "file", multiple: true, required: true, name: "photographs" });
  const drop = (event) => {
    event.preventDefault();
    if (event.type === "drop") picker.files = event.dataTransfer.files;
  };

  async function add() {
    const files = [...picker.files].filter((file) => !file.name.startsWith(".")), { megabytes, photographs, slide_megabytes, slide_suffixes } = first.limits;
    const limit = (file) => slide_suffixes.some((suffix) => file.name.toLowerCase().endsWith(suffix)) ? slide_megabytes : megabytes;
    const large = files.find((file) => file.size > limit(file) * 1e6), name = form.elements.case.value, kept = inputs.model.value;
    if (large) throw new Error(`${large.name} is over the limit of ${limit(large).toLocaleString("en")} MB.`);
    if (files.length > photographs) throw new Error(`A case may have up to ${photographs} photographs.`);
    form.inert = true;
    try {
      await upload(name, files, inputs.order(name), (progress) => fill(note, bar(progress)));
    } finally {
      form.inert = false;
      fill(note);
    }
    form.reset();
    inputs.model.value = kept;
    await refresh();
  }

  const form = h("form", { class: "card", onsubmit: telling(add), ondragover: drop, ondrop: drop },
    h("h2", {}, "New case"),
    h("label", { class: "drop" }, `Drop the photographs of one specimen here, or its slide (one file of up to ${first.limits.slide_megabytes / 1000} GB), or `, picker),
    h("div", { class: "inputs" }, labelled("Case", input("case", { required: true })), inputs.elements),
    h("button", { class: "main" }, "Analyse"), " ", note);

  function askToAnalyse({ id, name, order }) {
    const own = orderInputs(first, order), start = telling(async () => {
      dialog.close();
      await call(`${caseUrl(id)}/analysis`, own.order(order?.info.case ?? name));
      await refresh();
    });
    fill(dialog, h("form", { onsubmit: start }, h("h2", {}, `Analyse ${name}`), h("div", { class: "inputs" }, own.elements),
      h("button", { class: "main" }, "Start"), " ", h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"))).showModal();
  }

  function row(entry) {
    const { id, name, status, progress } = entry, busy = progress?.stage;
    return h("tr", {},
      h("td", {}, entry.assay ? h("a", { href: `#/case/${encodeURIComponent(id)}` }, name) : name, h("br"), h("small", {}, entry.identity, id !== name && id !== "~" && ` in ${id}`)),
      h("td", {}, h("span", { class: `status ${status.split(" ")[0]}` }, busy ? "analysing" : status)),
      h("td", { class: entry.urgency?.[0] >= 3 && status !== "signed" && "urgent" },
        busy ? bar(progress) : progress?.error ?? entry.headline, entry.caution && [h("br"), h("small", {}, entry.caution)],
        status === "not analysed" && !busy && [" ", h("button", { onclick: () => askToAnalyse(entry) }, "Analyse…")]),
      h("td", {}, entry.assay), h("td", {}, entry.date));
  }

  let timer;
  async function refresh(known) {
    const { cases } = known ?? await call("/api/cases");
    fill(list, cases.length ? cases.map(row) : h("tr", {}, h("td", { colspan: 5, class: "soft" }, "There is no case yet.")));
    clearTimeout(timer);
    if (cases.some((entry) => entry.progress?.stage)) timer = setTimeout(() => left.aborted || refresh(), 500);
  }

  const headings = ["Case", "Status", "Result", "Assay", "Analysed"].map((text) => h("th", {}, text));
  fill(page, form, dialog, h("section", { class: "card" },
    h("h2", {}, "Cases ", h("small", {}, "unsigned first, and the most urgent first")),
    h("table", { id: "cases" }, h("thead", {}, h("tr", {}, headings)), list)));
  await refresh(first);
}
