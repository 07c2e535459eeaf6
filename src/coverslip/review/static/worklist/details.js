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

function checkDates(inputs) {
  const [born, collected] = DATES.map((key) => inputs.find(({ name, type }) => name === key && type === "date"));
  // The Swedish form of a date is ISO's, and this one is of the local day.
  const today = new Date().toLocaleDateString("sv");
  for (const input of [born, collected]) {
    if (input?.value && (input.value > today || input.value < "1900")) {
      throw new Error(`The ${DETAILS[input.name].toLowerCase()} cannot be ${input.value}.`);
    }
  }
  if (born?.value && collected?.value && collected.value < born.value) {
    throw new Error("The collection date is before the birth date.");
  }
}

/**
 * `read()` gives the details as they are now typed, with any others of `given` unchanged.
 * `checked()` does too, but throws if a date cannot be right.
 */
export function detailInputs(given = {}) {
  const inputs = Object.keys(DETAILS).map((key) => detailInput(key, given[key]));
  const read = () => {
    const typed = Object.fromEntries(inputs.map(({ name, value }) => [name, value.trim()]));
    return Object.fromEntries(Object.entries({ ...given, ...typed }).filter(([, value]) => value));
  };
  const changed = () => inputs.some(({ value, defaultValue }) => value !== defaultValue);
  const checked = () => {
    checkDates(inputs);
    return read();
  };
  const byKey = Object.fromEntries(inputs.map((input) => [input.name, labelled(DETAILS[input.name], input)]));
  return { elements: Object.values(byKey), byKey, read, checked, changed };
}
