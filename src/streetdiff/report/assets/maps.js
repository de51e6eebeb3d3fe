// Draw tiles and their streets. A box is west, south, width and height in km.
const MAP_PIXELS = 1100;
const WRONG = [232, 132, 60], NEUTRAL = [247, 247, 247], RIGHT = [77, 159, 209];

function verdictColour(value) {
  if (Number.isNaN(value)) return "#c8c8c8";
  const end = value < 0 ? WRONG : RIGHT, strength = Math.min(Math.abs(value), 1);
  return `rgb(${NEUTRAL.map((from, at) => Math.round(from + (end[at] - from) * strength))})`;
}

function boxOf(city, tile) {
  return city.boxes.subarray(4 * tile, 4 * tile + 4);
}

function extentOf(city) {
  const low = [Infinity, Infinity], high = [-Infinity, -Infinity];
  city.names.forEach((_, tile) => {
    const box = boxOf(city, tile);
    for (const axis of [0, 1]) {
      low[axis] = Math.min(low[axis], box[axis]);
      high[axis] = Math.max(high[axis], box[axis] + box[axis + 2]);
    }
  });
  return [...low, high[0] - low[0], high[1] - low[1]];
}

// A canvas that shows `size` km round the middle of a box.
function viewOn([west, south, width, height], size, pixels) {
  const scale = pixels / size[0];
  const left = west + (width - size[0]) / 2, top = south + (height + size[1]) / 2;
  const canvas = element("canvas", { width: pixels, height: Math.round(size[1] * scale) });
  const pen = canvas.getContext("2d");
  pen.setTransform(scale, 0, 0, -scale, -left * scale, top * scale);
  return { canvas, pen, scale, left, top };
}

function drawStreets({ pen, scale }, city, tile, pixels) {
  const [west, south, width, height] = boxOf(city, tile);
  pen.beginPath();
  for (let at = 4 * city.offsets[tile]; at < 4 * city.offsets[tile + 1]; at += 4) {
    pen.moveTo(west + (city.streets[at] / 255) * width, south + (city.streets[at + 1] / 255) * height);
    pen.lineTo(west + (city.streets[at + 2] / 255) * width, south + (city.streets[at + 3] / 255) * height);
  }
  Object.assign(pen, { strokeStyle: "#1f2328", lineWidth: pixels / scale }).stroke();
}

function drawScaleBar({ pen, scale, canvas }) {
  const km = [1, 2, 5, 10, 20, 50, 100].findLast((length) => length * scale < canvas.width / 5) ?? 0.1;
  pen.resetTransform();
  Object.assign(pen, { fillStyle: "#1f2328", font: "24px sans-serif" });
  pen.fillRect(24, canvas.height - 24, km * scale, 4);
  pen.fillText(`${km} km`, 24, canvas.height - 34);
}

function cityMap(city, shades, size, onTile) {
  const view = viewOn(extentOf(city), size, MAP_PIXELS);
  city.names.forEach((_, tile) => {
    view.pen.fillStyle = verdictColour(shades[tile]);
    view.pen.fillRect(...boxOf(city, tile));
  });
  const pixels = Math.min(view.scale * city.sideKm / 70, 1.5);
  city.names.forEach((_, tile) => drawStreets(view, city, tile, pixels));
  drawScaleBar(view);
  const locate = (event) => {
    const zoom = MAP_PIXELS / view.canvas.clientWidth / view.scale;
    const x = view.left + event.offsetX * zoom, y = view.top - event.offsetY * zoom;
    onTile(event, city.names.findIndex((_, tile) => {
      const [west, south, width, height] = boxOf(city, tile);
      return x >= west && x <= west + width && y >= south && y <= south + height;
    }));
  };
  return Object.assign(view.canvas, { onpointermove: locate, onclick: locate, role: "img", ariaLabel: `Map of ${city.label}` });
}

function tilePicture(city, tile, sideKm, onTile) {
  const view = viewOn(boxOf(city, tile), [sideKm, sideKm], 260);
  drawStreets(view, city, tile, 2);
  const point = (event) => onTile(event, tile);
  return Object.assign(view.canvas, { onpointermove: point, onclick: point, role: "img", ariaLabel: `A tile of ${city.label}` });
}

