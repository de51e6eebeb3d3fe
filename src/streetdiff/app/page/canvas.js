// What is too much for Leaflet's own shapes: a city's streets and tiles, and the world's towns.

const SIDE = 512;
const styleOf = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);

/** A longitude and a latitude as shares of the world's map. */
export const across = (lon) => (lon + 180) / 360;
export const down = (lat) => 0.5 - Math.asinh(Math.tan((lat * Math.PI) / 180)) / (2 * Math.PI);

function unpacked(text) {
  const letters = atob(text),
    bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  return new Int32Array(bytes.buffer);
}

/** A city's streets, as the server packs them. */
export class Streets {
  constructor({ origin, steps, offsets }) {
    this.offsets = unpacked(offsets);
    this.degrees = Float64Array.from(unpacked(steps), (step, at) => origin[at % 2] + step / 1e7);
    this.shares = this.degrees.map((value, at) => (at % 2 ? down(value) : across(value)));
    this.boxes = new Float64Array(4 * (this.offsets.length - 1));
    this.bounds = L.latLngBounds([]);
    for (let street = 0; street < this.offsets.length - 1; street++) {
      let left = Infinity,
        top = Infinity,
        right = -Infinity,
        bottom = -Infinity;
      for (let at = 2 * this.offsets[street]; at < 2 * this.offsets[street + 1]; at += 2) {
        const x = this.shares[at],
          y = this.shares[at + 1];
        left = Math.min(left, x);
        top = Math.min(top, y);
        right = Math.max(right, x);
        bottom = Math.max(bottom, y);
      }
      this.boxes.set([left, top, right, bottom], 4 * street);
      this.bounds.extend(this.pointAt(this.offsets[street]));
    }
  }

  pointAt(step) {
    return [this.degrees[2 * step + 1], this.degrees[2 * step]];
  }

  /** Call `visit` with the first step and the end of each street that may lie in a box. */
  within([left, top, right, bottom], visit) {
    const { boxes, offsets } = this;
    for (let street = 0, at = 0; at < boxes.length; street++, at += 4) {
      if (
        boxes[at] <= right &&
        boxes[at + 1] <= bottom &&
        boxes[at + 2] >= left &&
        boxes[at + 3] >= top
      ) {
        visit(offsets[street], offsets[street + 1]);
      }
    }
  }

  /** Those in view, as Leaflet's lists of points. */
  linesIn(view) {
    const lines = [];
    const box = [
      across(view.getWest()),
      down(view.getNorth()),
      across(view.getEast()),
      down(view.getSouth()),
    ];
    this.within(box, (first, end) =>
      lines.push(Array.from({ length: end - first }, (_, step) => this.pointAt(first + step))),
    );
    return lines;
  }
}

/** `paint` gets a canvas's context, and its `box` in shares, its `zoom` and `x` and `y` to its pixels. */
export function canvasLayer(paint, zIndex) {
  const layer = L.gridLayer({ tileSize: SIDE, zIndex, maxZoom: 20 });
  layer.createTile = ({ x, y, z }) => {
    const canvas = Object.assign(document.createElement("canvas"), {
      width: SIDE * devicePixelRatio,
      height: SIDE * devicePixelRatio,
    });
    const context = canvas.getContext("2d"),
      pixels = 256 * 2 ** z,
      margin = 4;
    context.scale(devicePixelRatio, devicePixelRatio);
    paint(context, {
      zoom: z,
      box: [
        x * SIDE - margin,
        y * SIDE - margin,
        (x + 1) * SIDE + margin,
        (y + 1) * SIDE + margin,
      ].map((pixel) => pixel / pixels),
      x: (share) => share * pixels - x * SIDE,
      y: (share) => share * pixels - y * SIDE,
    });
    return canvas;
  };
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => layer.redraw());
  return layer;
}

export function paintTowns(context, { zoom, x, y }, towns) {
  const size = Math.min(1 + zoom / 5, 3);
  Object.assign(context, { fillStyle: styleOf("--muted"), globalAlpha: zoom < 5 ? 0.4 : 0.7 });
  for (const town of towns)
    context.fillRect(x(town.x) - size / 2, y(town.y) - size / 2, size, size);
}

export function paintTiles(context, { x, y }, { tiles, patterns }, colours) {
  context.globalAlpha = 0.7 * Number(styleOf("--tile-opacity"));
  tiles.forEach(([west, south, east, north], tile) => {
    const left = x(across(west)),
      top = y(down(north));
    context.fillStyle = colours[patterns[tile]] ?? styleOf("--muted");
    context.fillRect(left, top, x(across(east)) - left, y(down(south)) - top);
  });
}

export function paintStreets(context, { zoom, box, x, y }, streets) {
  const lineWidth = Math.max(0.25, Math.min(0.4 * 1.45 ** (zoom - 12), 2.5));
  Object.assign(context, { strokeStyle: styleOf("--street"), globalAlpha: 0.85, lineWidth });
  const { shares } = streets;
  let count = 0;
  context.beginPath();
  streets.within(box, (first, end) => {
    context.moveTo(x(shares[2 * first]), y(shares[2 * first + 1]));
    for (let at = 2 * first + 2; at < 2 * end; at += 2)
      context.lineTo(x(shares[at]), y(shares[at + 1]));
    if (++count % 500) return;
    context.stroke(); // one path of a whole city is slow
    context.beginPath();
  });
  context.stroke();
}
