// A cell counts once, however many of the model's boxes lie on it.
import { showNotice } from "../common/messages.js";
import { markSameCell } from "../common/shapes.js";

function countedCellUnder(review, object, newlyCounted) {
  const ofSameImage = newlyCounted.filter(({ field }) => review.slide || field === object.field);
  const counted = [...review.countedNear(object.field, object.box), ...ofSameImage];
  const cell = counted.find((other) => markSameCell(object, other));
  return cell?.countedIn?.field.objects.get(cell.countedIn.id) ?? cell;
}

/**
 * What giving `label` to `objects` comes to, as a map from each object that changes to its new label.
 * A candidate or a rejected object on a counted cell is rejected, and that cell gets the class. Only a flag stays:
 * it is taken off on the flagged cell's own picture.
 */
export function labelsCountingOnce(review, objects, label) {
  const labels = new Map();
  const newlyCounted = [];
  for (const object of objects) {
    const startsToCount = label && (object.candidate || !object.label);
    const cell = startsToCount && countedCellUnder(review, object, newlyCounted);
    labels.set(object, cell ? null : label);
    if (cell && review.losesFlag(cell, label) && !labels.has(cell)) {
      showNotice(`That cell is already counted, and stays ${cell.label}. Change its class on its own picture.`);
    } else if (cell) {
      labels.set(cell, label);
      showNotice(`That cell was already counted. It counts once, as ${label}.`);
    } else if (startsToCount) {
      newlyCounted.push(object);
    }
  }
  return labels;
}
