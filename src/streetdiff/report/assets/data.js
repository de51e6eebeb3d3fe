// The page's scripts are joined into one module. This part unpacks parcels and makes elements.

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

/** Text is always added as text, so that no label can become markup. */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.filter((child) => child != null && child !== ""));
  return made;
}

function remembered(read) {
  const known = new Map();
  return (name) => {
    if (!known.has(name)) known.set(name, read(name));
    return known.get(name);
  };
}

async function readBytes(name) {
  const text = atob(document.getElementById(name).textContent);
  const packed = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) packed[at] = text.charCodeAt(at);
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

const readText = async (name) => new TextDecoder().decode(await readBytes(name));
const readJson = remembered(async (name) => JSON.parse(await readText(name)));

/** The inverse of `Parcels.of_integers`. */
async function readIntegers(name) {
  const bytes = await readBytes(name);
  const count = bytes.length / 4;
  const numbers = new Int32Array(count);
  for (let at = 0; at < count; at++) {
    const folded =
      bytes[at] | (bytes[count + at] << 8) | (bytes[2 * count + at] << 16) | (bytes[3 * count + at] << 24);
    numbers[at] = (folded >>> 1) ^ -(folded & 1);
  }
  return numbers;
}

/** The inverse of `Strokes.packed`, with a box round each line. Lines come in order of weight. */
const readStrokes = remembered(async (name) => {
  const numbers = await readIntegers(name);
  const count = numbers[0];
  const step = numbers[1] / 100;
  const [sizes, weights, names, startX, startY] = [0, 1, 2, 3, 4].map((part) =>
    numbers.subarray(2 + part * count, 2 + (part + 1) * count),
  );
  const moves = (numbers.length - 2 - 5 * count) / 2;
  const x = new Float32Array(moves + count);
  const y = new Float32Array(moves + count);
  const offsets = new Int32Array(count + 1);
  const boxes = new Float32Array(4 * count);
  let [firstX, firstY, point, move] = [0, 0, 0, 2 + 5 * count];
  for (let line = 0; line < count; line++) {
    let east = (firstX += startX[line]);
    let north = (firstY += startY[line]);
    let west = Infinity, south = Infinity, right = -Infinity, top = -Infinity;
    for (let along = 0; along < sizes[line]; along++, point++) {
      if (along) {
        east += numbers[move];
        north += numbers[moves + move++];
      }
      x[point] = east * step;
      y[point] = north * step;
      west = Math.min(west, x[point]);
      south = Math.min(south, y[point]);
      right = Math.max(right, x[point]);
      top = Math.max(top, y[point]);
    }
    offsets[line + 1] = point;
    boxes[4 * line] = west;
    boxes[4 * line + 1] = south;
    boxes[4 * line + 2] = right;
    boxes[4 * line + 3] = top;
  }
  return { count, x, y, offsets, boxes, weights, names };
});

/** All that a map needs, from what `Scene.data` gives. */
async function readScene({ parcel, span }) {
  const scene = await readJson(parcel);
  const [streets, names, tiles, rings, ...strokes] = await Promise.all([
    readStrokes(scene.ground.streets),
    readJson(scene.ground.names),
    readJson(scene.tiles),
    scene.rings && readStrokes(scene.rings),
    ...scene.layers.map((layer) => readStrokes(layer.strokes)),
  ]);
  const layers = scene.layers.map((layer, at) => ({ ...layer, strokes: strokes[at] }));
  return { ...scene, span, streets, streetNames: names.streets, towns: names.towns, tiles, rings, layers };
}

const middleOf = (box) => [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2];
const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const percent = (share) => `${Math.round(100 * share)}%`;
