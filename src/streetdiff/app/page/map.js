// The one map: the world's cities to choose from, and the streets and tiles of the chosen ones.
import { across, canvasLayer, down, paintStreets, paintTiles, paintTowns } from "./canvas.js";
import { box, button, capitalised, element, fill, hint } from "./dom.js";
import { ask, world } from "./server.js";

const WORLD = [
  [-50, -128],
  [66, 178],
];
const TOWNS_FROM_ZOOM = 5,
  STREETS_FROM_ZOOM = 8,
  MOST_NAMES = 40,
  NEAR_PIXELS = 14;

L.PM.setOptIn(true);
L.Marker.mergeOptions({ keyboard: false }); // names and handles do nothing on a key
export const map = L.map("map", {
  pmIgnore: false,
  attributionControl: false,
  minZoom: 0,
  maxZoom: 19,
  zoomSnap: 0.25,
  maxBounds: [
    [-85, -220],
    [85, 220],
  ],
  doubleClickZoom: false,
  zoomAnimation: false,
  fadeAnimation: false,
});
const showWorld = () => map.fitBounds(WORLD, { animate: false });
showWorld();
L.control.scale({ imperial: false }).addTo(map);
const worldButton = L.control({ position: "topright" });
worldButton.onAdd = () => button("Whole world", showWorld);
L.DomEvent.disableClickPropagation(worldButton.addTo(map).getContainer());
new ResizeObserver(([{ contentRect }]) => contentRect.width && map.invalidateSize()).observe(
  map.getContainer(),
);

const shown = new Map(); // previews, by the id of their card
const dots = L.layerGroup(),
  names = L.layerGroup().addTo(map);
export const overlays = L.layerGroup().addTo(map);
let towns = [],
  colours = {},
  choose = null,
  hasTiles = true;

const cityLayer = canvasLayer((context, view) => {
  if (view.zoom < STREETS_FROM_ZOOM) return;
  for (const preview of hasTiles ? shown.values() : []) paintTiles(context, view, preview, colours);
  for (const { streets } of shown.values()) if (streets) paintStreets(context, view, streets);
}, 2).addTo(map);

/** Start a screen with an empty map. */
export function resetMap({ isForPlans = false } = {}) {
  hasTiles = !isForPlans;
  shown.clear();
  overlays.clearLayers();
  offerCities(null);
  redraw();
}

/** Say who gets a city that is clicked. With null, none can be. */
export function offerCities(take) {
  choose = take;
  map.closePopup();
  if (take) dots.addTo(map);
  else dots.remove();
  showLegend();
}

/** With no preview, the card's city is taken off. */
export function showCity(id, preview) {
  if (preview) shown.set(id, preview);
  else if (!shown.delete(id)) return;
  redraw();
}

function redraw() {
  cityLayer.redraw();
  showLegend();
}

export function boundsOf({ tiles, streets }) {
  return tiles.length
    ? L.latLngBounds(
        tiles.flatMap(([w, s, e, n]) => [
          [s, w],
          [n, e],
        ]),
      )
    : streets?.bounds;
}

export function goTo(bounds) {
  if (bounds?.isValid()) map.fitBounds(bounds, { padding: [24, 24], maxZoom: 17, animate: false });
}

function showLegend() {
  const key = (colour, text) => {
    const mark = element("i");
    mark.style.background = colour;
    return element("span", {}, mark, text);
  };
  const previews = map.getZoom() < STREETS_FROM_ZOOM ? [] : [...shown.values()];
  const patterns = Object.keys(colours).filter(
    (name) => hasTiles && previews.some((one) => one.patterns.includes(name)),
  );
  const credits = new Set(previews.map((one) => one.credit.replace(/ \(.*?\)/g, "")));
  fill(
    document.getElementById("legend"),
    patterns.length > 0 && [
      "Tiles by pattern:",
      patterns.map((name) => key(colours[name], capitalised(name))),
    ],
    !hasTiles &&
      previews.length > 0 && [
        key("var(--chosen)", "The plan"),
        key("var(--border)", "Its site"),
        key("var(--rule)", "Streets that it replaces"),
        key("var(--right)", "Suggested links"),
      ],
    choose &&
      !previews.length && [
        key("var(--chosen)", "Sample, with its streets"),
        key("var(--accent)", "In the atlas"),
        key("var(--muted)", "Other towns: zoom in to choose one"),
      ],
    element(
      "span",
      { className: "credit" },
      [...credits, "Towns from GeoNames, CC BY 4.0."].join(" "),
    ),
  );
}

export const SOURCES = { sample: "Sample", atlas: "In the atlas", place: "To download" };

function offer(card) {
  const take = () => {
    map.closePopup();
    choose(card);
  };
  const content = box(
    "field",
    element("strong", {}, card.label),
    hint(`${SOURCES[card.kind]}: ${card.about}`),
    button("Choose", take),
  );
  L.popup().setLatLng([card.lat, card.lon]).setContent(content).openOn(map);
}

/** The largest towns in view are named, where there is room. */
function nameTowns() {
  names.clearLayers();
  if (map.getZoom() < TOWNS_FROM_ZOOM) return;
  const view = map.getBounds(),
    taken = [];
  for (const town of towns) {
    if (!view.contains([town.lat, town.lon])) continue;
    const at = map.latLngToLayerPoint([town.lat, town.lon]);
    if (taken.some((other) => Math.abs(other.x - at.x) < 100 && Math.abs(other.y - at.y) < 24))
      continue;
    const icon = L.divIcon({
      className: "town",
      html: element("span", {}, town.name),
      iconSize: null,
      iconAnchor: [-7, 9],
    });
    L.marker([town.lat, town.lon], { icon, interactive: false }).addTo(names);
    if (taken.push(at) === MOST_NAMES) return;
  }
}

map.on("moveend", () => {
  nameTowns();
  showLegend();
});
map.on("click", async ({ layerPoint, latlng }) => {
  if (!choose) return;
  if (map.getZoom() < TOWNS_FROM_ZOOM) return map.setView(latlng, TOWNS_FROM_ZOOM + 1);
  const town = towns.find(
    ({ lat, lon }) => map.latLngToLayerPoint([lat, lon]).distanceTo(layerPoint) < NEAR_PIXELS,
  );
  if (!town) return;
  const found = await ask("cities", { text: `${town.name}, ${town.country}` }).catch(() => []);
  const same = found.find(
    ({ kind, lat, lon }) => kind === "place" && lat === town.lat && lon === town.lon,
  );
  offer(
    same ?? { kind: "place", label: town.name, lat: town.lat, lon: town.lon, about: town.country },
  );
});

world.then((known) => {
  colours = known.patterns;
  towns = known.towns.name.map((name, row) => {
    const [country, lat, lon] = ["country", "lat", "lon"].map((column) => known.towns[column][row]);
    return { name, country, lat, lon, x: across(lon), y: down(lat) };
  });
  canvasLayer((context, view) => paintTowns(context, view, towns), 1).addTo(map);
  for (const card of known.cities) {
    const style = {
      className: `${card.kind}-dot`,
      radius: card.kind === "sample" ? 6.5 : 4.5,
      weight: 1,
      fillOpacity: 1,
    };
    L.circleMarker([card.lat, card.lon], { ...style, bubblingMouseEvents: false })
      .bindTooltip(() => element("span", {}, card.label))
      .on("click", () => offer(card))
      .addTo(dots);
  }
  nameTowns();
  redraw();
  map.getContainer().dataset.state = "ready";
});
