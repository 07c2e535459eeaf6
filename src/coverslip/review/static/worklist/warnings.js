// Signs that a case is being mixed up with another.
import { send } from "../common/api.js";
import { element, fill } from "../common/dom.js";
import { number, shortList } from "../common/format.js";
import { caution, checkbox } from "../common/widgets.js";

function cases(rows) {
  const names = rows.map(({ name, details }) => (details?.patient_name ? `${name} (${details.patient_name})` : name));
  return `${rows.length > 1 ? "the cases" : "the case"} ${shortList(names, 3)}`;
}

/** `related` is the server's account of the other cases that bear on one. */
export function mixUps({ accession = [], other_person: others = [], files = [] }) {
  const shared = Math.max(0, ...files.map((row) => row.shared));
  return [
    accession.length > 0 && `This accession number is also that of ${cases(accession)}.`,
    others.length > 0 && `This patient ID has another name or birth date in ${cases(others)}.`,
    shared > 0 && `${number(shared)} of these files ${shared > 1 ? "are" : "is"} also in ${cases(files)}.`,
  ].filter(Boolean);
}

/** The warnings in a dialog. It goes on in spite of them only once a box is ticked. */
export class Warnings {
  element = element("div", { id: "warnings" });
  #sentences = { details: [], files: [] };
  #action;
  #latestCheck = null;

  /** `action` is the box's text. */
  constructor(action, upload) {
    this.#action = action;
    upload?.addEventListener("change", () => {
      const { elsewhere, folders = [] } = upload.arrivals ?? {};
      const mixed = folders.length > 1 && `The files come from ${folders.length} folders: ${shortList(folders)}.`;
      this.#show("files", [...mixUps({ files: elsewhere }), ...(mixed ? [`${mixed} Are all of one specimen?`] : [])]);
    });
  }

  /** `typed` has the `info`, and the `name` of a new case or the id of this one as `but`. Throws for a bad name. */
  async check(typed) {
    const asked = send("/api/check", typed);
    this.#latestCheck = asked;
    const { related, refusal } = await asked;
    if (asked === this.#latestCheck) {
      this.#show("details", mixUps(related));
    }
    if (refusal) {
      throw new Error(refusal);
    }
  }

  requireAccepted() {
    if (this.element.querySelector("input:not(:checked)")) {
      this.element.scrollIntoView({ block: "nearest" });
      throw new Error(`Check the warning. If all is right, tick “${this.#action}”.`);
    }
  }

  #show(kind, sentences) {
    if (sentences.join() === this.#sentences[kind].join()) {
      return;
    }
    this.#sentences[kind] = sentences;
    const all = Object.values(this.#sentences).flat();
    fill(
      this.element,
      all.map((sentence) => caution(sentence)),
      all.length > 0 && checkbox(this.#action),
    );
  }
}
