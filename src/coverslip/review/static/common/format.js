export function number(value) {
  return value.toLocaleString("en");
}

export function plural(count, noun) {
  return `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function percent(share) {
  return share == null ? "–" : `${Math.round(100 * share)}%`;
}

/** The first few names, and how many more there are. */
export function shortList(names, shown = 5) {
  const list = names.slice(0, shown).join(", ");
  return names.length > shown ? `${list} and ${number(names.length - shown)} more` : list;
}
