// The fields beside the cities: districts and their figures, days, and the settings.
import { choicesOf, input, labelled, list, toggle } from "./controls.js";
import { box, button, element, fill, folded, hint } from "./dom.js";
import { filePicker, nameOf } from "./dropping.js";
import { keep } from "./forms.js";
import { overlays } from "./map.js";
import { field, showProblem, worded } from "./messages.js";
import { ask } from "./server.js";

/** One dropped file. With a `role`, it is read, and `onRead` gets its contents or else null. */
function fileField(form, name, { title, about, role, isWanted, changed, onRead, left }) {
  const chosen = box("chosen-file"),
    outlines = L.geoJSON(null, {
      className: "outline",
      weight: 1.5,
      fill: false,
      interactive: false,
    });
  const node = field(name, "section", element("h2", {}, title));
  const picker = filePicker(node, {
    title: "Choose a file",
    about,
    isWanted,
    take: ([file]) => set({ file }),
  });
  picker.firstChild.dataset.option = name;
  node.problem.before(picker, chosen);

  function set(choice) {
    form[name] = choice;
    keep();
    show();
    changed?.();
  }

  async function show() {
    const choice = form[name],
      said = hint(role && "Reading…");
    [picker.hidden, chosen.hidden, node.fileName] = [
      Boolean(choice),
      !choice,
      choice && nameOf(choice.file),
    ];
    fill(node.problem);
    outlines.clearLayers().addTo(overlays);
    if (!choice) return onRead?.(null);
    fill(
      chosen,
      box(
        "line",
        element("strong", { className: "grows" }, node.fileName),
        button("Remove", () => set(null), "quiet"),
      ),
      said,
    );
    if (!role) return;
    try {
      const found = await ask("contents", { ...choice, role }, { signal: left });
      if (form[name] !== choice) return;
      fill(said, found.outlines && `${found.outlines.length.toLocaleString("en")} polygons.`);
      fill(node.problem, found.notes.map(worded));
      outlines.addData(found.outlines ?? []);
      if (found.layers.length > 1) {
        chosen.append(
          labelled(
            "Layer",
            list(choice, "layer", () => set(choice), choicesOf(found.layers, "Choose…")),
          ),
        );
      }
      onRead?.(found);
    } catch (error) {
      fill(said);
      showProblem(node.problem, error);
    }
  }

  show();
  return node;
}

export function districtFields(form, left) {
  const isEquity = form.question === "equity",
    read = {};
  const columns = Object.fromEntries(
    ["district_column", "by", "weight"].map((name) => [name, list(form, name, () => {})]),
  );
  const titled = (name, title) => field(name, "div", labelled(title, columns[name]));
  const naming = titled("district_column", "Column of names");

  const onRead = (name) => (found) => {
    read[name] = found;
    const numbers = [
      ...new Set([read.districts, read.indicators].flatMap((one) => one?.numbers ?? [])),
    ];
    naming.hidden = !form.districts;
    columns.district_column.offer(
      choicesOf(
        read.districts?.columns ?? [],
        read.districts?.names ? `Automatic: ${read.districts.names}` : "Automatic",
      ),
    );
    columns.by.offer(choicesOf(numbers, form.indicators ? "Each figure of the table" : "Choose…"));
    columns.weight.offer(choicesOf(numbers, "None"));
  };
  function forgetColumns() {
    if (form.districts) return;
    for (const name of Object.keys(columns)) form[name] = "";
    keep();
    onRead("districts")(null);
  }
  const districts = fileField(form, "districts", {
    title: isEquity ? "Its districts" : "Its districts (optional)",
    role: "polygons",
    left,
    about: `or drop a file of polygons.${isEquity ? "" : " Without one, it is cut into a centre and four sectors."}`,
    isWanted: () => form.cities.length > 0 && !form.districts,
    onRead: onRead("districts"),
    changed: forgetColumns,
  });
  if (!isEquity) return [districts, naming];
  const table = fileField(form, "indicators", {
    title: "A table of their figures (optional)",
    role: "table",
    left,
    onRead: onRead("indicators"),
    about: "if the districts' file lacks them. It has a row for each district.",
    isWanted: () => form.cities.length > 0 && Boolean(form.districts),
  });
  return [
    districts,
    naming,
    titled("by", "Figure to test, such as income"),
    titled("weight", "Their populations (optional)"),
    table,
  ];
}

export function daysField(form) {
  form.dates ??= ["", ""];
  const day = (title, at) => {
    const control = input(form.dates, at, () => {}, { type: "date" });
    control.dataset.option = "dates";
    return labelled(title, control);
  };
  return field(
    "dates",
    "section",
    element("h2", {}, "The days to download it on"),
    box("two", day("From", 0), day("To", 1)),
  );
}

export function settingsFields(form, left, changed) {
  const one = (name, title, control) => field(name, "div", labelled(title, control));
  const number = (name, placeholder) =>
    input(form, name, changed, { type: "number", step: "any", placeholder });
  const networks = [
    ["", "For driving"],
    ["walk", "For walking"],
    ["bike", "For cycling"],
    ["all", "All"],
  ];
  const areas = [
    ["", "Automatic"],
    ["urban", "The city"],
    ["square", "A whole square"],
  ];
  const fold = folded(
    "More settings",
    box(
      "two",
      one("network", "Which streets", list(form, "network", changed, networks)),
      one("tile_size", "Tile size, in m", number("tile_size", "1000")),
      one("area", "Ground", list(form, "area", changed, areas)),
      one("size", "Its width, in km", number("size", "20")),
    ),
    field("all_tiles", "div", toggle("Keep the countryside", form, "all_tiles", changed)),
    form.command === "similar" &&
      field(
        "own_ground",
        "div",
        toggle("Also rank the atlas's cities on its own ground", form, "own_ground", () => {}),
      ),
    fileField(form, "boundary", {
      title: "Boundary",
      about: "of polygons, to take only the ground inside.",
      role: "polygons",
      left,
      changed,
    }),
    fileField(form, "osm", {
      title: "OpenStreetMap extract",
      about: "such as portugal.osm.pbf, to cut places from with no download.",
      changed,
    }),
  );
  // A setting that is in force is never out of sight.
  fold.open = [...fold.querySelectorAll("[data-field]")].some((one) => form[one.dataset.field]);
  return fold;
}
