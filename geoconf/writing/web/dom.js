/** Making and finding elements. */

/** An element whose strings become text nodes, so users' text is never markup. */
export function element(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  Object.assign(node, properties);
  node.append(...children);
  return node;
}

export function button(className, onclick, ...children) {
  return element("button", { type: "button", className, onclick }, ...children);
}

export function byId(id) {
  return document.getElementById(id);
}
