// The tools that draw a plan on the map, with Leaflet-Geoman. A plan is a list of GeoJSON features.
import { box, button, fill, hint } from "./dom.js";
import { map } from "./map.js";

const SNAP_FROM_ZOOM = 14.5,
  SNAP_PIXELS = 12,
  DECIMALS = 7;
const TOOLS = {
  street: [
    "Street",
    "Click its points, and the last one again or Enter to end it. Escape gives it up. Points snap to streets. Lines that cross are joined.",
  ],
  site: ["Site", "Click round the ground that the plan replaces, and end on the first point."],
  reshape: [
    "Reshape",
    "Click a line or the site, and drag its points. A right click removes a point.",
  ],
  move: ["Move", "Drag a line or the site."],
  remove: ["Delete", "Click a line or the site to delete it."],
};
const NO_TOOL =
  "Zoom in to your site, and choose Street to draw. A plan replaces the streets on its site, of 10 ha or more.";

export const isSite = (feature) => feature.geometry.type.endsWith("Polygon");
export const featureOf = (geometry) => ({ type: "Feature", properties: {}, geometry });

/** `edited` gets the new list after each edit, and `undo` and `redo` are the buttons' actions. */
export function drawingTools({ edited, undo, redo, left }) {
  const toolbar = document.getElementById("toolbar"),
    advice = hint();
  const shapes = new Map(); // by feature
  const snapLines = L.polyline([], { stroke: false, interactive: false, snapIgnore: false }).addTo(
    map,
  );
  const colour = getComputedStyle(toolbar).getPropertyValue("--chosen");
  const guide = {
    templineStyle: { color: colour },
    hintlineStyle: { color: colour, dashArray: "4 6" },
  };
  map.pm.setGlobalOptions({
    snappable: true,
    snapDistance: SNAP_PIXELS,
    continueDrawing: true,
    finishOnEnter: true,
    tooltips: false,
    ...guide,
  });
  let features = [],
    tool = null,
    streets = null;

  const buttons = Object.entries(TOOLS).map(([name, [title]]) =>
    button(title, () => use(name === tool ? null : name), "", { name }),
  );
  const history = { undo: button("Undo", undo), redo: button("Redo", redo) };
  fill(toolbar, box("line", buttons, box("grows"), history.undo, history.redo), advice);

  function use(name) {
    tool = name;
    map.pm.disableDraw();
    if (tool === "street" || tool === "site")
      map.pm.enableDraw(tool === "site" ? "Polygon" : "Line", {
        allowSelfIntersection: tool !== "site",
      });
    for (const one of buttons) one.ariaPressed = one.name === tool;
    draw([]);
    draw(features);
    followView();
  }

  function followView() {
    const isNear = map.getZoom() >= SNAP_FROM_ZOOM,
      snaps = ["street", "site", "reshape"].includes(tool);
    // Geoman looks for its lines again only when a layer comes or goes.
    snapLines
      .remove()
      .setLatLngs(streets && isNear && snaps ? streets.linesIn(map.getBounds()) : [])
      .addTo(map);
    advice.textContent =
      snaps && !isNear
        ? "Zoom in further, so that points snap to the city's streets."
        : (TOOLS[tool]?.[1] ?? NO_TOOL);
  }

  function shapeOf(feature) {
    const style = isSite(feature)
      ? { className: "plan-site", weight: 3, fillOpacity: 0.07 }
      : { className: "plan-street", weight: 5 };
    const shape = L.GeoJSON.geometryToLayer(feature, {
      ...style,
      pmIgnore: false,
      interactive: ["reshape", "move", "remove"].includes(tool),
    });
    shape.on("click", () => {
      if (tool === "remove") edited(features.filter((one) => one !== feature));
      if (tool === "reshape") reshape(shape);
    });
    // Geoman is still at work on the shape as it tells of an edit.
    shape.on("pm:edit", () =>
      setTimeout(() => {
        const next = { ...feature, geometry: shape.toGeoJSON(DECIMALS).geometry };
        edited(features.map((one) => (one === feature ? next : one)));
        if (tool === "reshape") reshape(shapes.get(next));
      }),
    );
    shape.addTo(map);
    if (isSite(feature)) shape.bringToBack();
    if (tool === "move") shape.pm.enableLayerDrag();
    return shape;
  }

  function reshape(chosen) {
    for (const shape of shapes.values()) if (shape.pm.enabled()) shape.pm.disable();
    chosen?.pm.enable({
      snappable: true,
      snapDistance: SNAP_PIXELS,
      removeLayerBelowMinVertexCount: false,
    });
  }

  /** Only what changed is drawn again. */
  function draw(wanted) {
    const kept = new Set(wanted);
    for (const [feature, shape] of shapes) {
      if (kept.has(feature)) continue;
      shape.off("pm:edit").pm.disableLayerDrag();
      shape.remove();
      shapes.delete(feature);
    }
    for (const feature of wanted) if (!shapes.has(feature)) shapes.set(feature, shapeOf(feature));
  }

  function created({ layer }) {
    const feature = featureOf(layer.toGeoJSON(DECIMALS).geometry);
    layer.remove();
    edited([...features.filter((one) => !(isSite(feature) && isSite(one))), feature]);
    if (isSite(feature)) setTimeout(() => use("street"));
  }

  function onKey(event) {
    if (event.target.matches("input, select") || toolbar.hidden) return;
    const key = event.key.toLowerCase();
    if (key === "escape") use(tool); // gives up the shape that is half drawn
    if (!(event.ctrlKey || event.metaKey) || !["z", "y"].includes(key)) return;
    event.preventDefault();
    (key === "y" || event.shiftKey ? redo : undo)();
  }

  const listeners = { "pm:create": created, moveend: followView };
  map.on(listeners);
  addEventListener("keydown", onKey, { signal: left });
  left.addEventListener("abort", () => {
    features = [];
    use(null);
    map.off(listeners);
    snapLines.remove();
    toolbar.hidden = true;
  });

  return {
    /** Without streets to draw on, the tools are put away. */
    setStreets(found) {
      streets = found;
      toolbar.hidden = !found;
      use(null);
    },
    show(shown, { canUndo, canRedo } = {}) {
      features = shown;
      [history.undo.disabled, history.redo.disabled] = [!canUndo, !canRedo];
      draw(features);
    },
  };
}
