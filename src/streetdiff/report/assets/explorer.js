// Any pair of the study: find it, and show its figures, maps and reasons. See explorer.py.

const UNTESTED = -1e6;
const MOST_FOUND = 30;
const REASONS = 4;
const byId = (id) => document.getElementById(id);
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const squeezed = (text) => folded(text ?? "").replace(/[^\p{L}\p{N}]/gu, "");
const JOINING_WORDS = ["and", "vs", "vs.", "v", "v.", "versus", "against", "with", "&", "+", "-", "–", "/"];
const spanning = ([value, low, high], digits, label = "95% interval ") =>
  value.toFixed(digits) + (low == null ? "" : ` (${label}${low.toFixed(digits)} to ${high.toFixed(digits)})`);

/** How far apart two sets of tiles lie, from their quantiles: 0 is not at all, and 1 is wholly. */
function separation(a, b) {
  const below = (quantiles, value) => quantiles.filter((one) => one <= value).length / quantiles.length;
  return Math.max(...[...a, ...b].map((value) => Math.abs(below(a, value) - below(b, value))));
}

class Explorer {
  constructor(root, data, currentModel) {
    Object.assign(this, { root, data, currentModel });
    this.figure = root.querySelector(".maps");
    this.panels = all(".panel", root).map(({ id }) => panels.get(id));
    if (byId("find-pair")) this.startFinder();
  }

  get figures() {
    return this.data.figures[this.currentModel()] ?? Object.values(this.data.figures)[0];
  }

  rowOf([one, other]) {
    const { a, b } = this.data.pairs;
    return a.findIndex((first, row) => (first === one && b[row] === other) || (first === other && b[row] === one));
  }

  citiesOf(row) {
    return [this.data.pairs.a[row], this.data.pairs.b[row]].map((at) => this.data.cities[at]);
  }

  /** The city of just that label, or else the only one that differs from it in case, accents or spaces. */
  numberOf(name) {
    const labels = this.data.cities.map(({ label }) => label);
    const alike = labels.filter((label) => squeezed(name) && squeezed(label) === squeezed(name));
    return labels.indexOf(!labels.includes(name) && alike.length === 1 ? alike[0] : name);
  }

  async follow({ a, b, map, tile, ...view }) {
    const asked = this.rowOf([a, b].map((name) => this.numberOf(name)));
    const row = asked < 0 ? this.rowOf(this.data.first) : asked;
    if (asked < 0 && (a || b)) {
      const shown = this.citiesOf(row).map(({ label }) => label).join(" and ");
      unknown.push(`This study has no pair “${a ?? ""}” and “${b ?? ""}”, so the page shows ${shown}.`);
    }
    const model = this.currentModel();
    this.markLinks(this.citiesOf(row), view);
    if (row === this.row && model === this.model) return;
    const isSamePair = row === this.row;
    Object.assign(this, { row, model });
    const cities = this.citiesOf(row);
    const detail = this.data.details[`${this.data.pairs.a[row]}-${this.data.pairs.b[row]}`];
    if (byId("pair-title")) {
      byId("pair-title").textContent = cities.map(({ label }) => label).join(" and ");
      byId("pair-figures").textContent = this.sentences(row, cities);
    }
    this.showRate(row, cities);
    this.showReasons(cities, detail?.reasons, this.figures.differs[row]);
    const hasPatterns = cities.every(({ patterns }) => patterns);
    byId("pair-patterns").closest("figure").hidden = !hasPatterns;
    if (hasPatterns) byId("pair-patterns").replaceChildren(...shareRows(cities, this.data.patterns));
    await this.showMaps(cities, detail?.verdicts[model], isSamePair);
  }

  /** Each pair's link also takes the model and the colourings, so that a copy of it opens the same view. */
  markLinks(cities, view) {
    const labels = cities.map(({ label }) => label);
    const state = JSON.stringify([labels, view]);
    if (state === this.marked) return;
    this.marked = state;
    for (const link of all("a[data-pair]")) {
      const { a, b } = Object.fromEntries(new URLSearchParams(link.hash.slice(1)));
      const isChosen = labels.includes(a) && labels.includes(b);
      link.setAttribute("href", `#${new URLSearchParams({ a, b, ...view })}`);
      link.ariaCurrent = isChosen ? "true" : null;
      link.toggleAttribute("data-chosen", isChosen);
    }
  }

  /** The words are those of pair_findings.py. Only the figures are filled in here. */
  sentences(row, [a, b]) {
    const { pairs } = this.data;
    const figures = this.figures;
    const [rate, distance, ranks] = [figures.rate, pairs.distance, figures.ranks].map((parts) => parts.map((part) => part[row]));
    const values = {
      a: () => a.label,
      b: () => b.label,
      figure: () => (rate[0] == null ? `a distance of ${spanning(distance, 3)}` : `a rate of ${spanning(rate, 2)}`),
      distance: () => spanning(distance, 3),
      baseline: () => figures.baseline[row].toFixed(2),
      common: () => `${pairs.commonGround[row]}%`,
      ranked: () => figures.ranked.toLocaleString("en"),
      rank: () => [...new Set(ranks)].map((one) => one.toLocaleString("en")).join(" to "),
    };
    const text = figures.wordings[figures.wording[row]].replace(/\{(\w+)\}/g, (_, name) => values[name]());
    return figures.notes[row] ? `${text} Note: ${figures.notes[row]}` : text;
  }

  showRate(row, cities) {
    const holder = byId("pair-rate");
    if (!holder) return;
    const [value, low, high] = this.figures.rate.map((part) => part[row]);
    const yardsticks = this.figures.yardsticks.map((part) => part[row]);
    const start = Math.min(5, ...[low, ...yardsticks].map((one) => Math.floor(10 * (one ?? 1))));
    const along = (rate) => (100 * (10 * rate - start)) / (10 - start);
    const ticks = Array.from({ length: 11 - start }, (_, at) => (start + at) / 10);
    holder.closest("figure").hidden = value == null;
    if (value == null) return;
    holder.replaceChildren(
      rangeRow("One against the other", spanning([value, low, high], 2, ""), along, { value, low, high, colour: "var(--accent)" }),
      ...cities.flatMap(({ label }, side) =>
        yardsticks[side] == null ? [] : [rangeRow(`The halves of ${label}`, yardsticks[side].toFixed(2), along, { value: yardsticks[side], colour: "var(--muted)" })],
      ),
      axisRow(ticks, along, "Rate: 0.5 is a coin toss, and 1 is always right"),
      yardsticks.includes(null) ? element("p", { class: "caption" }, "A small place has no yardstick, and some models give none.") : "",
    );
  }

  /** `tested` has each reason's property, evidence and medians. Without it, the quantiles give the order. */
  showReasons(cities, tested, differs) {
    const spreadsOf = (property) => cities.map(({ spreads }) => spreads[property]);
    const known = this.data.properties.map((_, at) => at).filter((at) => spreadsOf(at).every(Boolean));
    const apart = (property) => separation(...spreadsOf(property).map(({ quantiles }) => quantiles));
    const reasons = tested ?? known.sort((a, b) => apart(b) - apart(a)).slice(0, REASONS).map((property) => [property]);
    const isPlain = tested?.[0]?.[1] >= this.data.leastEvidence;
    byId("reasons-basis").textContent = !differs
      ? "No difference was found, so what follows may be chance."
      : !tested
        ? "These plain figures lie furthest apart. They were not tested one by one."
        : isPlain
          ? "Tried one by one, and without the model, these plain figures tell their tiles apart best."
          : "No single plain figure tells their tiles apart well. These come nearest.";
    byId("reasons").replaceChildren(...reasons.map(([property, evidence, own]) => {
      const { title, unit } = this.data.properties[property];
      const medians = own ?? spreadsOf(property).map(({ median }) => median);
      const halves = spreadsOf(property).map(({ quantiles }) => (this.data.hasOwnMedians ? [] : [quantiles[4], quantiles[14]]));
      const figures = [0, ...halves.flat(), ...medians.map(([value]) => value)];
      const [least, most] = [Math.min(...figures), Math.max(...figures)];
      const along = (value) => (100 * (value - least)) / (1.05 * (most - least) || 1);
      const isAlike = medians[0][1] === medians[1][1];
      const rows = medians.map(([value, plainly, finely], side) => {
        const [low, high] = halves[side];
        return rangeRow(cities[side].label, `${isAlike ? finely : plainly} ${unit}`.trim(), along, { value, low, high, colour: "var(--accent)" });
      });
      const alone = evidence == null ? "" : element("small", {}, ` This alone gives a rate of ${evidence.toFixed(2)}.`);
      return element("div", { class: "reason" }, element("p", {}, element("strong", {}, `${title}.`), alone), ...rows);
    }));
  }

  async showMaps(cities, verdictsParcel, keepsView) {
    const without = cities.filter(({ map }) => !map).map(({ label }) => label);
    const lacksVerdicts = this.model && !verdictsParcel;
    this.figure.hidden = without.length === cities.length;
    const differs = this.figures.differs[this.row];
    byId("no-maps").hidden = !without.length && !lacksVerdicts && Boolean(differs || !this.model);
    byId("no-maps").textContent = without.length
      ? `The map of ${without.join(" and ")} is left out, to keep this page small enough to mail.`
      : lacksVerdicts
        ? "This page does not have the verdict on each tile of this pair."
        : "No difference was found, so the verdicts on single tiles may be chance.";
    const span = [0, 1].map((axis) => Math.max(...cities.map(({ map }) => map?.span[axis] ?? 0)));
    const scenes = await Promise.all(cities.map(({ map }) => map && readScene({ ...map, span })));
    const verdicts = verdictsParcel && !without.length ? await readIntegers(verdictsParcel) : null;
    const shown = scenes.map((scene, side) => {
      if (!scene || !verdicts) return scene;
      const [start, count] = [side * scenes[0].tiles.ids.length, scene.tiles.ids.length];
      const rowOf = (row) => [...verdicts.subarray(start + (row * verdicts.length) / 3).subarray(0, count)].map((one) => (one === UNTESTED ? null : one / 1000));
      const [own, other] = [cities[side], cities[1 - side]];
      const shades = this.data.shades[this.model].map((shade) => verdictShade(shade, rowOf(shade.row), own.label));
      return { ...scene, shades: [...shades, ...scene.shades], places: differs ? examples(scene, rowOf(0), rowOf(1), own, other) : [] };
    });
    const titles = shown.find(Boolean)?.shades.map(({ title }) => title) ?? [];
    const menu = this.figure.querySelector("select.shade");
    for (const option of menu?.options ?? []) option.disabled = !titles.includes(option.value);
    this.figure.querySelector(".legends").hidden = !titles.length;
    this.panels.forEach((panel, side) => {
      panel.root.hidden = !shown[side];
      panel.root.querySelector(".panel-title").textContent = cities[side].label;
      if (shown[side]) panel.show(shown[side], { keepsView });
      else panel.loading ??= Promise.resolve();
    });
  }

  /** Each word must be found in one of the two names. Pairs whose names start with them come first. */
  rowsMatching(query) {
    const words = folded(query).split(/[\s,;]+/).filter((word) => word && !JOINING_WORDS.includes(word));
    this.names ??= this.data.cities.map(({ label }) => ` ${folded(label)}`);
    const fits = this.names.map((name) => words.map((word) => (name.includes(` ${word}`) ? 2 : +name.includes(word))));
    const { a, b } = this.data.pairs;
    const scores = a.map((first, row) => words.reduce((score, _, at) => score * Math.max(fits[first][at], fits[b[row]][at]), 1));
    const order = this.data.pairs.distance[0].map((distance, row) => distance ?? this.figures.rate[0][row]);
    const rows = scores.flatMap((score, row) => (score ? [row] : []));
    return rows.sort((one, other) => scores[other] - scores[one] || (order[one] ?? 9) - (order[other] ?? 9));
  }

  startFinder() {
    const [input, list, count] = ["find-pair", "found-pairs", "found-count"].map(byId);
    let [rows, active] = [[], 0];
    const setOpen = (isOpen) => {
      list.hidden = !isOpen;
      input.setAttribute("aria-expanded", isOpen);
      if (!isOpen) input.removeAttribute("aria-activedescendant");
    };
    const activate = (at) => {
      active = (at + rows.length) % rows.length;
      [...list.children].forEach((option, place) => option.setAttribute("aria-selected", place === active));
      input.setAttribute("aria-activedescendant", `found-${active}`);
      list.children[active].scrollIntoView({ block: "nearest" });
    };
    const pick = (row) => {
      [input.value, count.textContent] = ["", ""];
      setOpen(false);
      this.open(...this.citiesOf(row).map(({ label }) => label));
    };
    const search = () => {
      const found = this.rowsMatching(input.value);
      rows = found.slice(0, MOST_FOUND);
      count.textContent = found.length ? `${found.length.toLocaleString("en")} found` : "No pair has those names";
      list.replaceChildren(...rows.map((row, at) => {
        const [rate, distance] = [this.figures.rate[0][row], this.data.pairs.distance[0][row]];
        const figure = rate != null ? `rate ${rate.toFixed(2)}` : distance != null ? `distance ${distance.toFixed(3)}` : "";
        const names = this.citiesOf(row).map(({ label }) => label).join(" and ");
        const option = element("li", { role: "option", id: `found-${at}` }, element("span", {}, names), element("small", {}, figure));
        option.addEventListener("click", () => pick(row));
        return option;
      }));
      setOpen(rows.length > 0);
      if (rows.length) activate(0);
    };
    list.addEventListener("mousedown", (event) => event.preventDefault()); // the field keeps the focus
    input.addEventListener("input", search);
    input.addEventListener("click", search);
    input.addEventListener("blur", () => setOpen(false));
    input.addEventListener("keydown", (event) => {
      if (event.key === "Escape") setOpen(false);
      else if (event.key === "ArrowDown" || event.key === "ArrowUp") list.hidden ? search() : activate(active - ARROWS[event.key][1]);
      else if (event.key === "Enter" && !list.hidden) pick(rows[active]);
      else return;
      event.preventDefault();
    });
  }

  async open(a, b) {
    const isOwn = this.panels.some(({ root }) => root.id === address().map);
    await goTo({ a, b, ...(isOwn && { map: null, tile: null }) });
    this.reveal();
    byId("pair-title")?.focus({ preventScroll: true });
  }

  reveal() {
    this.root.closest("details")?.setAttribute("open", "");
    this.root.scrollIntoView({ block: "start" });
  }
}

const givenTo = (share, city) => `${percent(share)} given to ${city}`;

function verdictShade({ title, colours, edges }, values, own) {
  const steps = values.map((value) => (value == null ? -1 : edges.filter((edge) => edge <= value).length));
  return { title, colours, steps, texts: values.map((value) => (value == null ? "Not tested" : givenTo(value, own))) };
}

/** The built-up tiles that were recognised most and least often, as the map's colours have it. Scores break ties. */
function examples({ tiles }, hits, scores, own, other) {
  const ranked = own.map.examplesAmong.filter((tile) => hits[tile] != null).sort((a, b) => hits[b] - hits[a] || scores[b] - scores[a]);
  const place = (tile, title) => ({ title, text: `${capitalised(tiles.places[tile])}: ${givenTo(hits[tile], own.label)}.`, box: tiles.boxes[tile] });
  const [first, last] = [ranked[0], ranked.at(-1)];
  if (ranked.length < 2) return [];
  return [
    place(first, `Most surely ${own.label}`),
    place(last, hits[last] < 0.5 ? `Taken for ${other.label}` : `Least surely ${own.label}`),
  ];
}
