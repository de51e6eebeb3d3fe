// The marks and names on a map. Those that would cover each other move aside, as in labels.py.

const NAMES_FROM_SCALE = 0.45; // of streets
const MARK_RADIUS = 10;
const WAYS = [90, 270, 0, 180, 45, 135, 315, 225, 20, 160, 340, 200].map((degrees) => [Math.cos, Math.sin].map((part) => part((degrees * Math.PI) / 180)));
const [ALL_NAMES, SOME_NAMES] = [0.2, 0.1]; // of a map that its areas' names may cover
const clamp = (value, least, most) => Math.max(Math.min(value, most), least);

/** A frame, and the boxes that are taken in it. */
class Room {
  taken = [];

  constructor(frame) {
    this.frame = frame;
  }

  /** Takes a box of this half width and height, if it is free and in the frame. */
  takes([x, y], [across, up]) {
    const box = [x - across, y - up, x + across, y + up];
    const isInside = holds(this.frame, [box[0] + 0.1, box[1] + 0.1]) && holds(this.frame, [box[2] - 0.1, box[3] - 0.1]);
    return isInside && !this.taken.some((other) => meets(box, other)) && this.taken.push(box) > 0;
  }

  /** The middle of the nearest free box, up to `reach` from the spot, or null. */
  place(spot, half, reach) {
    const inside = (point) => point.map((at, axis) => clamp(at, this.frame[axis] + half[axis], this.frame[axis + 2] - half[axis]));
    if (this.takes(inside(spot), half)) return inside(spot);
    for (let gap = 0; gap < reach; gap += 8) {
      for (const way of WAYS) {
        const middle = inside(spot.map((at, axis) => at + way[axis] * (gap + half[axis])));
        if (this.takes(middle, half)) return middle;
      }
    }
    return null;
  }
}

/** The longest straight piece of a line: its middle, its angle upright, and the line's length. */
function longestPiece({ x, y, offsets }, line, to) {
  let [best, longest, total] = [offsets[line], 0, 0];
  for (let point = offsets[line]; point < offsets[line + 1] - 1; point++) {
    const length = Math.hypot(x[point + 1] - x[point], y[point + 1] - y[point]);
    total += length;
    if (length > longest) [best, longest] = [point, length];
  }
  const angle = Math.atan((y[best] - y[best + 1]) / (x[best + 1] - x[best] || 1e-6));
  const spot = [to.x((x[best] + x[best + 1]) / 2), to.y((y[best] + y[best + 1]) / 2)];
  return { spot, angle, length: total * to.scale };
}

/** The part of a view that is seen, less its buttons and its scale. */
function roomIn({ width, height, padding }) {
  const [left, top] = padding ?? [0, 0];
  const [right, bottom] = [width - left, height - top];
  const room = new Room([left + 2, top + 2, right - 2, bottom - 2]);
  room.taken.push([left, bottom - 30, left + (padding ? 110 : width / 4 + 14), bottom]);
  if (padding) room.taken.push([left, top, left + 44, top + 76], [right - 86, top, right, top + 42]);
  return room;
}

/** From a label that has moved to what it names. */
function paintLeader(pen, spot, middle, half, colour) {
  const start = spot.map((at, axis) => clamp(at, middle[axis] - half[axis], middle[axis] + half[axis]));
  if (Math.hypot(start[0] - spot[0], start[1] - spot[1]) < 2) return;
  pen.shape((path) => [path.moveTo(...start), path.lineTo(...spot)], { stroke: colour });
  pen.shape((path) => path.arc(...spot, 2, 0, 2 * Math.PI), { fill: colour });
}

/** Of too many names for the map, the first are written, and the map says so. */
function paintAreaNames(pen, names, room, theme, isLive) {
  const look = { size: names.length > 12 ? 11 : 13, weight: 700, halo: theme.ground };
  const labels = names.map(([name, spot, isSetOff]) => {
    const text = name.length > 28 ? `${name.slice(0, 14)}…${name.slice(-13)}` : name;
    return { text, spot, colour: isSetOff ? theme.ink : theme.border, half: [widthOf(text, look) / 2 + 2, look.size / 2 + 1] };
  });
  const [width, height] = sizeOf(room.frame);
  let sum = 0;
  const covered = labels.map(({ half }) => (sum += (4 * half[0] * half[1]) / (width * height)));
  const count = sum > ALL_NAMES ? Math.max(covered.filter((share) => share <= SOME_NAMES).length, 1) : labels.length;
  if (count < labels.length) {
    const text = `${count} of ${labels.length} are named${isLive ? ". Zoom in for more" : ""}`;
    const middle = room.place(room.frame.slice(2), [widthOf(text, { size: 11 }) / 2 + 4, 9], height);
    if (middle) pen.text(text, ...middle, { size: 11, colour: theme.muted, halo: theme.ground });
  }
  const placed = labels.slice(0, count).map((label) => ({ ...label, middle: room.place(label.spot, label.half, Math.max(width, height)) ?? label.spot }));
  for (const { spot, middle, half } of placed) paintLeader(pen, spot, middle, half, theme.border);
  for (const { text, middle, colour } of placed) pen.text(text, ...middle, { ...look, colour });
}

/** Each name once, along one of its lines. `lettersPx` is how long a line must be for each letter. */
function paintLineNames(pen, strokes, names, lines, to, room, look, lettersPx) {
  const written = new Set([""]);
  for (const line of lines) {
    const text = names[strokes.names[line]];
    if (written.has(text)) continue;
    const { spot, angle, length } = longestPiece(strokes, line, to);
    if (length <= lettersPx * text.length) continue;
    const half = [Math.cos, Math.sin].map((part) => (Math.abs(part(angle)) * widthOf(text, look)) / 2 + 6);
    if (!room.takes(spot, half)) continue;
    pen.text(text, ...spot, { ...look, angle });
    written.add(text);
  }
}

function paintWords(pen, scene, lines, to, view, theme) {
  const room = roomIn(view);
  const inView = (named) => named.map(([name, x, y, isSetOff]) => [name, [to.x(x), to.y(y)], isSetOff]).filter(([, spot]) => holds(room.frame, spot));
  const ink = { colour: theme.ink, halo: theme.ground };
  const markHalf = [MARK_RADIUS, MARK_RADIUS];
  const marks = scene.places.map(({ box }) => {
    const isLarge = (box[2] - box[0]) * to.scale > 70; // then the mark leaves the streets clear
    if (isLarge) pen.shape((path) => traceBox(path, box, to), { stroke: theme.ink, width: 1.5 });
    const [east, north] = isLarge ? [box[0], box[3]] : middleOf(box);
    const spot = [to.x(east), to.y(north)];
    const middle = (holds(room.frame, spot) && room.place(spot, markHalf, 40)) || spot;
    paintLeader(pen, spot, middle, markHalf, theme.ink);
    return middle;
  });
  const areas = inView(scene.names);
  paintAreaNames(pen, areas, room, theme, Boolean(view.padding));
  for (const { strokes, names, colour } of to.scale >= NAMES_FROM_SCALE / 4 ? scene.layers : []) {
    if (names) paintLineNames(pen, strokes, names, linesIn(strokes, to.box), to, room, { ...ink, colour, size: 11.5, weight: 700 }, 1);
  }
  // Towns only help to find one's way, so they give way to the rest.
  for (const [name, spot] of areas.length > 12 ? [] : inView(scene.towns)) {
    const isLargest = name === scene.towns[0][0];
    const look = { ...ink, size: isLargest ? 14 : 12, weight: isLargest ? 700 : 600 };
    const half = [widthOf(name, look) / 2 + (isLargest ? 2 : 18), isLargest ? 8 : 25];
    const middle = isLargest ? room.place(spot, half, 24) : room.takes(spot, half) && spot;
    if (middle) pen.text(name, ...middle, look);
  }
  if (to.scale >= NAMES_FROM_SCALE) paintLineNames(pen, scene.streets, scene.streetNames, lines, to, room, { ...ink, size: 11.5 }, 4);
  return marks.map(([x, y], at) => {
    pen.shape((path) => path.arc(x, y, MARK_RADIUS, 0, 2 * Math.PI), { fill: theme.ink, stroke: theme.ground, width: 1.5 });
    pen.text(String(at + 1), x, y + 0.5, { colour: theme.ground, weight: 700 });
    return [to.box[0] + x / to.scale, to.box[3] - y / to.scale];
  });
}
