// Choose a pair, and show where and why its cities differ.
const byId = (id) => document.getElementById(id);
const cells = [...document.querySelectorAll("#matrix button")];
const tooltip = byId("tooltip");
const EXAMPLES = 4;

function describeTile(city, other, scores, shares) {
  return (event, tile) => {
    event.stopPropagation();
    tooltip.hidden = tile < 0;
    if (tile < 0) return;
    const score = scores[tile], guess = score > 0 ? `recognised as ${city.label}` : score < 0 ? `taken for ${other.label}` : "a tie";
    tooltip.textContent = [
      `Tile ${city.names[tile]}`,
      Number.isNaN(score) ? "Not tested" : `Score ${score.toFixed(2)}: ${guess}`,
      ...(shares && !Number.isNaN(score) ? [`Junctions classified rightly: ${Math.round(100 * shares[tile])}%`] : []),
      ...Object.entries(city.properties).map(([name, values]) => `${DATA.properties[name].title}: ${showProperty(name, values[tile])}`),
    ].join("\n");
    tooltip.style.left = `${Math.max(0, Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 20))}px`;
    tooltip.style.top = `${Math.max(0, Math.min(event.clientY + 14, innerHeight - tooltip.offsetHeight - 8))}px`;
  };
}

function showMaps(sides, byShares) {
  const limit = quantile(sides.flatMap((side) => side.scores.map(Math.abs)), 0.9) || 1;
  const extents = sides.map((side) => extentOf(side.city));
  const [width, height] = [2, 3].map((at) => 1.06 * Math.max(...extents.map((extent) => extent[at])));
  const size = [Math.max(width, height / 1.2), Math.max(height, width / 2)];
  byId("legend-low").textContent = byShares ? "No junction right" : "Passes for the other";
  byId("legend-high").textContent = byShares ? "All junctions right" : "Typical of its own";
  byId("maps").replaceChildren(...sides.map(({ city, scores, shares, onTile }) => {
    const shades = byShares ? shares.map((share) => 2 * share - 1) : scores.map((score) => score / limit);
    const right = scores.filter((score) => score > 0).length, tested = scores.filter(Number.isFinite).length;
    return element("div", {}, element("h5", {}, `${city.label}: ${right} of ${tested} tiles recognised`), cityMap(city, shades, size, onTile));
  }));
}

function showReasons(reasons, cities) {
  const clear = reasons.filter((reason) => reason.evidence >= DATA.leastEvidence);
  byId("why-hint").textContent = clear.length
    ? `The median tile of ${cities[0].label} against that of ${cities[1].label}, with the spread over their tiles.`
    : "No single property tells these two apart. This one comes nearest.";
  byId("reasons").replaceChildren(...(clear.length ? clear : reasons.slice(0, 1)).map(({ property, text, evidence }) => element(
    "div", {},
    element("h5", {}, text[0].toUpperCase() + text.slice(1)),
    element("div", { className: "hint" }, `This alone gives a held-out rate of ${evidence.toFixed(2)}.`),
    distributions(property, cities),
  )));
}

function showExamples(sides) {
  const sideKm = 1.02 * Math.max(...sides.map((side) => side.city.sideKm));
  const row = ({ city, scores, onTile }, sign, title, otherwise) => {
    const tiles = [...scores.keys()].filter((tile) => sign * scores[tile] > 0).sort((a, b) => sign * (scores[b] - scores[a]));
    const pictures = tiles.slice(0, EXAMPLES).map((tile) => tilePicture(city, tile, sideKm, onTile));
    const content = tiles.length ? element("div", { className: "specimens" }, ...pictures) : element("p", { className: "hint" }, otherwise);
    return element("div", {}, element("h5", {}, title), content);
  };
  byId("examples").replaceChildren(
    ...sides.map((side) => row(side, 1, `Most typical of ${side.city.label}`, "No tile was recognised.")),
    ...sides.map((side) => row(side, -1, `In ${side.city.label}, passing for ${side.other.label}`, "No tile was mistaken.")),
  );
}

function show() {
  const key = byId("pair").value, pair = DATA.pairs[key], cities = key.split("-").map(cityAt);
  const model = pair.models.find(({ name }) => name === byId("model").value) ?? pair.models[0];
  byId("model").replaceChildren(...pair.models.map(({ name }) => new Option(name, name, false, name === model.name)));
  byId("model").parentElement.hidden = pair.models.length < 2;
  byId("colour").parentElement.hidden = !model.shares;
  const current = cells.includes(document.activeElement) ? document.activeElement : cells.find((cell) => cell.dataset.pair === key);
  for (const cell of cells) Object.assign(cell, { ariaPressed: cell.dataset.pair === key, tabIndex: cell === current ? 0 : -1 });

  const yardsticks = cities.map((city, side) => `${city.label} ${[model.yardstick_a, model.yardstick_b][side]?.toFixed(2) ?? "has none"}`);
  byId("pair-title").textContent = `${cities[0].label} and ${cities[1].label}`;
  byId("pair-rate").textContent = `Rate ${model.rate.toFixed(2)}, 95% interval ${model.low.toFixed(2)} to ${model.high.toFixed(2)} (${model.name}). Yardsticks: ${yardsticks.join(", ")}.`;
  drawRateScale(byId("pair-scale"), model, cities);
  const sides = cities.map((city, side) => {
    const other = cities[1 - side], scores = thousandths(model.scores[side]), shares = model.shares && thousandths(model.shares[side]);
    return { city, other, scores, shares, onTile: describeTile(city, other, scores, shares) };
  });
  showMaps(sides, model.shares && byId("colour").value === "shares");
  showReasons(pair.reasons, cities);
  showExamples(sides);
}

function moveInMatrix(event) {
  const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  if (!step) return;
  event.preventDefault();
  const from = event.target.parentElement;
  for (const far of [1, 2]) {  // the second step clears the diagonal
    const row = byId("matrix").rows[from.parentElement.rowIndex + far * step[0]];
    const next = row?.cells[from.cellIndex + far * step[1]]?.querySelector("button");
    if (next) return next.click();
  }
}

for (const cell of cells) {
  cell.onkeydown = moveInMatrix;
  cell.onclick = () => {
    cell.focus();
    byId("pair").value = cell.dataset.pair;
    show();
  };
}
for (const id of ["pair", "model", "colour"]) byId(id).onchange = show;
for (const type of ["pointermove", "click", "scroll"]) addEventListener(type, () => { tooltip.hidden = true; });
show();
