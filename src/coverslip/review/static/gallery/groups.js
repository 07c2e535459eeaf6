// What the gallery shows, and in which order. An item is an object, or a whole field where fields get a class.

export const REJECTED = Symbol("Rejected");
export const NOT_COUNTED = Symbol("In fields that are not counted");

export const ORDERS = {
  suspicious: { text: "Most suspicious first", compare: (a, b) => b.suspicion - a.suspicion || b.score - a.score },
  uncertain: { text: "Least certain first", compare: (a, b) => a.edited - b.edited || a.score - b.score },
  sure: { text: "Surest first", compare: (a, b) => b.score - a.score },
  unseen: {
    text: "Not yet seen first",
    compare: (a, b, seen) => seen.has(a.key) - seen.has(b.key) || b.suspicion - a.suspicion,
  },
};

function wholeField(review, field) {
  return {
    key: field.key,
    field,
    label: field.label,
    edited: "label" in field.choices,
    candidate: false,
    box: field.box,
    score: Math.max(0, ...Object.values(field.probabilities)),
    suspicion: 1 - (field.probabilities[review.negative] ?? 0),
  };
}

/** Null for an item that only its field shows. */
function groupOf(review, item) {
  const { field, label, edited } = item;
  if (item.countedIn) {
    return null;
  }
  if (field.included || (edited && !label)) {
    return label ?? REJECTED;
  }
  if (edited || (review.labelsFields && !field.isRepeat)) {
    return NOT_COUNTED;
  }
  const flagged = !item.candidate && review.flagged.includes(label);
  return flagged && !field.showsNothing && !field.isRepeat ? NOT_COUNTED : null;
}

/** The items by class. Those classes lead that decide the result. */
export function groupItems(review) {
  const urgent = review.screens ? [NOT_COUNTED, "uncertain"] : [];
  const names = [...review.leading, ...urgent, ...review.classNames, REJECTED, NOT_COUNTED];
  const groups = new Map(names.map((name) => [name, []]));
  for (const field of review.fields.filter(({ isUnreadable }) => !isUnreadable)) {
    const items = review.labelsFields ? [wholeField(review, field)] : field.objects.values();
    for (const item of items) {
      groups.get(groupOf(review, item))?.push(item);
    }
  }
  return new Map([...groups].filter(([, items]) => items.length > 0));
}

/** The first `count` in this order, candidates last. Sorting all of a slide's cells would take a second at each edit. */
export function firstItems(items, count, order, seen) {
  const compare = (a, b) => a.candidate - b.candidate || order.compare(a, b, seen);
  let kept = [];
  let last = null;
  for (const item of items) {
    if (last && compare(item, last) >= 0) {
      continue;
    }
    kept.push(item);
    if (kept.length >= 2 * count) {
      kept = kept.sort(compare).slice(0, count);
      last = kept.at(-1);
    }
  }
  return kept.sort(compare).slice(0, count);
}
