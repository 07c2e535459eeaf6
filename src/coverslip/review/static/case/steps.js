// Says what an undo or a redo has done.
import { plural } from "../common/format.js";

function objectNow(field, id) {
  const object = field.objects.get(id);
  if (!object) {
    return `the object that you added in field ${field.number} is gone`;
  }
  const now = object.candidate ? "a candidate" : (object.label ?? "rejected");
  return `an object in field ${field.number} is ${now}${object.edited ? "" : ", as the model had it"}`;
}

function fieldNow(field) {
  const states = [
    field.label,
    field.included ? "counted" : "not counted",
    field.choices.reviewed ? "fully reviewed" : "not fully reviewed",
  ];
  return `field ${field.number} is ${states.filter(Boolean).join(", ")}`;
}

function outcome(review, changes) {
  const [{ details, name, field, id, map }] = changes;
  if (map) {
    return "a change to the map";
  }
  if (changes.length > 1) {
    return `a change to ${plural(changes.length, id == null ? "field" : "object")}`;
  }
  if (details) {
    return "a change to the patient's details";
  }
  if (name) {
    return `${name} is ${review.confirmed.has(name) ? "confirmed" : "no longer confirmed"}`;
  }
  return id == null ? fieldNow(field) : objectNow(field, id);
}

export function describeStep(review, { action, changes }) {
  if (changes.length === 0) {
    return `There is nothing to ${action}.`;
  }
  return `${action === "undo" ? "Undone" : "Redone"}: ${outcome(review, changes)}.`;
}
