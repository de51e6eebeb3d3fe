// Elements are only ever built from these, so users' text stays text.

/** Keys with a dash and `role` are attributes, and the others are properties. */
export function element(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-") || name === "role") node.setAttribute(name, value);
    else node[name] = value;
  }
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const box = (className, ...children) => element("div", { className }, ...children);
export const hint = (...children) => element("p", { className: "hint" }, ...children);

export function button(text, onclick, className = "", more = {}) {
  return element("button", { type: "button", onclick, className, ...more }, text);
}

export function folded(title, ...children) {
  return element("details", {}, element("summary", {}, title), box("stack", ...children));
}

export function randomName() {
  return crypto.getRandomValues(new Uint32Array(1))[0].toString(16).padStart(8, "0");
}

export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function download(content, name) {
  const href = URL.createObjectURL(content);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
