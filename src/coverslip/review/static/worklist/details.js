// The inputs for a case's patient and specimen.
import { labelled, textInput } from "../common/widgets.js";

export const DETAILS = {
  patient_id: "Patient ID",
  patient_name: "Patient's name",
  birth_date: "Birth date",
  accession: "Accession number",
  site: "Site",
  collected: "Collection date",
  referrer: "Referrer",
};
const DATES = ["birth_date", "collected"];

function detailInput(key, value = "") {
  // A date that came as text from elsewhere stays as it was typed.
  const isDate = DATES.includes(key) && /^(\d{4}-\d\d-\d\d)?$/.test(value);
  return textInput(key, { value, type: isDate && "date", max: isDate && "9999-12-31" });
}

/** `read()` gives the details as they are now typed, with any others of `given` unchanged. */
export function detailInputs(given = {}) {
  const inputs = Object.keys(DETAILS).map((key) => detailInput(key, given[key]));
  const read = () => {
    const typed = Object.fromEntries(inputs.map(({ name, value }) => [name, value.trim()]));
    return Object.fromEntries(Object.entries({ ...given, ...typed }).filter(([, value]) => value));
  };
  const changed = () => inputs.some(({ value, defaultValue }) => value !== defaultValue);
  return { elements: inputs.map((input) => labelled(DETAILS[input.name], input)), read, changed };
}
