// The keyboard, whatever its layout.

// The keys that give a class, in the order of the classes. Letters that are commands are left out.
export const CLASS_KEYS = [..."1234567890qwtidhjk"];
export const DELETE_KEYS = ["x", "Delete", "Backspace"];
export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// Any other key acts once when it is held down, so that a resting finger cannot relabel a run of cells.
const REPEATABLE = [...Object.keys(ARROWS), ..."+=-.,[]cC", "PageUp", "PageDown"];
const WITH_CONTROL = { z: "z", Z: "Z", y: "Z", a: "SelectAll" };

/** The name of what was pressed. A letter is a capital only with Shift. Null for a shortcut of the browser's. */
function keyName(event) {
  const { key } = event;
  if (event.altKey || event.getModifierState("AltGraph")) {
    // Many layouts type brackets with AltGr or Option.
    return ["[", "]"].includes(key) && !event.metaKey ? key : null;
  }
  let name = key;
  if (/^[a-z]$/i.test(key)) {
    name = event.shiftKey ? key.toUpperCase() : key.toLowerCase();
  }
  if (event.ctrlKey || event.metaKey) {
    return WITH_CONTROL[name] ?? null;
  }
  return name;
}

function belongsToControl(event) {
  if (document.querySelector("dialog[open]") || event.target.matches("select, [type=number]")) {
    return true;
  }
  if (event.target.matches("[type=range]") && event.key in ARROWS) {
    return true;
  }
  return event.target.matches("button, a, input, summary") && [" ", "Enter"].includes(event.key);
}

/** Calls `press(key, event)`, which returns whether it used the key. */
export function listenToKeys(press, signal) {
  const onkeydown = (event) => {
    const key = belongsToControl(event) ? null : keyName(event);
    if (!key) {
      return;
    }
    const resting = event.repeat && !REPEATABLE.includes(key);
    // On many layouts a digit needs Shift, so a key that has no use of its own goes by its place.
    const digit = /^Digit(\d)$/.exec(event.code)?.[1];
    const used = !resting && (press(key, event) || (digit && !event.repeat && press(digit, event)));
    if (used || key === " ") {
      event.preventDefault();
    }
  };
  addEventListener("keydown", onkeydown, { signal });
}
