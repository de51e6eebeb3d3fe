// The explorer's charts, of the same parts as those in charts.html.

/** `along` turns a value into percent of the track. */
function rangeRow(label, text, along, { value, low, high, colour }) {
  const part = (kind, style) => element("i", { class: kind, style });
  const span = low == null ? null : part("span", `left:${along(low)}%;width:${along(high) - along(low)}%`);
  const track = element("span", { class: "track", style: `color:${colour}` }, span, part("dot", `left:${along(value)}%`));
  return element("div", { class: "range" }, element("span", { class: "label" }, label), track, element("span", { class: "figure" }, text));
}

function axisRow(ticks, along, title) {
  const labels = ticks.map((tick) => element("span", { style: `left:${along(tick)}%` }, tick.toFixed(1)));
  const parts = [element("p", { class: "ticks" }, ...labels), element("p", { class: "axis-title" }, title)];
  return element("div", { class: "range axis" }, element("div", {}, ...parts));
}

/** `keys` are [label, colour, ink, meaning], and each city has a whole percentage for each. */
function shareRows(cities, keys) {
  const rows = cities.map(({ label, patterns }) => {
    const present = keys.map((key, at) => [...key, patterns[at]]).filter((key) => key[4] > 0);
    const parts = present.map(([name, colour, ink, , share]) => {
      const look = { style: `flex-grow:${share};background:${colour};color:${ink}`, title: `${name}: ${share}%` };
      return element("span", look, share >= 10 ? `${share}%` : "");
    });
    const stack = element("span", { class: "stack", role: "img", "aria-label": parts.map(({ title }) => title).join(", ") }, ...parts);
    return element("div", { class: "share" }, element("span", { class: "label" }, label), stack);
  });
  const entries = keys.map(([name, colour, , meaning]) =>
    element("li", {}, element("i", { style: `background:${colour}` }), element("span", {}, capitalised(name), element("small", {}, `: ${meaning}`))),
  );
  return [...rows, element("ul", { class: "keys" }, ...entries)];
}
