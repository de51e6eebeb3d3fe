// Unpack the page's data, and build elements whose text is never read as markup.
const DATA = JSON.parse(document.getElementById("data").textContent);
const UNTESTED = -32768;
const unpackedCities = new Map();

function unpack(text, Type) {
  return new Type(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
}

function cityAt(number) {
  if (!unpackedCities.has(number)) {
    const packed = DATA.cities[number];
    const columns = Object.entries(packed.properties);
    unpackedCities.set(number, {
      ...packed,
      boxes: unpack(packed.boxes, Float32Array),
      offsets: unpack(packed.offsets, Int32Array),
      streets: unpack(packed.streets, Uint8Array),
      properties: Object.fromEntries(columns.map(([name, text]) => [name, unpack(text, Float32Array)])),
    });
  }
  return unpackedCities.get(number);
}

function thousandths(text) {
  return Array.from(unpack(text, Int16Array), (value) => (value === UNTESTED ? NaN : value / 1000));
}

function quantile(values, share) {
  const sorted = Float64Array.from(values).filter(Number.isFinite).sort();
  return sorted[Math.min(Math.floor(share * sorted.length), sorted.length - 1)];
}

function showProperty(name, value) {
  const { factor, suffix } = DATA.properties[name];
  if (name.startsWith("median_") && Math.abs(value) < 100) return String(+value.toPrecision(3));
  const digits = suffix !== "%" && value * factor < 10 ? 1 : 0;
  return Number.isFinite(value) ? (value * factor).toFixed(digits) + suffix : "none";
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

