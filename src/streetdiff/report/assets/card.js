// The card of a chosen tile: what it says, and where it stands, so that its map stays in view.

const CARD_GAP = 8;
const [LEAST_CARD_HEIGHT, NARROW_FIGURE] = [190, 640];

/** The names of the streets in a box, main roads first. */
function streetsIn({ streets, streetNames }, box) {
  const inside = linesIn(streets, box).filter((line) => holds(box, middleOf(streets.boxes.subarray(4 * line, 4 * line + 4))));
  return [...new Set(inside.map((line) => streetNames[streets.names[line]]))].filter(Boolean);
}

function cardParts(panel, { tile, box, place }) {
  const { tiles, shades, namesStreets } = panel.scene;
  const [east, lat] = degreesOf(panel.scene, middleOf(box));
  const [latText, lonText] = [lat, ((east + 540) % 360) - 180].map((degrees) => degrees.toFixed(4));
  const href = `https://www.openstreetmap.org/?mlat=${latText}&mlon=${lonText}#map=15/${latText}/${lonText}`;
  const link = element("a", { href, target: "_blank", rel: "noopener noreferrer" }, "See it on OpenStreetMap");
  const said = ["Street pattern", ...tiles.figures.map(([title]) => title)];
  const facts = tile < 0 ? [] : [
    ...shades.filter(({ title }) => !said.includes(title)).map(({ title, texts }) => [title, texts[tile]]),
    ...tiles.figures.map(([title, texts]) => [title, texts[tile]]).filter(([, text]) => text !== "–"),
  ];
  const names = namesStreets && streetsIn(panel.scene, box).slice(0, 5).join(", ");
  const close = element("button", { type: "button", class: "close" }, "Close");
  close.addEventListener("click", () => panel.choose(null).then(() => panel.canvasBox?.focus({ preventScroll: true })));
  const paragraph = (text, kind) => (text ? element("p", { class: kind }, text) : "");
  const where = [tiles.cities[tile], `latitude ${latText}, longitude ${lonText}`].filter(Boolean).join(", ");
  return [
    element("p", { class: "card-title" }, element("strong", {}, tiles.places[tile] ?? place.title), close),
    panel.picture(box, 132),
    paragraph(place && (tile < 0 || place.title === tiles.places[tile] ? place.text : `${place.title}.`), "listed"),
    paragraph(tiles.patterns[tile], "pattern"),
    paragraph(names && `Its streets include ${names}.`, "street-names"),
    element("dl", {}, ...facts.map(([title, text]) => element("div", {}, element("dt", {}, title), element("dd", {}, text)))),
    element("p", { class: "where" }, `${capitalised(where)}. `, link),
    paragraph(!panel.scene.rings && tiles.figures.some(([, texts]) => (texts[tile] ?? "–") !== "–") && "The figures of shape leave out streets that cross the tile's edge.", "caption"),
  ];
}

/** Within the window, and beside the map where there is room. It covers none of the `avoided` points. */
function placeCard(card, frame, avoided) {
  const [figure, map] = [card.parentNode, frame].map((one) => one.getBoundingClientRect());
  const { clientHeight } = document.documentElement;
  const barsBottom = Math.max(0, ...all(".model-choice, #notice").map((bar) => bar.getBoundingClientRect().bottom));
  const isAway = map.bottom < barsBottom || map.top > clientHeight; // then as if the window began at the map
  const [top, bottom] = isAway ? [map.top, map.top + clientHeight] : [barsBottom + CARD_GAP, clientHeight - CARD_GAP];
  const put = (x, y) => Object.assign(card.style, { left: `${x - figure.left}px`, top: `${clamp(y, top, bottom - card.offsetHeight) - figure.top}px` });
  if (figure.width < NARROW_FIGURE) {
    const [above, below] = [map.top - CARD_GAP - top, bottom - CARD_GAP - map.bottom];
    const isCramped = Math.max(above, below) < LEAST_CARD_HEIGHT;
    const isBelow = isCramped ? avoided[0][1] < (top + bottom) / 2 : below >= Math.min(above, 1.5 * LEAST_CARD_HEIGHT);
    Object.assign(card.style, { width: "100%", maxHeight: `${clamp(isBelow ? below : above, LEAST_CARD_HEIGHT, (bottom - top) / 2)}px` });
    return put(figure.left, isBelow ? map.bottom + CARD_GAP : map.top - CARD_GAP - card.offsetHeight);
  }
  Object.assign(card.style, { width: "", maxHeight: `${Math.min(bottom - top, Math.max(map.height, 540))}px` });
  const width = card.offsetWidth;
  const lefts = [map.right + CARD_GAP, map.left - CARD_GAP - width, map.right - width, map.left];
  const fitting = lefts.filter((left) => left >= figure.left && left + width <= figure.right + 1);
  const xs = avoided.map(([x]) => x);
  const between = (Math.min(...xs) + Math.max(...xs) - width) / 2;
  put([...fitting, between].find((left) => xs.every((x) => x < left - 20 || x > left + width + 20)) ?? fitting.at(-1) ?? figure.left, map.top);
}
