// A field of cities. Each gets a card, which says what was read and puts it on the map.
import { Streets } from "./canvas.js";
import { combobox, input } from "./controls.js";
import { box, button, element, fill, hint, randomName } from "./dom.js";
import { filePicker, nameOf } from "./dropping.js";
import { freeLabel, keep, settingsOf } from "./forms.js";
import { SOURCES, boundsOf, goTo, showCity } from "./map.js";
import { field, showProblem, worded } from "./messages.js";
import { pointIn, readingControls } from "./reading.js";
import { ask, home } from "./server.js";

const MOST_KEPT = 12,
  ROUND_A_PLACE_M = 30_000;
const previews = new Map();

async function previewOf(form, card, signal) {
  const { id, label, point, crs_title, ...source } = card;
  const key = JSON.stringify([settingsOf(form), source]);
  if (!previews.has(key)) {
    const preview = await ask(
      "preview",
      { ...settingsOf(form), city: { ...source, id } },
      { signal },
    );
    previews.set(key, { ...preview, streets: preview.streets && new Streets(preview.streets) });
    if (previews.size > MOST_KEPT) previews.delete(previews.keys().next().value);
  }
  return previews.get(key);
}

const labelFor = (form, wanted) => freeLabel(wanted, [...form.cities, ...form.others]);

function downloadOffer(form, card, agree) {
  const why =
    card.kind === "atlas" ? "The atlas holds no streets, and this question needs them. " : "";
  const days = form.command === "change" ? ", and again for each day that you give" : "";
  const text = `${why}Its streets will be downloaded from OpenStreetMap${days}. That tells its server which place you chose, and may take a minute or more.`;
  return box(
    "caution stack",
    element("p", {}, text),
    box("line", button("Download the streets", agree)),
  );
}

function cardOf(form, card, { left, remove, raise, onPreview }) {
  const name = input(
    card,
    "label",
    () => {
      node.label = card.label;
    },
    {
      className: "name grows",
      "aria-label": "Name of the city",
      placeholder: card.file ? nameOf(card.file) : "",
    },
  );
  const said = element("div", { role: "status" });
  const reading = card.kind === "file" && readingControls(card, "streets", () => load(true));
  const locate = button("Show", () => goTo(bounds), "quiet");
  const node = field(
    card.id,
    "li",
    box(
      "line",
      name,
      locate,
      raise && button("Earlier", raise, "quiet earlier"),
      button("Remove", remove, "quiet"),
    ),
    said,
  );
  Object.assign(node, { label: card.label, fileName: card.file && nameOf(card.file) }).append(
    reading || "",
  );
  let loading = null,
    bounds = card.file ? null : L.latLng(card.lat, card.lon).toBounds(ROUND_A_PLACE_M);

  function show(preview) {
    showCity(card.id, preview);
    onPreview?.(preview);
  }

  async function load(movesMap) {
    loading?.abort();
    loading = new AbortController();
    fill(node.problem);
    const hadFailed = node.failure;
    node.failure = null;
    show(null);
    const stop = button(
      "Cancel",
      () => {
        card.download = false;
        keep();
        load();
      },
      "quiet",
    );
    const isDownload = card.download && !form.osm;
    fill(
      said,
      hint(isDownload ? ["Getting its streets… ", stop] : "Reading…"),
      element("progress", { "aria-label": "Reading" }),
    );
    if (movesMap) goTo(bounds);
    try {
      const preview = await previewOf(form, card, AbortSignal.any([left, loading.signal]));
      if (!card.label) {
        node.label = name.value = card.label = labelFor(form, preview.label);
        keep();
      }
      fill(said, hint(card.file && `${nameOf(card.file)}: `, preview.notes.map(worded)));
      if (hadFailed) reading.open = false;
      bounds = boundsOf(preview);
      if (movesMap) goTo(bounds);
      show(preview);
    } catch (error) {
      if (error.name === "AbortError") return;
      if (error.code === "download_needed") {
        return fill(
          said,
          downloadOffer(form, card, () => {
            card.download = true;
            keep();
            load(true);
          }),
        );
      }
      fill(
        said,
        isDownload &&
          box(
            "line",
            button("Try again", () => load(true)),
          ),
      );
      card.point = pointIn(error) ?? card.point;
      showProblem(node.problem, error);
      if (reading) node.failure = error;
      if (reading && error.parts.some((part) => part.option)) reading.open = true;
    }
  }

  return Object.assign(node, {
    load,
    stop: () => {
      loading.abort();
      show(null);
    },
  });
}

/**
 * `name` is "cities" or "others". The field's `add` takes a card, and `reload` reads all again.
 * `left` is the signal that the screen was left, and `changed` hears of cards that come or go.
 */
export function cityField(form, name, { title, label, many, isOrdered, left, changed, onPreview }) {
  const cards = element("ul", { className: "cards" }),
    nodes = new Map();

  function arrange() {
    for (const [card, node] of nodes) {
      if (form[name].includes(card)) continue;
      node.stop();
      nodes.delete(card);
    }
    fill(
      cards,
      form[name].map((card) => nodes.get(card)),
    );
    chooser.hidden = !many && form[name].length > 0;
    keep();
    changed?.();
  }

  function place(card, movesMap) {
    const remove = () => {
      form[name] = form[name].filter((one) => one !== card);
      arrange();
    };
    const raise = () => {
      const at = Math.max(form[name].indexOf(card), 1);
      form[name].splice(at - 1, 2, ...form[name].slice(at - 1, at + 1).reverse());
      arrange();
    };
    nodes.set(card, cardOf(form, card, { left, remove, raise: isOrdered && raise, onPreview }));
    queueMicrotask(() => nodes.get(card)?.load(movesMap)); // once any replaced card has gone
  }

  function add({ about, ...source }) {
    if (!many) form[name] = [];
    const card = {
      ...source,
      id: randomName(),
      label: source.label && labelFor(form, source.label),
    };
    form[name].push(card);
    fill(node.problem);
    place(card, true);
    arrange();
    nodes.get(card).scrollIntoView({ block: "nearest" });
  }

  const finder = combobox({
    label,
    placeholder: label,
    pick: ({ card }) => add(card),
    none: "No city is called that. Check the spelling, or type its latitude and longitude, as 41.15,-8.61.",
    search: async (text) =>
      (await ask("cities", { text })).map((card) => ({
        card,
        title: card.label,
        detail: `${SOURCES[card.kind]}: ${card.about}`,
      })),
  });
  finder.text.dataset.option = name === "others" ? "to" : name;
  const chooser = box("field", finder);
  const node = field(name, "section", element("h2", {}, title), cards, chooser);
  chooser.append(
    filePicker(node, {
      title: "Choose files",
      about: `or drop them here, or click the map. Up to ${home.most_bytes / 1e9} GB each.`,
      isWanted: () => (name === "cities" ? many || !form.cities.length : form.cities.length > 0),
      take: (files) => {
        for (const file of many ? files : files.slice(0, 1)) add({ kind: "file", file });
        if (!many && files[1])
          fill(node.problem, `This takes one city, so only ${nameOf(files[0])} was taken.`);
      },
    }),
  );
  form[name].forEach((card, at) => place(card, name === "cities" && at === 0));
  arrange();
  return Object.assign(node, { add, reload: () => nodes.forEach((one) => one.load(false)) });
}
