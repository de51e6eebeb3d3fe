// How a dropped file of lines is read: its layer, its coordinate system, a filter and directions.
import { choicesOf, combobox, input, labelled, list } from "./controls.js";
import { box, button, fill, folded, hint } from "./dom.js";
import { keep } from "./forms.js";
import { ask } from "./server.js";

const MOST_LISTED = 20;

/** One of the file's points, as the product's message on its coordinates gives it. */
export function pointIn(problem) {
  const found = /^x=(\S+), y=(\S+)$/.exec(problem.values?.point ?? "");
  return found ? found.slice(1).map(Number) : null;
}

function systemChooser(choice, changed, centre) {
  const chosen = hint();
  const show = () =>
    fill(
      chosen,
      choice.crs
        ? [
            choice.crs_title || choice.crs,
            button("Use the file's own", () => set({ value: "" }), "quiet"),
          ]
        : "If the file states none or a wrong one, type the town that it shows, and choose from the list.",
    );
  function set({ value, title }) {
    Object.assign(choice, { crs: value, crs_title: title });
    keep();
    show();
    changed();
  }
  async function search(text) {
    const near = centre?.(),
      found = await ask("systems", {
        text,
        near: near && [near.lng, near.lat],
        point: choice.point,
      });
    if (!near || text) return found;
    const value = `+proj=aeqd +lat_0=${near.lat.toFixed(6)} +lon_0=${near.lng.toFixed(6)}`;
    return [...found, { value, title: "Metres from the middle of the map, as it is now" }];
  }
  const chooser = combobox({
    label: "Coordinate system",
    placeholder: "A town, a name or an EPSG code",
    search,
    pick: set,
    none: "No system fits. Try a larger town nearby, or the system's code.",
  });
  chooser.text.dataset.option = "crs";
  chooser.text.addEventListener("remedy", ({ detail }) => set({ value: detail }));
  show();
  return box("field", "Coordinate system", chooser, chosen);
}

/** `role` is "streets" or "plan". A plan's `centre` gives the middle of the map. */
export function readingControls(choice, role, changed, centre) {
  const layers = list(choice, "layer", () => {
    changed();
    offer();
  });
  const directions = list(choice, "direction_column", changed);
  const columns = hint();
  const filter = input(choice, "where", changed, { placeholder: "Such as: class <> 'alley'" });
  const controls = {
    layer: labelled("Layer", layers),
    crs: systemChooser(choice, changed, centre),
    direction_column: labelled("Column that says which streets are one-way", directions),
    where: box("field", labelled("Filter, in SQL", filter), columns),
  };
  async function offer() {
    const found = await ask("contents", { ...choice, role }).catch(() => null);
    if (!found) return;
    for (const [name, control] of Object.entries(controls))
      control.hidden = !found.options.includes(name);
    controls.layer.hidden ||= found.layers.length < 2;
    controls.direction_column.hidden ||= role === "plan";
    layers.offer(choicesOf(found.layers, "Let the file decide"));
    directions.offer(choicesOf(found.columns, "oneway, if it has that"));
    fill(
      columns,
      found.columns.length > 0 &&
        `Its columns: ${found.columns.slice(0, MOST_LISTED).join(", ")}${found.columns[MOST_LISTED] ? " and more" : ""}.`,
    );
  }
  const fold = folded("How the file is read", Object.values(controls));
  fold.addEventListener("toggle", offer, { once: true });
  return fold;
}
