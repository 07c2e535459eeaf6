// A case as the reviewer has it. Nothing shows as changed until the server has stored it.
import { caseUrl, get } from "../common/api.js";
import { grown, height, intersects, width } from "../common/shapes.js";
import { EditQueue } from "./edit-queue.js";
import { Field } from "./field.js";
import { CaseMap } from "./map.js";
import { labelsCountingOnce } from "./same-cell.js";
import { Seen } from "./seen.js";

function correctionOf({ label, box, polygon }, change) {
  return { label, box, polygon, ...change };
}

/**
 * Fires "change" after each stored edit, "busy" as edits are queued and end, "step" after an undo or redo, and
 * "corrected" once objects that she picked have their class.
 */
export class Review extends EventTarget {
  /** The classes that she has looked for herself. */
  confirmed = new Set();
  queue = new EditQueue(this);

  constructor(id, loaded) {
    super();
    this.id = id;
    this.url = caseUrl(id);
    this.classNames = loaded.classes.map(({ name }) => name);
    this.colors = Object.fromEntries(loaded.classes.map(({ name, color }) => [name, color]));
    // Whether a whole field gets a class, in place of the objects in it.
    this.labelsFields = loaded.task === "classify";
    this.flagged = loaded.flagged.flat();
    this.negative = loaded.negative;
    this.leading = loaded.leading;
    // Whether a single finding may mean cancer.
    this.screens = this.flagged.length > 0 || Boolean(this.negative);
    this.hasEmbeddings = loaded.has_embeddings;
    this.slide = loaded.slide;
    if (this.slide) {
      // All its fields are of about one size.
      const { box } = loaded.fields[0];
      this.slide.side = Math.max(width(box), height(box));
    }
    this.fields = loaded.fields.map((field, index) => new Field(field, index + 1, this.classNames));
    this.fieldsById = new Map(this.fields.map((field) => [field.id, field]));
    this.map = loaded.map && new CaseMap(this, loaded.map);
    // Whether it has a map, and no objects.
    this.onlyMaps = this.classNames.length === 0;
    this.seen = new Seen(this, loaded.seen);
    this.update(loaded);
  }

  get pending() {
    return this.queue.length;
  }

  pictureUrl(field, kind) {
    return `${this.url}/fields/${field.id}/${kind}`;
  }

  cutOutUrl(box, size) {
    return `${this.url}/slide/cut-outs/${box.join("/")}?size=${size}`;
  }

  /** The fields whose objects may reach into `box`, a part of the image that `field` is in. */
  fieldsNear(field, box) {
    if (!this.slide) {
      return [field];
    }
    const reach = grown(box, 2 * this.slide.side);
    return this.fields.filter((other) => intersects(other.box, reach));
  }

  /** Takes in the server's answer to `action`. */
  update(state, action) {
    this.state = state;
    this.map?.update(state.edited_maps);
    const changes = Object.entries(state.changes).map(([key, value]) => this.#apply(key, value));
    for (const [id, twins] of Object.entries(state.twins)) {
      this.#setTwins(this.fieldsById.get(Number(id)), twins, state.counted[id]);
    }
    this.dispatchEvent(new Event("change"));
    if (action === "undo" || action === "redo") {
      this.dispatchEvent(new CustomEvent("step", { detail: { action, changes } }));
    }
  }

  /** After a refusal, shows the other tab's edits that caused it, if any did. */
  async catchUpAfter(error) {
    const { result, revision } = this.state;
    const state = error.status === 409 && (await get(`${this.url}?since=${revision}`).catch(() => null));
    if (state?.result === result && state.revision >= revision) {
      this.update(state);
    } else {
      // A checkbox shows its click before the server has agreed.
      this.dispatchEvent(new Event("change"));
    }
  }

  undo() {
    return this.queue.add("undo", () => ({}));
  }

  redo() {
    return this.queue.add("redo", () => ({}));
  }

  setDetails(info) {
    return this.#edit(() => [["details", info]]);
  }

  /** `makeChanges` is called at the edit's turn. */
  editMap(makeChanges) {
    return this.#edit(makeChanges);
  }

  confirm(name, confirmed) {
    return this.#edit(() => [[`class/${name}`, confirmed ? { confirmed } : null]]);
  }

  choose(fields, choices) {
    return this.#edit(() => fields.map((field) => [field.key, { ...field.choices, ...choices }]));
  }

  /** `change` takes the object as it stands at the edit's turn, and returns its new shape. */
  reshape({ field, id, key }, change) {
    return this.#edit(() => {
      const object = field.objects.get(id);
      return [[key, correctionOf(object, change(object))]];
    });
  }

  /** Nothing is added where `isRepeat` holds for an object that is already marked. */
  add(field, object, isRepeat) {
    return this.#edit(() => {
      const repeated = this.countedNear(field, object.box).some(isRepeat);
      return repeated ? [] : [[field.freeKey, object]];
    });
  }

  /** A null label rejects them. */
  label(objects, label) {
    return this.#edit(() => {
      const current = objects.map(({ field, id }) => field.objects.get(id));
      const labels = labelsCountingOnce(this, current, label);
      return [...labels].map(([object, given]) => [object.key, correctionOf(object, { label: given })]);
    });
  }

  /** As `label`, for objects that she picked herself. */
  async correct(objects, label) {
    if (await this.label(objects, label)) {
      this.dispatchEvent(new CustomEvent("corrected", { detail: { objects, label } }));
    }
  }

  losesFlag(object, label) {
    return !object.candidate && this.flagged.includes(object.label) && !this.flagged.includes(label);
  }

  /** The objects that count in and around `field`, and may reach into `box`. */
  countedNear(field, box) {
    return this.fieldsNear(field, box).flatMap((near) => near.marked.filter((object) => !object.candidate));
  }

  #setTwins(field, twins, counted) {
    const entries = Object.entries(twins).map(([id, twin]) => [
      Number(id),
      { field: this.fieldsById.get(twin.field), id: twin.finding, label: twin.label },
    ]);
    field.setTwins(new Map(entries), counted);
  }

  #edit(makeChanges) {
    return this.queue.add("edit", () => ({ changes: Object.fromEntries(makeChanges()) }));
  }

  /** Returns what it concerns: the patient's `details`, a class's `name`, or a `field` and perhaps an object's `id`. */
  #apply(key, value) {
    const [kind, ...place] = key.split("/");
    if (kind === "details") {
      return { details: true };
    }
    if (kind === "class") {
      const name = place.join("/");
      if (value) {
        this.confirmed.add(name);
      } else {
        this.confirmed.delete(name);
      }
      return { name };
    }
    const [fieldId, id] = place.map(Number);
    const field = this.fieldsById.get(fieldId);
    if (kind === "region") {
      this.map.noteEdit(field, id);
      return { field, map: true };
    }
    if (kind === "field") {
      field.choices = value ?? {};
    } else {
      field.correct(id, value);
    }
    return { field, id };
  }
}
