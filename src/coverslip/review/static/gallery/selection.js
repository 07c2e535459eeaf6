// The gallery's cursor and selection. An entry is a drawn item: its `item`, its `tile`, and its class's `group`.

const SAME_ROW = 5; // pixels

export class Selection {
  keys = new Set();
  entries = [];
  #cursor;
  // A plain click selects only where it puts the cursor, so that selection ends when the cursor moves.
  #followsCursor = false;

  get current() {
    return this.entries[this.#index];
  }

  get #index() {
    return this.entries.findIndex(({ item }) => item.key === this.#cursor);
  }

  /** Whether a key would act on this item: it is selected, or nothing is and it has the cursor. */
  covers({ key }) {
    return this.keys.size > 0 ? this.keys.has(key) : key === this.#cursor;
  }

  /** After the gallery was drawn again. A cursor whose item is gone stays at its place. */
  update(entries, items) {
    const index = this.#index;
    this.entries = entries;
    if (this.keys.size > 0) {
      this.keys = new Set(items.map(({ key }) => key).filter((key) => this.keys.has(key)));
    }
    if (!this.current) {
      this.#cursor = (entries[Math.max(index, 0)] ?? entries.at(-1))?.item.key;
    }
  }

  moveTo(key) {
    if (this.entries.some(({ item }) => item.key === key)) {
      this.clear();
      this.#cursor = key;
    }
  }

  clear() {
    this.keys.clear();
    this.#followsCursor = false;
  }

  add(items) {
    for (const { key } of items) {
      this.keys.add(key);
    }
    this.#followsCursor = false;
  }

  toggle({ item }) {
    const wasSelected = this.keys.delete(item.key) && !this.#followsCursor;
    this.add(wasSelected ? [] : [item]);
  }

  click(key, { shiftKey, ctrlKey, metaKey }) {
    const from = this.#index;
    this.#cursor = key;
    if (shiftKey) {
      this.#extendFrom(from);
    } else if (ctrlKey || metaKey) {
      this.#followsCursor = false;
      this.toggle(this.current);
    } else {
      this.keys = new Set([key]);
      this.#followsCursor = true;
    }
  }

  step([across, down], extending) {
    const from = this.#index;
    const next = this.entries[down ? this.#inNextRow(from, down) : from + across];
    if (!next) {
      return;
    }
    this.#cursor = next.item.key;
    if (extending) {
      this.#extendFrom(from);
    } else if (this.#followsCursor) {
      this.clear();
    }
  }

  /** Clears the selection, and puts the cursor on the next item that it did not cover. */
  advance() {
    const isOther = ({ item }) => !this.covers(item);
    const index = this.#index;
    const next = this.entries.slice(index).find(isOther) ?? this.entries.slice(0, index).findLast(isOther);
    this.#cursor = (next ?? this.current).item.key;
    this.clear();
  }

  #extendFrom(from) {
    const to = this.#index;
    this.add(this.entries.slice(Math.min(from, to), Math.max(from, to) + 1).map(({ item }) => item));
  }

  // In the row above or below, as near to this column as that row reaches.
  #inNextRow(from, direction) {
    const place = (index) => this.entries[index]?.tile.getBoundingClientRect();
    const inRowOf = (index, other) => place(index) && Math.abs(place(index).top - place(other).top) < SAME_ROW;
    let to = from + direction;
    while (inRowOf(to, from)) {
      to += direction;
    }
    while (place(to) && inRowOf(to + direction, to) && direction * (place(from).left - place(to).left) > SAME_ROW) {
      to += direction;
    }
    return to;
  }
}
