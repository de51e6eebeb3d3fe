// The live map. Leaflet moves it, in metres on a flat plane, and `paint` draws it.

const NO_TILES = { boxes: [] };
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const CLOSEST_ZOOM = 2.5; // Leaflet's zoom is the binary logarithm of our scale
const panels = new Map();
const paper = document.body.appendChild(element("div", { class: "paper", hidden: "" }));

/** Leaflet's base for vector layers keeps a canvas in place during a pan or zoom. */
const PaintedLayer = L.Renderer.extend({
  _initContainer() {
    this._container = element("canvas");
  },
  _destroyContainer() {
    this._container.remove();
  },
  _update() {
    if (this._map._animatingZoom && this._bounds) return;
    L.Renderer.prototype._update.call(this);
    L.DomUtil.setPosition(this._container, this._bounds.min);
    this.repaint();
  },
  repaint() {
    const { x: width, y: height } = this._bounds.getSize();
    const { lng, lat } = this._map.layerPointToLatLng(this._bounds.getCenter());
    const seen = this._map.getSize();
    const padding = [(width - seen.x) / 2, (height - seen.y) / 2];
    const view = { centre: [lng, lat], scale: 2 ** this._map.getZoom(), width, height, padding };
    Object.assign(this._container.style, { width: `${width}px`, height: `${height}px` });
    this.options.paint(new CanvasPen(this._container, view), view);
  },
});

const boundsOf = ([x, y], [width, height]) => [[y - height / 2, x - width / 2], [y + height / 2, x + width / 2]];
const sizeOf = (box) => [box[2] - box[0], box[3] - box[1]];
const degreesOf = ({ ground }, point) => point.map((at, axis) => ground.origin[axis] + at / ground.metresPerDegree[axis]);
const metresOf = ({ ground }, point) => point.map((at, axis) => (at - ground.origin[axis]) * ground.metresPerDegree[axis]);
const holds = (box, [x, y]) => meets(box, [x, y, x, y]);

/** The tile whose shape holds a point: a ray from it crosses that shape's rings an odd number of times. */
function shapeAt(rings, [east, north]) {
  const { x, y, offsets, names } = rings;
  const inside = new Set();
  for (const ring of linesIn(rings, [east, north, east, north])) {
    for (let at = offsets[ring] + 1; at < offsets[ring + 1]; at++) {
      const along = (north - y[at]) / (y[at - 1] - y[at]);
      const crosses = y[at] > north !== y[at - 1] > north && east < x[at] + along * (x[at - 1] - x[at]);
      if (crosses && !inside.delete(names[ring])) inside.add(names[ring]);
    }
  }
  return [...inside][0] ?? -1;
}

class Panel {
  constructor(root) {
    this.root = root;
    this.figure = root.closest("figure");
    this.frame = root.querySelector(".frame");
    this.pictures = new Map(); // by canvas, the box that it shows
    this.marks = []; // where each listed place's number stands
    this.chosen = null; // a tile's id or, for a listed place that is no tile, "place-N"
    panels.set(root.id, this);
  }

  load() {
    return (this.loading ??= readScene(JSON.parse(this.root.dataset.scene)).then((scene) => this.show(scene)));
  }

  show(scene, { keepsView = false } = {}) {
    this.loading ??= Promise.resolve();
    this.scene = { ...scene, shade: scene.shades.find(({ title }) => title === shadeOf(this.figure)) ?? scene.shades[0] };
    this.chosen = null;
    this.frame.classList.add("live");
    this.list();
    if (!this.map) return this.whenSeen();
    this.canvasBox.setAttribute("aria-label", this.label);
    keepsView ? this.layer.repaint() : this.showAll();
  }

  get label() {
    return `Map: ${this.scene.title}. Arrow keys choose a tile, Enter goes near, plus and minus zoom, and Shift with an arrow moves the map.`;
  }

  /** A map that is folded away or of another model has no size yet. */
  whenSeen() {
    const fit = () => {
      if (!this.frame.clientWidth || matchMedia("print").matches) return;
      if (!this.map) return this.build();
      const size = this.map.getSize();
      if (size.x === this.canvasBox.clientWidth && size.y === this.canvasBox.clientHeight) return;
      this.map.invalidateSize({ animate: false });
      if (!this.hasMoved) this.showAll();
    };
    fit();
    this.watcher ??= new ResizeObserver(fit);
    this.watcher.observe(this.frame);
  }

  build() {
    const box = (this.canvasBox = element("div", { class: "map", tabindex: 0, role: "application", "aria-label": this.label }));
    this.frame.append(box);
    const still = { keyboard: false, scrollWheelZoom: false, attributionControl: false, boxZoom: false, trackResize: false };
    const zooms = { zoomSnap: 0, minZoom: -12, maxZoom: CLOSEST_ZOOM, wheelPxPerZoomLevel: 90 };
    const zoomAnimation = !matchMedia("(prefers-reduced-motion)").matches;
    const dragging = !matchMedia("(pointer: coarse)").matches;
    const map = (this.map = L.map(box, { crs: L.CRS.Simple, ...still, ...zooms, zoomAnimation, dragging }));
    this.showAll();
    const draw = (pen, view) => (this.marks = paint(pen, this.scene, view, themeOf(box), { hasRuler: false }));
    this.layer = new PaintedLayer({ padding: 0.1, paint: draw }).addTo(map);
    L.control.scale({ imperial: false }).addTo(map);
    const whole = element("button", { type: "button", class: "whole" }, "Show all");
    whole.addEventListener("click", () => this.showAll());
    this.frame.append(whole);
    // Until the reader turns to the map, the wheel and a finger scroll the page.
    box.addEventListener("focusin", () => [map.scrollWheelZoom, map.dragging].forEach((one) => one.enable()));
    box.addEventListener("focusout", () => (dragging ? [map.scrollWheelZoom] : [map.scrollWheelZoom, map.dragging]).forEach((one) => one.disable()));
    box.addEventListener("keydown", (event) => this.onKey(event));
    map.on("movestart", () => (this.hasMoved = true));
    map.on("click", ({ latlng }) => {
      box.focus({ preventScroll: true });
      this.choose(this.idAt([latlng.lng, latlng.lat])); // the page stays, so that a second click can zoom
    });
    if (this.figure.matches(".together")) map.on("move", () => this.lead());
  }

  /** Takes the figure's other maps to the same ground. */
  lead() {
    if (this.figure.dataset.isFollowing) return;
    this.figure.dataset.isFollowing = true;
    const centre = degreesOf(this.scene, this.view.centre);
    for (const other of panelsOf(this.figure).filter((one) => one !== this && one.map)) {
      other.map.setView(metresOf(other.scene, centre).reverse(), this.map.getZoom(), { animate: false });
    }
    delete this.figure.dataset.isFollowing;
  }

  showAll() {
    const { scale } = viewRound(this.scene.centre, this.scene.span, ...Object.values(this.map.getSize()));
    this.map.setView([...this.scene.centre].reverse(), Math.log2(scale), { animate: false });
    this.hasMoved = false;
  }

  get view() {
    const { lng, lat } = this.map.getCenter();
    const { x: width, y: height } = this.map.getSize();
    return { centre: [lng, lat], scale: 2 ** this.map.getZoom(), width, height };
  }

  /** A listed place is its tile, if it has just that outline. */
  idOfPlace(number) {
    const { box } = this.scene.places[number];
    const tile = this.scene.tiles.boxes.findIndex((other) => other.every((side, at) => Math.abs(side - box[at]) < 20));
    return tile < 0 ? `place-${number + 1}` : this.scene.tiles.ids[tile];
  }

  idAt(point) {
    const { places, tiles, rings } = this.scene;
    const reach = 11 / this.view.scale;
    const marked = this.marks.findLastIndex((mark) => Math.hypot(mark[0] - point[0], mark[1] - point[1]) < reach);
    if (marked >= 0) return this.idOfPlace(marked);
    const tile = rings ? shapeAt(rings, point) : tiles.boxes.findIndex((box) => holds(box, point));
    const place = places.findIndex(({ box }) => holds(box, point));
    return tile >= 0 ? tiles.ids[tile] : place >= 0 ? this.idOfPlace(place) : null;
  }

  async choose(id, { replaces = false } = {}) {
    if (id != null || this.chosen != null) await goTo({ map: id == null ? null : this.root.id, tile: id }, { replaces });
  }

  /** Brings the map into the window, with its card. */
  reveal(block = "nearest") {
    this.frame.scrollIntoView({ block });
    this.placeCard();
  }

  /** Where the chosen tile lies in the window. */
  get chosenPoint() {
    const { left, top } = this.frame.getBoundingClientRect();
    const { x, y } = this.map.latLngToContainerPoint(middleOf(this.scene.chosenBox).reverse());
    return [left + x, top + y];
  }

  /** The card keeps off the chosen tile on every map, and off a listed place that has the focus. */
  placeCard() {
    if (!this.scene.chosenBox || !this.map || !this.hasCard) return;
    const linked = panelsOf(this.figure).filter((one) => one !== this && one.map && one.scene.chosenBox);
    const chosen = [this, ...linked].map((one) => one.chosenPoint);
    const listed = all(".places button:focus", this.root).map((button) => button.getBoundingClientRect());
    placeCard(this.figure.querySelector(".card"), this.frame, [...chosen, ...listed.map((box) => [box.left + box.width / 2, box.top])]);
  }

  onKey(event) {
    const arrow = ARROWS[event.key];
    if (event.altKey || event.ctrlKey || event.metaKey || event.target !== this.canvasBox) return;
    if (arrow && (event.shiftKey || !this.scene.tiles.boxes.length)) {
      this.map.panBy([120 * arrow[0], -120 * arrow[1]], { animate: false });
    } else if (arrow) this.step(arrow);
    else if ("+=-".includes(event.key)) this.map.setZoom(this.map.getZoom() + (event.key === "-" ? -1 : 1), { animate: false });
    else if (event.key === "Enter" && this.scene.chosenBox) this.goNear(1.3);
    else if (event.key === "Escape") this.choose(null);
    else return;
    event.preventDefault();
    following.then(() => this.reveal());
  }

  /** To the nearest tile that lies that way or, at first, to the one in the middle. */
  step([east, north]) {
    const { chosenBox, tiles } = this.scene;
    const from = chosenBox ? middleOf(chosenBox) : this.view.centre;
    const costs = tiles.boxes.map((box) => {
      const [x, y] = middleOf(box).map((at, axis) => at - from[axis]);
      const [along, aside] = [x * east + y * north, Math.abs(x * north - y * east)];
      return !chosenBox ? Math.hypot(x, y) : along > sizeOf(box)[0] / 4 ? along + 3 * aside : Infinity;
    });
    const least = costs.reduce((a, b) => Math.min(a, b));
    if (least < Infinity) this.choose(tiles.ids[costs.indexOf(least)], { replaces: Boolean(chosenBox) });
  }

  goNear(times) {
    const box = this.scene.chosenBox;
    this.map.fitBounds(boundsOf(middleOf(box), sizeOf(box).map((side) => side * times)), { animate: false });
  }

  /** Where the card lies over the map's side, the chosen tile goes to the middle of the rest. */
  keepClearOfCard() {
    const [card, frame] = [this.figure.querySelector(".card"), this.frame].map((one) => one.getBoundingClientRect());
    const covered = Math.min(card.right, frame.right) - Math.max(card.left, frame.left);
    if (covered > 0 && card.width < frame.width) this.map?.panBy([(card.left > frame.left + 1 ? covered : -covered) / 2, 0], { animate: false });
  }

  /** Shows the choice that the address names. Gives what its card needs, if there is one. */
  mark(id) {
    const { tiles, places } = this.scene;
    const tile = tiles.ids.indexOf(id);
    const number = places.findIndex((_, at) => this.idOfPlace(at) === id);
    const box = tiles.boxes[tile] ?? places[number]?.box;
    if (id !== this.chosen) {
      [this.chosen, this.scene.chosenBox] = [box ? id : null, box];
      const isOutside = box && this.map && !this.map.getBounds().contains(middleOf(box).reverse());
      isOutside ? this.map.panTo(middleOf(box).reverse(), { animate: false }) : this.layer?.repaint();
    }
    all(".places button", this.root).forEach((button, at) => button.setAttribute("aria-pressed", at === number));
    return box && { tile, box, place: places[number] };
  }

  list() {
    const holder = this.root.querySelector(".places");
    this.pictures.clear();
    holder.hidden = !this.scene.places.length;
    const items = this.scene.places.map(({ title, text, box }, at) => {
      const words = element("span", {}, element("strong", {}, title), " ", text);
      const mark = element("span", { class: "mark" }, String(at + 1));
      const button = element("button", { type: "button", "aria-pressed": false }, this.picture(box, 84), mark, words);
      button.addEventListener("click", async () => {
        await this.choose(this.idOfPlace(at));
        if (this.map) this.goNear(4);
        this.reveal();
        this.keepClearOfCard();
      });
      return element("li", {}, button);
    });
    holder.querySelector("ol").replaceChildren(...items);
  }

  picture(box, side) {
    const canvas = element("canvas", { "aria-hidden": true, class: this.scene.streets.count ? "" : "no-streets" });
    this.pictures.set(canvas, [box, side]);
    this.paintPicture(canvas, themeOf(this.root));
    return canvas;
  }

  paintPicture(canvas, theme) {
    const [box, side] = this.pictures.get(canvas);
    const view = viewRound(middleOf(box), sizeOf(box), side, side);
    const bare = { ...this.scene, tiles: NO_TILES, shade: null, chosenBox: null };
    paint(new CanvasPen(canvas, view, 2), bare, view, theme, { hasWords: false, hasRuler: side > 100 });
  }

  repaint(theme = themeOf(this.root)) {
    this.layer?.repaint();
    for (const canvas of this.pictures.keys()) canvas.isConnected ? this.paintPicture(canvas, theme) : this.pictures.delete(canvas);
  }

  /** Paper has its own width and colours, so it gets its own picture of what is in view. */
  paintForPaper() {
    const columns = Number(this.figure.className.match(/columns-(\d)/)[1]);
    const isListed = columns === 1 && this.scene.places.length > 0;
    const width = isListed ? 440 : 680 / columns;
    const height = columns > 1 ? width : clamp((width * this.scene.span[1]) / this.scene.span[0], width / 2, 500);
    const live = this.hasMoved && this.view;
    const view = live
      ? viewRound(live.centre, [live.width / live.scale, live.height / live.scale], width, height)
      : viewRound(this.scene.centre, this.scene.span, width, height);
    this.printed ??= this.frame.appendChild(element("canvas", { class: "print-only", role: "img" }));
    this.printed.setAttribute("aria-label", `Map: ${this.scene.title}`);
    paint(new CanvasPen(this.printed, view, 3), this.scene, view, themeOf(paper));
    for (const canvas of this.pictures.keys()) this.paintPicture(canvas, themeOf(paper));
  }
}

const panelsOf = (figure) => all(".panel", figure).map(({ id }) => panels.get(id));
const shadeOf = (figure) => figure.querySelector("select.shade")?.value;
const colourKey = (figure) => `colour-${figure.querySelector(".panel").id}`; // in the address

/** Each figure takes the colouring that the address names, or else its first. */
function showShades(state, model) {
  for (const figure of all("figure.maps")) {
    const menu = figure.querySelector("select.shade");
    const titles = [...(menu?.options ?? [])].filter(({ disabled }) => !disabled).map(({ value }) => value);
    if (menu) menu.value = titles.includes(state[colourKey(figure)]) ? state[colourKey(figure)] : (titles[0] ?? "");
    const title = menu?.value ?? figure.querySelector(".legend")?.dataset.shade;
    for (const legend of all(".legend", figure)) {
      legend.hidden = legend.dataset.shade !== title || (legend.dataset.of ?? model) !== model;
    }
    for (const { scene, layer } of panelsOf(figure)) {
      const shade = scene?.shades.find((one) => one.title === title);
      if (scene && shade !== scene.shade) {
        scene.shade = shade;
        layer?.repaint();
      }
    }
  }
}

function showChosenTile({ map, tile }) {
  for (const card of all(".card")) card.hidden = true;
  for (const panel of panels.values()) {
    // Maps of the same districts show one choice.
    const isLinked = panel.scene?.rings && panel.figure.matches(".together") && panels.get(map)?.figure === panel.figure;
    const found = panel.scene && !panel.root.hidden && panel.mark(panel.root.id === map || isLinked ? tile : null);
    panel.hasCard = Boolean(found) && panel.root.id === map;
    if (!panel.hasCard) continue;
    const card = panel.figure.querySelector(".card");
    card.hidden = false;
    card.replaceChildren(...cardParts(panel, found));
  }
  const holder = panels.get(map);
  if (holder?.hasCard) holder.placeCard();
  else if (tile) unknown.push("The tile that the link names is not on this page.");
}

function startMaps() {
  for (const root of all(".panel")) new Panel(root);
  for (const card of all(".card")) card.setAttribute("aria-live", "polite");
  for (const menu of all("select.shade")) {
    menu.addEventListener("change", () => goTo({ [colourKey(menu.closest("figure"))]: menu.value }));
  }
  const loaded = () => [...panels.values()].filter((panel) => panel.scene);
  const repaint = () => loaded().forEach((panel) => panel.repaint());
  const forPaper = () => loaded().forEach((panel) => panel.paintForPaper());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
  matchMedia("print").addEventListener("change", ({ matches }) => (matches ? forPaper() : repaint()));
  new ResizeObserver(() => loaded().forEach((panel) => panel.placeCard())).observe(document.querySelector("header"));
  addEventListener("beforeprint", forPaper);
  addEventListener("afterprint", repaint);
}
