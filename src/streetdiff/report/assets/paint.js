// Paint a scene with a pen: on the live map, in a small picture, for print, or as SVG.
// A view is { centre, scale, width, height }, with the scale in pixels to a metre.

const FONT = "-apple-system, 'Segoe UI', Roboto, 'Liberation Sans', Arial, sans-serif";
const STREET_WIDTHS = [2.3, 2, 1.7, 1.3, 1, 0.7]; // by weight, where a kilometre is 150 px
const LEAST_MOVE_PX = 1.2; // a bend nearer than this to the last is not drawn

function themeOf(node) {
  const style = getComputedStyle(node);
  const names = ["ground", "street", "ink", "muted", "border", "chosen", "tile-opacity"];
  return Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`).trim()]));
}

class CanvasPen {
  constructor(canvas, { width, height }, density = Math.min(devicePixelRatio, 2)) {
    canvas.width = Math.round(width * density);
    canvas.height = Math.round(height * density);
    this.density = density;
    this.context = canvas.getContext("2d");
    this.context.scale(density, density);
  }

  shape(trace, { stroke, fill, width = 1, opacity = 1, dashes = [] }) {
    const context = this.context;
    context.beginPath();
    trace(context);
    context.globalAlpha = opacity;
    if (fill) {
      context.fillStyle = fill;
      context.fill("evenodd");
    }
    if (stroke) {
      context.setLineDash(dashes);
      const ends = width > 2 ? ["round", "round"] : ["butt", "bevel"];
      Object.assign(context, { strokeStyle: stroke, lineWidth: width, lineCap: ends[0], lineJoin: ends[1] });
      context.stroke();
    }
    context.globalAlpha = 1;
  }

  text(text, x, y, { colour, halo, size = 12, weight = 400, angle = 0 }) {
    const context = this.context;
    context.save();
    context.translate(x, y);
    context.rotate(angle);
    context.setLineDash([]);
    Object.assign(context, { font: `${weight} ${size}px ${FONT}`, textAlign: "center", textBaseline: "middle" });
    Object.assign(context, { fillStyle: colour, strokeStyle: halo, lineWidth: 3.5, lineJoin: "round" });
    if (halo) context.strokeText(text, 0, 0);
    context.fillText(text, 0, 0);
    context.restore();
  }
}

const ruler = document.createElement("canvas").getContext("2d");

function widthOf(text, { size = 12, weight = 400 }) {
  ruler.font = `${weight} ${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

function viewRound(centre, span, width, height) {
  return { centre, width, height, scale: Math.min(width / span[0], height / span[1]) };
}

function projection({ centre, scale, width, height }) {
  const [left, top] = [centre[0] - width / 2 / scale, centre[1] + height / 2 / scale];
  return {
    scale,
    box: [left, top - height / scale, left + width / scale, top],
    x: (east) => (east - left) * scale,
    y: (north) => (top - north) * scale,
  };
}

const meets = (a, b) => a[0] <= b[2] && a[2] >= b[0] && a[1] <= b[3] && a[3] >= b[1];

function linesIn({ count, boxes }, [west, south, east, north]) {
  const lines = [];
  for (let line = 0, at = 0; line < count; line++, at += 4) {
    if (boxes[at] <= east && boxes[at + 2] >= west && boxes[at + 1] <= north && boxes[at + 3] >= south) {
      lines.push(line);
    }
  }
  return lines;
}

function traceLines(path, { x, y, offsets }, lines, { box, scale }) {
  const [left, top] = [box[0], box[3]];
  for (const line of lines) {
    const last = offsets[line + 1] - 1;
    let lastX = (x[offsets[line]] - left) * scale;
    let lastY = (top - y[offsets[line]]) * scale;
    path.moveTo(lastX, lastY);
    for (let point = offsets[line] + 1; point <= last; point++) {
      const across = (x[point] - left) * scale;
      const down = (top - y[point]) * scale;
      if (point === last || Math.abs(across - lastX) + Math.abs(down - lastY) > LEAST_MOVE_PX) {
        path.lineTo((lastX = across), (lastY = down));
      }
    }
  }
}

function traceBox(path, box, to) {
  const [left, top] = [Math.round(to.x(box[0])), Math.round(to.y(box[3]))];
  path.rect(left, top, Math.round(to.x(box[2])) - left, Math.round(to.y(box[1])) - top);
}

/** The squares of some tiles or, where the scene has shapes for them, those. */
function traceTiles(path, { tiles, rings }, rows, to) {
  if (!rings) return rows.forEach((tile) => traceBox(path, tiles.boxes[tile], to));
  const chosen = new Set(rows);
  return traceLines(path, rings, linesIn(rings, to.box).filter((ring) => chosen.has(rings.names[ring])), to);
}

function paintTiles(pen, scene, to, theme) {
  const { tiles, shade, hasFaintStreets } = scene;
  const seen = tiles.boxes.flatMap((box, tile) => (meets(box, to.box) ? [tile] : []));
  const trace = (rows) => (path) => traceTiles(path, scene, rows, to);
  if (!shade && hasFaintStreets) return undefined; // outlines would pass for streets
  if (!shade) return pen.shape(trace(seen), { stroke: theme.muted, opacity: 0.25 });
  shade.colours.forEach((fill, step) => {
    const isLast = step === shade.colours.length - 1;
    const rows = seen.filter((tile) => shade.steps[tile] === (isLast ? -1 : step));
    if (rows.length) pen.shape(trace(rows), { fill, opacity: theme["tile-opacity"] });
  });
  if (to.scale > 0.06 || scene.rings) pen.shape(trace(seen), { stroke: theme.ground, opacity: 0.7 });
}

/** Lines no wider than a pixel are drawn many times faster, so far off only main roads are wider. */
function paintStreets(pen, scene, lines, to, theme) {
  const growth = Math.min(Math.max((to.scale / 0.15) ** 0.5, 0.45), 3.5);
  const hairline = 1 / pen.density;
  const ink = scene.hasFaintStreets ? 0.45 : 1;
  for (let weight = STREET_WIDTHS.length - 1; weight >= 0; weight--) {
    const own = lines.filter((line) => scene.streets.weights[line] === weight);
    const wanted = STREET_WIDTHS[weight] * growth;
    const width = own.length > 4000 ? Math.min(wanted, hairline) : wanted;
    const nearness = Math.min((weight < 3 ? 0.7 : 0.3) + 6 * to.scale, 0.9);
    const look = { stroke: theme.street, width, opacity: ink * nearness };
    const batch = width > hairline && pen.context ? 40 : Infinity; // a canvas is slow at one long path
    for (let at = 0; at < own.length; at += batch) {
      pen.shape((path) => traceLines(path, scene.streets, own.slice(at, at + batch), to), look);
    }
  }
}

function paintLayers(pen, scene, to, theme) {
  for (const layer of scene.layers) {
    const lines = linesIn(layer.strokes, to.box);
    const trace = (path) => traceLines(path, layer.strokes, lines, to);
    const colour = layer.colour ?? theme.border;
    const width = layer.width * (layer.isArea ? 1 : Math.min(Math.max((to.scale / 0.15) ** 0.4, 0.7), 2));
    if (layer.isFilled) pen.shape(trace, { fill: colour, opacity: 0.2 });
    pen.shape(trace, { stroke: colour, width, dashes: layer.isDashed ? [2 * width, 2 * width] : [] });
  }
}

function paintRuler(pen, view, theme) {
  const most = view.width / 4 / view.scale;
  const unit = 10 ** Math.floor(Math.log10(most));
  const metres = unit * [5, 2, 1].find((factor) => factor * unit <= most);
  const [left, right, y] = [10, 10 + metres * view.scale, view.height - 9];
  const trace = (path) => {
    path.moveTo(left, y - 5);
    [[left, y], [right, y], [right, y - 5]].forEach((point) => path.lineTo(...point));
  };
  pen.shape(trace, { stroke: theme.ground, width: 4 });
  pen.shape(trace, { stroke: theme.ink, width: 1.5 });
  const text = metres >= 1000 ? `${metres / 1000} km` : `${metres} m`;
  pen.text(text, Math.max((left + right) / 2, 28), y - 11, { colour: theme.ink, halo: theme.ground });
}

/** Gives where the numbered marks stand, in metres. */
function paint(pen, scene, view, theme, { hasWords = true, hasRuler = true } = {}) {
  const to = projection(view);
  const lines = linesIn(scene.streets, to.box);
  pen.shape((path) => path.rect(0, 0, view.width, view.height), { fill: theme.ground });
  paintTiles(pen, scene, to, theme);
  paintStreets(pen, scene, lines, to, theme);
  paintLayers(pen, scene, to, theme);
  if (scene.chosenBox) {
    const tile = scene.tiles.boxes.indexOf(scene.chosenBox);
    const trace = (path) => (tile < 0 ? traceBox(path, scene.chosenBox, to) : traceTiles(path, scene, [tile], to));
    pen.shape(trace, { stroke: theme.ground, width: 6 });
    pen.shape(trace, { stroke: theme.chosen, width: 3 });
  }
  const marks = hasWords ? paintWords(pen, scene, lines, to, view, theme) : [];
  if (hasRuler) paintRuler(pen, view, theme);
  return marks;
}
