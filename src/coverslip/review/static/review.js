// A case as the reviewer has it. Nothing shows as changed until the server has stored it.
import { call, caseUrl } from "./api.js";
import { tell } from "./dom.js";

export class Review extends EventTarget {
  #queue = Promise.resolve();
  #waiting = new Set();

  constructor(id, loaded) {
    super();
    Object.assign(this, { url: caseUrl(id), corrections: new Map() }, loaded);
    this.colors = Object.fromEntries(this.classes.map(({ name, color }) => [name, color]));
    this.names = this.classes.map(({ name }) => name);
    this.fields.forEach((field, index) => {
      field.number = index + 1;
      field.objects = new Map(field.labels.map((_, row) => [row, this.#object(field, row)]));
    });
    this.#take(loaded);
  }

  get pending() {
    return this.#waiting.size;
  }

  picture = (field, kind) => `${this.url}/fields/${field.number}/${kind}`;
  cutOut = (box, size) => `${this.url}/slide/cut-outs/${box.join("/")}?size=${size}`;
  choices = (field) => this.corrections.get(`field/${field.number}`) ?? {};
  included = (field) => this.choices(field).included ?? (field.status === "ok" || field.status === "excluded" && "label" in this.choices(field));
  needsLook = (field) => field.status === "excluded" && !this.included(field) && !("included" in this.choices(field));
  labelOf = (field) => this.choices(field).label ?? field.label;
  freeKey = (field) => `object/${field.number}/${Math.max(field.labels.length - 1, ...field.objects.keys(), field.lastRow ?? -1) + 1}`;

  // `changes` is a function, so that it sees the edits that were queued before it.
  edit = (changes) => this.send("edit", () => ({ changes: changes() }));
  choose = (fields, choice) => this.edit(() => Object.fromEntries(fields.map((f) => [`field/${f.number}`, { ...this.choices(f), ...choice }])));
  reshape = (objects, change) => this.edit(() => Object.fromEntries(objects.map(({ field, row, key }) => {
    const { label, box, polygon } = field.objects.get(row);
    return [key, { label, box, polygon, ...change(field.objects.get(row)) }];
  })));

  // Resolves to whether it was stored. It is judged by what its user saw when they acted, however long it waits.
  send(action, body = () => ({})) {
    const turn = { seen: this.revision };
    if (!this.pending) tell("");
    this.#waiting.add(turn);
    this.dispatchEvent(new Event("busy"));
    return this.#queue = this.#queue.then(async () => {
      if (!this.#waiting.has(turn)) return false;
      try {
        await this.#store(action, turn, body());
        return true;
      } catch (error) {
        await this.#giveUp(error);
        return false;
      } finally {
        this.#waiting.delete(turn);
        this.dispatchEvent(new Event("busy"));
      }
    });
  }

  async #store(action, { seen }, body) {
    const state = await call(`${this.url}/${action}`, { result: this.result, seen, ...body });
    // Those behind it were made in the knowledge of this edit, but not of another tab's.
    if (action !== "signatures" && state.revision === seen + 1) for (const turn of this.#waiting) if (turn.seen === seen) turn.seen += 1;
    this.#take(state);
  }

  // The edits behind a refused one counted on it: an undo would now take back something else.
  async #giveUp(error) {
    const state = error.status === 409 && await call(`${this.url}?since=${this.revision}`).catch(() => null), behind = this.pending - 1;
    this.#waiting.clear();
    tell(error.message + (behind ? ` The ${behind === 1 ? "edit after it was" : `${behind} edits after it were`} not saved either.` : ""));
    // A checkbox shows its click before the server has agreed, so the page is drawn again in any case.
    if (state?.result === this.result && state.revision >= this.revision) this.#take(state);
    else this.dispatchEvent(new Event("change"));
  }

  #take({ changes, revision, can_undo, can_redo, signatures, status, text, not_assessed, counts, missing }) {
    Object.assign(this, { revision, can_undo, can_redo, signatures, status, text, not_assessed, counts, missing });
    for (const [key, value] of Object.entries(changes)) {
      if (value) this.corrections.set(key, value);
      else this.corrections.delete(key);
      const [kind, number, row] = key.split("/");
      if (kind !== "object") continue;
      const field = this.fields[number - 1];
      field.lastRow = Math.max(field.lastRow ?? -1, +row);
      if (value || row < field.labels.length) field.objects.set(+row, this.#object(field, +row));
      else field.objects.delete(+row);
    }
    this.dispatchEvent(new Event("change"));
  }

  // `label` is null once rejected. A `candidate` is under the model's threshold, and not counted.
  #object(field, row) {
    const key = `object/${field.number}/${row}`, correction = this.corrections.get(key);
    const own = { label: this.names[field.labels[row]], box: field.boxes[row], polygon: field.polygons?.[row] ?? null };
    const { label, box, polygon = null } = correction ?? own;
    return {
      key, field, row, label, box, polygon, modelLabel: own.label, edited: !!correction,
      candidate: !correction && row >= field.passing, score: field.scores[row] ?? 1, suspicion: field.suspicion?.[row] ?? 1,
    };
  }
}
