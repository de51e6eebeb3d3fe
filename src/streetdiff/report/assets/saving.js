// Save a figure as SVG and a table as CSV, and copy the method.

function svgElement(tag, attributes, text) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null) made.setAttribute(name, typeof value === "number" ? +value.toFixed(2) : value);
  }
  if (text != null) made.textContent = text.replace(/[\0-\x08\x0b\x0c\x0e-\x1f]/g, ""); // XML has none of these
  return made;
}

/** A pen like `CanvasPen`, so that a saved map has real lines and text. */
class SvgPen {
  density = 1;

  constructor(root) {
    this.root = root;
  }

  shape(trace, { stroke, fill = "none", width = 1, opacity = 1, dashes = [] }) {
    const steps = [];
    const at = (x, y) => `${+x.toFixed(1)} ${+y.toFixed(1)}`;
    trace({
      moveTo: (x, y) => steps.push(`M${at(x, y)}`),
      lineTo: (x, y) => steps.push(`L${at(x, y)}`),
      rect: (x, y, across, down) => steps.push(`M${at(x, y)}h${across}v${down}h${-across}z`),
      arc: (x, y, r) => steps.push(`M${at(x - r, y)}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`),
    });
    const look = { fill, stroke, opacity, "stroke-width": width, "stroke-dasharray": dashes.join(" ") || null };
    const ends = { "fill-rule": "evenodd", "stroke-linecap": "round", "stroke-linejoin": "round" };
    if (steps.length) this.root.append(svgElement("path", { d: steps.join(""), ...look, ...ends }));
  }

  text(text, x, y, { colour, halo, size = 12, weight = 400, angle = 0, anchor = "middle" }) {
    const place = { transform: `translate(${x.toFixed(1)} ${y.toFixed(1)}) rotate(${(angle * 180) / Math.PI})`, y: 0.35 * size };
    const look = { fill: colour, "font-size": size, "font-weight": weight, "text-anchor": anchor };
    const edge = halo && { stroke: halo, "stroke-width": 3.5, "stroke-linejoin": "round", "paint-order": "stroke" };
    this.root.append(svgElement("text", { ...place, ...look, ...edge }, text));
  }
}

/** The lines into which the browser has broken a text, each with its box. */
function linesOf(node, isUpright) {
  const [range, lines, side] = [document.createRange(), [], isUpright ? "top" : "left"];
  for (const word of node.data.matchAll(/[^\s-]+-?\s*|-\s*/g)) {
    range.setStart(node, word.index);
    range.setEnd(node, word.index + word[0].length);
    const [box] = range.getClientRects();
    if (!box) continue;
    if (lines.length && Math.abs(lines.at(-1).box[side] - box[side]) < 3) lines.at(-1).text += word[0];
    else lines.push({ box, text: word[0] });
  }
  return lines;
}

/** Copies a figure as the browser has laid it out: its coloured boxes, its text and its maps. */
function figureAsSvg(figure) {
  figure.classList.add("paper", "saving");
  const credits = element("p", { class: "caption" }, document.getElementById("credits").textContent);
  if (figure.matches(".maps")) figure.append(credits); // the licences ask that they go with a map
  const outer = figure.getBoundingClientRect();
  const [width, height] = [Math.max(figure.scrollWidth, outer.width) + 32, outer.height + 32];
  const root = svgElement("svg", { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": FONT });
  const pen = new SvgPen(root);
  const placeOf = ({ left, top, width, height }) => ({ x: left - outer.left + 16, y: top - outer.top + 16, width, height });
  root.append(svgElement("rect", { width, height, fill: "#fff" }));

  function copyText(node, style) {
    const isUpright = style.writingMode.startsWith("horizontal");
    const look = { colour: style.color, size: parseFloat(style.fontSize), weight: style.fontWeight, anchor: "start" };
    for (const { box, text } of linesOf(node, isUpright)) {
      const { x, y, width, height } = placeOf(box);
      if (isUpright) pen.text(text.trim(), x, y + height / 2, look);
      else pen.text(text.trim(), x + width / 2, y + height, { ...look, angle: -Math.PI / 2 });
    }
  }

  function copy(node) {
    const style = getComputedStyle(node);
    if (style.display === "none") return;
    const place = placeOf(node.getBoundingClientRect());
    const panel = node.matches(".frame") && panels.get(node.parentNode.id);
    if (panel?.map) {
      const inner = root.appendChild(svgElement("svg", place));
      return paint(new SvgPen(inner), panel.scene, { ...panel.view, width: place.width, height: place.height }, themeOf(paper));
    }
    if (node.matches("svg")) {
      const inner = root.appendChild(node.cloneNode(true));
      return Object.entries({ ...place, overflow: "visible" }).forEach((pair) => inner.setAttribute(...pair));
    }
    if (style.backgroundColor !== "rgba(0, 0, 0, 0)") {
      const rx = Math.min(parseFloat(style.borderRadius), place.height / 2);
      root.append(svgElement("rect", { ...place, rx, fill: style.backgroundColor, opacity: style.opacity }));
    }
    const [x, y, right, bottom] = [place.x, place.y, place.x + place.width, place.y + place.height];
    const sides = { Top: [x, y, right, y], Right: [right, y, right, bottom], Bottom: [x, bottom, right, bottom], Left: [x, y, x, bottom] };
    for (const [side, [x1, y1, x2, y2]] of Object.entries(sides)) {
      const look = { stroke: style[`border${side}Color`], "stroke-width": parseFloat(style[`border${side}Width`]) };
      const dashes = style[`border${side}Style`] === "dashed" ? "4 3" : null;
      if (look["stroke-width"]) root.append(svgElement("line", { x1, y1, x2, y2, ...look, "stroke-dasharray": dashes }));
    }
    for (const child of node.childNodes) {
      if (child.nodeType === Node.TEXT_NODE) copyText(child, style);
      else if (child.nodeType === Node.ELEMENT_NODE) copy(child);
    }
  }

  copy(figure);
  credits.remove();
  figure.classList.remove("paper", "saving");
  return new XMLSerializer().serializeToString(root);
}

function download(content, name, type) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function save(button) {
  const figure = button.closest("figure");
  const title = figure.dataset.name ?? figure.querySelector("h3").textContent;
  const name = (title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["figure"]).join("-").slice(0, 60);
  if (button.dataset.save === "CSV") {
    // Excel reads UTF-8 only after a byte-order mark.
    download(`\ufeff${await readText(button.dataset.parcel)}`, `${name}.csv`, "text/csv");
  } else if (button.dataset.save === "picture") {
    const text = atob(figure.querySelector("img").src.split(",")[1]);
    download(Uint8Array.from(text, (letter) => letter.charCodeAt(0)), `${name}.svg`, "image/svg+xml");
  } else download(figureAsSvg(figure), `${name}.svg`, "image/svg+xml");
}

async function copyMethods(button) {
  const methods = document.getElementById("methods");
  const status = button.nextElementSibling;
  try {
    await navigator.clipboard.writeText(all("p", methods).map((one) => one.textContent).join("\n\n"));
    status.textContent = "Copied.";
  } catch {
    getSelection().selectAllChildren(methods);
    status.textContent = "The browser did not allow that. The text is selected, for you to copy.";
  }
}

function startSaving() {
  for (const button of all("button.save")) button.addEventListener("click", () => save(button));
  const fold = document.getElementById("method-fold");
  let wasOpen;
  addEventListener("beforeprint", () => ([wasOpen, fold.open] = [fold.open, true])); // paper has no folds
  addEventListener("afterprint", () => (fold.open = wasOpen));
  document.getElementById("copy-methods").addEventListener("click", ({ target }) => copyMethods(target));
}
