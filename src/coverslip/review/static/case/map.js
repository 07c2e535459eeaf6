// A case's map of regions, and the edits that change it. The server works out the outlines that follow from them.
import { isOnEdge, partContains, segmentsOf } from "../common/rings.js";
import { center, contains, intersects } from "../common/shapes.js";

const ACROSS = 0.05; // pixels: a step over the edge of a field

// Points just beyond the sides of `box`, where the part would go on.
function beyond(part, box) {
  const touching = segmentsOf(part[0]).filter((segment) => isOnEdge(segment, box));
  const middles = touching.map(([from, to]) => center([...from, ...to]));
  const outward = (value, axis) => value + ACROSS * ((value === box[axis + 2]) - (value === box[axis]));
  return middles.map((middle) => middle.map(outward));
}

export class CaseMap {
  #review;
  #stored; // by field id: its `box`, and the model's `outlines` for each class
  #edited = {}; // the outlines of the fields that she has changed
  #highestIds = new Map();

  constructor(review, { classes, fields }) {
    this.#review = review;
    this.#stored = fields;
    this.classNames = classes.map(({ name }) => name);
    this.colors = Object.fromEntries(classes.map(({ name, color }) => [name, color]));
  }

  update(edited) {
    this.#edited = edited;
  }

  /** Edits hold in the order of their ids, so each new one must have the highest. */
  noteEdit(field, id) {
    this.#highestIds.set(field, Math.max(this.#highestIds.get(field) ?? 0, id));
  }

  /** Undefined for a field without a map. */
  outlinesOf(field) {
    return this.#edited[field.id] ?? this.#stored[field.id]?.outlines;
  }

  boxOf(field) {
    return this.#stored[field.id].box;
  }

  /** The mapped fields that reach into `box`, a part of the image that `field` is in. */
  fieldsUnder(field, box) {
    return this.#mappedBeside(field).filter((other) => intersects(this.boxOf(other), box));
  }

  hasRegionAt(field, point) {
    return Boolean(this.#partAt(field, point));
  }

  /** The changes that give all within a shape to the class `label`, or with null to none. */
  stroke(field, { box, polygon }, label) {
    return this.fieldsUnder(field, box).map((under) => [this.#freeKey(under), { label, polygon }]);
  }

  /** The changes that remove the region at `point`, in all the fields of a slide that it runs through. */
  removal(field, point) {
    const removed = new Set();
    const changes = [];
    const waiting = [[point]];
    for (const [place, label] of waiting) {
      const found = this.#partAt(field, place);
      if (found && !removed.has(found.part) && found.label === (label ?? found.label)) {
        removed.add(found.part);
        changes.push([this.#freeKey(found.field), { label: null, point: place }]);
        waiting.push(...beyond(found.part, this.boxOf(found.field)).map((next) => [next, found.label]));
      }
    }
    return changes;
  }

  #mappedBeside(field) {
    const { slide, fields } = this.#review;
    return (slide ? fields : [field]).filter((other) => this.outlinesOf(other));
  }

  #partAt(beside, point) {
    const field = this.#mappedBeside(beside).find((other) => contains(this.boxOf(other), point));
    const classes = Object.entries(field ? this.outlinesOf(field) : {});
    const parts = classes.flatMap(([label, own]) => own.map((part) => ({ field, label, part })));
    return parts.find(({ part }) => partContains(part, point));
  }

  #freeKey(field) {
    const id = (this.#highestIds.get(field) ?? 0) + 1;
    this.noteEdit(field, id);
    return `region/${field.id}/${id}`;
  }
}
