// The list of cases, and the form that adds one.
import { call, caseUrl, telling } from "./api.js";
import { bar, fill, h, labelled } from "./dom.js";

const DETAILS = { patient_id: "Patient ID", accession: "Accession number", site: "Site", collected: "Collection date", lab: "Lab" };

export function modelChoice({ models, assays }, withoutModel) {
  const options = (kind, names) => names.map((name) => h("option", { value: `${kind}:${name}` }, name));
  const select = h("select", { name: "model" },
    h("optgroup", { label: "Models" }, options("model", models)),
    h("optgroup", { label: withoutModel }, options("assay", assays)));
  select.chosen = () => Object.fromEntries([select.value.split(/:(.*)/s, 2)]);
  return select;
}

export async function showCases(page, left) {
  const first = await call("/api/cases"), list = h("tbody"), note = h("span", { class: "soft" });
  const model = modelChoice(first, "No model: label by hand, by the assay");
  const picker = h("input", { type: "file", multiple: true, required: true, name: "photographs" });
  const input = (name, options) => h("input", { name, maxlength: 200, autocomplete: "off", ...options });
  const drop = (event) => {
    event.preventDefault();
    if (event.type === "drop") picker.files = event.dataTransfer.files;
  };

  function order() {
    const values = new FormData(form), given = Object.keys(DETAILS).filter((key) => values.get(key).trim());
    const info = Object.fromEntries(given.map((key) => [key, values.get(key)]));
    return { ...model.chosen(), info, mpp: Number(values.get("mpp")) || null };
  }

  async function add() {
    const files = [...picker.files].filter((file) => !file.name.startsWith(".")), { megabytes, photographs } = first.limits;
    const large = files.find((file) => file.size > megabytes * 1e6), name = form.elements.case.value, ordered = order();
    if (large) throw new Error(`${large.name} is over the limit of ${megabytes} MB.`);
    if (files.length > photographs) throw new Error(`A case may have up to ${photographs} photographs.`);
    const { id } = await call("/api/cases", { name });
    form.inert = true;
    try {
      for (const [done, file] of files.entries()) {
        fill(note, bar({ stage: "Copying", fraction: done / files.length, remark: `${done} of ${files.length}` }));
        await call(`${caseUrl(id)}/photographs?file=${encodeURIComponent(file.name)}`, file, "PUT");
      }
    } finally {
      form.inert = false;
      fill(note);
    }
    await call(`${caseUrl(id)}/analysis`, { ...ordered, info: { ...ordered.info, case: name } });
    const kept = model.value;
    form.reset();
    model.value = kept;
    await refresh();
  }

  const form = h("form", { class: "card", onsubmit: telling(add), ondragover: drop, ondrop: drop },
    h("h2", {}, "New case"),
    h("label", { class: "drop" }, "Drop the photographs of one specimen here, or ", picker),
    h("div", { class: "inputs" },
      labelled("Case", input("case", { required: true })), labelled("Model", model),
      Object.entries(DETAILS).map(([name, text]) => labelled(text, input(name))),
      labelled("Microns per pixel", input("mpp", { type: "number", step: "any", min: 0, placeholder: "if known" }))),
    h("button", { class: "main" }, "Analyse"), " ", note);

  function row(entry) {
    const { id, name, status, progress } = entry, busy = progress?.stage;
    const start = telling(async () => { await call(`${caseUrl(id)}/analysis`, order()); await refresh(); });
    return h("tr", {},
      h("td", {}, entry.assay ? h("a", { href: `#/case/${encodeURIComponent(id)}` }, name) : name, h("br"), h("small", {}, entry.identity, id !== name && id !== "~" && ` in ${id}`)),
      h("td", {}, h("span", { class: `status ${status.split(" ")[0]}` }, busy ? "analysing" : status)),
      h("td", { class: entry.urgency?.[0] >= 3 && status !== "signed" && "urgent" },
        busy ? bar(progress) : progress?.error ?? entry.headline, entry.caution && [h("br"), h("small", {}, entry.caution)],
        status === "not analysed" && !busy && [" ", h("button", { onclick: start }, "Analyse with the choices above")]),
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
  fill(page, form, h("section", { class: "card" },
    h("h2", {}, "Cases ", h("small", {}, "unsigned first, and the most urgent first")),
    h("table", { id: "cases" }, h("thead", {}, h("tr", {}, headings)), list)));
  await refresh(first);
}
