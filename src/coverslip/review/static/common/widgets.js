// The small parts that all pages are made of.
import { element, fill } from "./dom.js";

/**
 * A double click presses a control once. Its first click may have moved on to the next picture, opened a dialog or
 * ticked a box, and the second would act on that unseen. A control that is clicked in runs has `data-repeats`.
 */
export function ignoreSecondClicks() {
  const ignore = (event) => {
    const control = event.target.closest("button, label, [type=checkbox], [type=radio]");
    if (event.detail > 1 && control && !control.hasAttribute("data-repeats")) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  addEventListener("click", ignore, { capture: true });
}

/** `shortcut` is the key that is shown on it, and `pressed` makes it a toggle. */
export function button(content, onclick, { shortcut, pressed, repeats, ...attributes } = {}) {
  const state = { "aria-pressed": pressed == null ? null : String(pressed), "data-repeats": repeats };
  const key = shortcut && element("kbd", { "aria-hidden": "true" }, shortcut);
  return element("button", { type: "button", onclick, ...state, ...attributes }, element("span", {}, content), key);
}

export function submitButton(text) {
  return element("button", { class: "primary" }, text);
}

export function textInput(name, attributes = {}) {
  return element("input", { name, maxlength: 200, autocomplete: "off", ...attributes });
}

/** `choices` are pairs of a value and its text. */
export function options(choices, selected) {
  return choices.map(([value, text]) => element("option", { value, selected: value === selected }, text));
}

export function labelled(text, control) {
  return element("label", { class: "input" }, element("span", {}, text), control);
}

export function checkbox(text, attributes) {
  return element(
    "label",
    { class: "choice" },
    element("input", { type: "checkbox", ...attributes }),
    element("span", {}, text),
  );
}

export function swatch(color) {
  return element("i", { class: "swatch", style: { "--color": color } });
}

export function caution(...content) {
  return element("p", { class: "caution" }, content);
}

export function hint(...content) {
  return element("p", { class: "soft" }, content);
}

export function statusBadge(status) {
  return element("span", { class: "status", "data-status": status }, status);
}

export function progressBar({ stage, fraction, remark }) {
  return element("span", { class: "progress" }, element("progress", { value: fraction }), `${stage} ${remark}`);
}

export function table(rows, headings) {
  const row = (cells, tag) =>
    element(
      "tr",
      {},
      cells.map((cell) => element(tag, {}, cell)),
    );
  const head = headings && element("thead", {}, row(headings, "th"));
  return element(
    "table",
    {},
    head,
    element(
      "tbody",
      {},
      rows.map((cells) => row(cells, "td")),
    ),
  );
}

/**
 * A form that is sent once at a time. If `submit` throws, the cause shows above `actions`, and all that was typed stays.
 */
export function form(content, actions, submit) {
  const problem = element("p", { class: "error", role: "alert" });
  const controls = element("div", { class: "form-body" }, content);
  const footer = element("footer", {}, problem, element("div", { class: "actions" }, actions));
  const onsubmit = async (event) => {
    event.preventDefault();
    fill(problem);
    const focused = document.activeElement;
    node.inert = true;
    try {
      await submit();
    } catch (error) {
      fill(problem, error.message);
    } finally {
      node.inert = false;
      focused.focus({ preventScroll: true });
    }
  };
  const node = element("form", { onsubmit }, controls, footer);
  return node;
}
