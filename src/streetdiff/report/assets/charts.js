// The small charts of a pair: its rate on a scale, and a property's distribution in both cities.
const SIDE_COLOURS = ["#0072b2", "#d55e00"];
const BINS = 24;

function shortened(label) {
  return label.length > 22 ? `${label.slice(0, 21)}…` : label;
}

function drawRateScale(svg, model, cities) {
  const marks = [
    { name: "This pair", value: model.rate, colour: "#1f2328" },
    ...cities.map((city, side) => ({ name: `Halves of ${shortened(city.label)}`, value: [model.yardstick_a, model.yardstick_b][side], colour: SIDE_COLOURS[side] })),
  ].filter((mark) => mark.value !== null);
  const least = Math.floor(10 * Math.min(0.5, model.low, ...marks.map((mark) => mark.value))) / 10;
  const x = (value) => 200 + (300 * (value - least)) / (1 - least), bottom = 18 * marks.length + 4;
  svg.setAttribute("viewBox", `0 0 520 ${bottom + 18}`);
  svg.replaceChildren();
  for (let tenth = Math.round(least * 10); tenth <= 10; tenth++) {
    const at = x(tenth / 10);
    svg.append(
      shape("line", { x1: at, x2: at, y1: 0, y2: bottom, stroke: tenth === 5 ? "#8c959f" : "#e6eaee" }),
      shape("text", { x: at, y: bottom + 14, "text-anchor": "middle" }, (tenth / 10).toFixed(1)),
    );
  }
  svg.append(shape("line", { x1: x(model.low), x2: x(model.high), y1: 11, y2: 11, stroke: "#1f2328", "stroke-width": 2 }));
  marks.forEach(({ name, value, colour }, row) => svg.append(
    shape("text", { x: 0, y: 18 * row + 15 }, name),
    shape("circle", { cx: x(value), cy: 18 * row + 11, r: 4.5, fill: colour }),
  ));
}

function distributions(name, cities) {
  const columns = cities.map((city) => city.properties[name].filter(Number.isFinite));
  const low = Math.min(...columns.map((values) => quantile(values, 0.02)));
  const high = Math.max(...columns.map((values) => quantile(values, 0.98)), low + 0.01);
  const svg = shape("svg", { viewBox: "0 0 460 124", role: "img", "aria-label": "Its distribution over each city's tiles" });
  columns.forEach((values, side) => {
    const counts = new Array(BINS).fill(0), base = 50 + 52 * side;
    for (const value of values) counts[Math.max(0, Math.min(BINS - 1, Math.floor((BINS * (value - low)) / (high - low))))]++;
    const tallest = Math.max(...counts);
    counts.forEach((count, bin) => {
      const height = (34 * count) / tallest;
      svg.append(shape("rect", { x: (460 * bin) / BINS, y: base - height, width: 460 / BINS - 1, height, fill: SIDE_COLOURS[side] }));
    });
    svg.append(
      shape("line", { x1: 0, x2: 460, y1: base, y2: base, stroke: "#d8dee4" }),
      shape("text", { x: 0, y: base - 37 }, shortened(cities[side].label)),
    );
  });
  ["start", "middle", "end"].forEach((anchor, step) => svg.append(
    shape("text", { x: 230 * step, y: 118, "text-anchor": anchor }, showProperty(name, low + ((high - low) * step) / 2)),
  ));
  return svg;
}

