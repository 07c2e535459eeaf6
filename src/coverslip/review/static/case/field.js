// One field, as the reviewer has it: what the model found there, with her corrections.

export class Field {
  /** What she chose for the field as a whole: `included`, `reviewed` and `label`, each if she did. */
  choices = {};
  #stored;
  #classNames;
  #corrections = new Map();
  #objects = null;
  #highestId;
  #twins = new Map();
  #countedLabels = null;

  constructor(stored, number, classNames) {
    this.#stored = stored;
    this.#classNames = classNames;
    this.#highestId = stored.ids.reduce((highest, id) => Math.max(highest, id), -1);
    this.number = number;
    this.id = stored.id;
    this.key = `field/${stored.id}`;
    this.name = stored.name;
    this.box = stored.box;
    // Of the whole image, which on a slide is much more than the field.
    this.bounds = [0, 0, stored.width, stored.height];
    this.mpp = stored.mpp;
    this.notes = stored.notes;
    this.probabilities = stored.probabilities ?? {};
    this.showsNothing = stored.shows_nothing;
    this.isUnreadable = stored.status === "unreadable";
    this.isRepeat = stored.status === "duplicate";
  }

  get label() {
    return this.choices.label ?? this.#stored.label;
  }

  get included() {
    const byDefault = this.#stored.status === "ok" || "label" in this.choices;
    return !this.isUnreadable && (this.choices.included ?? byDefault);
  }

  /** It is not counted, and nobody has yet agreed to that. */
  get unsettled() {
    return !this.included && !("included" in this.choices);
  }

  /**
   * By id. An object's `label` is null once it is rejected. A `candidate` is under the model's threshold.
   * One that an overlapping photograph stands for has `countedIn`: that `field`, and its `id` there.
   */
  get objects() {
    if (!this.#objects) {
      this.#objects = new Map(this.#stored.ids.map((id, index) => [id, this.#modelObject(id, index)]));
      for (const [id, correction] of this.#corrections) {
        this.#objects.set(id, this.#corrected(id, correction));
      }
      for (const [id, { label, ...countedIn }] of this.#twins) {
        this.#objects.set(id, { ...this.#objects.get(id), label, countedIn, candidate: false });
      }
    }
    return this.#objects;
  }

  /** Those that are not rejected. */
  get marked() {
    return [...this.objects.values()].filter((object) => object.label);
  }

  /** For a new object. */
  get freeKey() {
    return this.#objectKey(this.#highestId + 1);
  }

  /** A null `correction` takes it back. */
  correct(id, correction) {
    if (correction) {
      this.#corrections.set(id, correction);
    } else {
      this.#corrections.delete(id);
    }
    this.#highestId = Math.max(this.#highestId, id);
    this.#objects = null;
  }

  /**
   * `twins` has, by the id of an object here, the `field`, `id` and `label` of the one that stands for it.
   * `countedLabels` has the label of each that is counted here, which edits in overlapping photographs change.
   */
  setTwins(twins, countedLabels) {
    this.#countedLabels = countedLabels;
    this.#twins = twins;
    this.#objects = null;
  }

  #objectKey(id) {
    return `object/${this.id}/${id}`;
  }

  #modelObject(id, index) {
    const { labels, boxes, polygons, scores, suspicion, counted } = this.#stored;
    return {
      key: this.#objectKey(id),
      field: this,
      id,
      label: this.#countedLabels?.[id] ?? this.#classNames[labels[index]],
      box: boxes[index],
      polygon: polygons?.[index] ?? null,
      edited: false,
      candidate: this.#countedLabels ? !(id in this.#countedLabels) : !counted[index],
      score: scores[index],
      suspicion: suspicion?.[index] ?? 1,
    };
  }

  #corrected(id, { label, box, polygon = null }) {
    const added = { key: this.#objectKey(id), field: this, id, score: 1, suspicion: 1 };
    return { ...added, ...this.#objects.get(id), label, box, polygon, edited: true, candidate: false };
  }
}
