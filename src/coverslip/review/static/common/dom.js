// Builds elements. Text goes in as text nodes, so nothing that a user typed can act as markup.
const SVG_TAGS = new Set(["svg", "g", "polygon", "polyline", "circle", "text", "path"]);

/**
 * An attribute named `on…` is a listener, and `style` is an object of CSS properties.
 * Attributes and children that are false or null are left out.
 *
 *     element("button", { onclick: save, disabled: false }, "Save")
 */
export function element(tag, attributes = {}, ...children) {
  const node = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) {
      node.addEventListener(name.slice(2), value);
    } else if (name === "style") {
      for (const [property, text] of Object.entries(value)) {
        node.style.setProperty(property, text);
      }
    } else if (value !== false && value != null) {
      node.setAttribute(name, value === true ? "" : value);
    }
  }
  return fill(node, ...children);
}

/** Replaces a node's children. Arrays are flattened. */
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}
