// What a signer should know first: what is unsettled, what disagrees with her, and the patient's earlier visits.
import { element, fill } from "../common/dom.js";
import { caution, checkbox, hint } from "../common/widgets.js";

function describeVisit({ case: name, date, conclusion, details }) {
  const patient = [details.patient_name, details.birth_date, `case ${name}`].filter(Boolean).join(", ");
  return [element("b", {}, date), ` ${conclusion}`, element("small", {}, patient)];
}

export class Checks {
  #unsettled = element("section", { id: "open-points" });
  #disagreements = element("section", { id: "disagreements" });
  #visits = element("section", { id: "earlier" });
  #shown = new Map(); // what each section was last drawn from
  #confirmed;

  /** `confirmed` are the ids of the visits that the last version had. */
  constructor(confirmed = []) {
    this.#confirmed = new Set(confirmed);
    this.elements = [this.#disagreements, this.#unsettled, this.#visits];
  }

  get confirmedVisits() {
    return [...this.#visits.querySelectorAll(":checked")].map(({ value }) => value);
  }

  /** Whether a disagreement stands that she has not accepted. */
  get disputed() {
    return this.#disagreements.querySelector("input")?.checked === false;
  }

  show({ unsettled, disagreements, earlier }) {
    this.#draw(this.#unsettled, unsettled, () => [
      element("h3", {}, "Before you sign"),
      unsettled.map((sentence) => caution(sentence)),
    ]);
    this.#draw(this.#disagreements, disagreements, () => [
      element("h3", {}, "Your conclusion and the findings disagree"),
      disagreements.map((sentence) => element("p", { class: "error" }, sentence)),
      checkbox("Sign it all the same", { name: "accepted" }),
    ]);
    this.#draw(this.#visits, earlier, () => [
      element("h3", {}, "Earlier visits with this patient ID"),
      hint("Tick those that are this patient's. The report sets them beside today's result."),
      earlier.map((visit) => this.#visitBox(visit)),
    ]);
  }

  // A section keeps its ticks while it says the same.
  #draw(section, entries, content) {
    const state = JSON.stringify(entries);
    if (this.#shown.get(section) !== state) {
      this.#shown.set(section, state);
      fill(section, entries.length > 0 && content());
    }
  }

  #visitBox(visit) {
    const onchange = ({ target }) => this.#confirmed[target.checked ? "add" : "delete"](visit.id);
    return checkbox(describeVisit(visit), { value: visit.id, checked: this.#confirmed.has(visit.id), onchange });
  }
}
