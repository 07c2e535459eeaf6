// Builds elements. Text goes in as text nodes, so nothing that a user typed can act as markup.
const SVG = new Set(["svg", "g", "image", "polygon", "circle", "text", "path"]);

export function h(tag, attributes = {}, ...children) {
  const element = SVG.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") for (const [key, text] of Object.entries(value)) element.style.setProperty(key, text);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const swatch = (color) => h("i", { class: "swatch", style: { "--c": color } });
export const table = (rows) => h("table", {}, rows.map((cells) => h("tr", {}, cells.map((cell) => h("td", {}, cell)))));
export const labelled = (text, control) => h("label", { class: "input" }, h("span", {}, text), control);
export const bar = ({ stage, fraction, remark }) => h("span", {}, h("progress", { value: fraction }), ` ${stage} ${remark}`);

export function tell(text) {
  Object.assign(document.querySelector("#message"), { textContent: text, hidden: !text });
}
