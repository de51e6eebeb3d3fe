// The product's messages. An option that one names is a button, which sets or shows its control.
import { button, element, fill } from "./dom.js";
import { Problem } from "./server.js";

const TITLES = {
  all_tiles: "keep the countryside",
  tile_size: "tile size",
  size: "width of the ground",
  osm: "an OpenStreetMap extract",
  network: "which streets",
  area: "ground",
  crs: "coordinate system",
  where: "filter",
  direction_column: "column of directions",
  district_column: "column of names",
  by: "figure to test",
  weight: "population",
  indicators: "table of figures",
  to: "other cities",
  own_ground: "its own ground",
  label: "Change the name",
};
const OF_A_PLAN = { plan_crs: "crs", plan_where: "where" };

/** Whether a suggested value is meant as it stands. Others are examples. */
function isSettable({ option, value }) {
  if (option === "where") return value.includes(" NOT IN ");
  if (option === "crs") return /^l\w+,l\w+$/.test(value);
  return (
    ["all_tiles", "own_ground"].includes(option) ||
    (["tile_size", "size", "area", "network"].includes(option) && /^[a-z\d.]+$/.test(value))
  );
}

function controlFor(option, near) {
  const selector = `[data-option="${option}"]`;
  return near.closest("[data-field]")?.querySelector(selector) ?? document.querySelector(selector);
}

export function reveal(node) {
  for (let fold = node.closest("details"); fold; fold = fold.parentElement.closest("details"))
    fold.open = true;
  node.scrollIntoView({ block: "nearest" });
}

function remedy(named, message) {
  const part = { ...named, option: OF_A_PLAN[named.option] ?? named.option };
  const isSet = isSettable(part);
  if (!isSet && /[^A-Z ]/.test(part.value)) return part.value;
  const isOwnSentence = part.option === "layer" && message.code?.endsWith("_layers");
  const title = isOwnSentence ? "Choose a layer" : (TITLES[part.option] ?? part.option);
  return button(
    isSet ? `${title} ${part.value}`.trim() : title,
    ({ target }) => {
      const control = controlFor(part.option, target);
      if (!control) return;
      reveal(control);
      control.focus();
      if (isSet)
        control.dispatchEvent(
          new CustomEvent("remedy", { detail: part.value.replace(/^"(.*)"$/, "$1") || true }),
        );
    },
    "remedy",
  );
}

export function worded(message) {
  return message.parts.map((part) => (typeof part === "string" ? part : remedy(part, message)));
}

export const problemSlot = () => element("p", { className: "problem", role: "alert" });

/** Show a refusal in a slot. A request that the page itself gave up is none. */
export function showProblem(slot, error, isOfStudy = false) {
  if (error.name === "AbortError") return;
  if (!(error instanceof Problem)) throw error;
  fill(slot, worded(error)).toggleAttribute("data-of-study", isOfStudy);
}

/** A part of a form, which gets the problems that are about it. `name` is the server's for it. */
export function field(name, tag, ...children) {
  const slot = problemSlot();
  const node = element(tag, { className: "field", "data-field": name }, ...children, slot);
  node.addEventListener("change", () => "ofStudy" in slot.dataset && fill(slot));
  return Object.assign(node, { problem: slot });
}

/** The field that a problem is about: by the server's word, by a name in it, or by an option. */
export function fieldAtFault(problem) {
  const fields = [...document.querySelectorAll("[data-field]")].filter(
    (one) => !one.closest("[hidden]"),
  );
  const text = problem.parts.filter((part) => typeof part === "string").join("");
  const options = problem.parts.map((part) => part.option);
  return (
    fields.find((one) => one.dataset.field === problem.field) ??
    fields.findLast(
      (one) =>
        one.label && (text.startsWith(`${one.label}:`) || problem.values?.label === one.label),
    ) ??
    fields.find((one) => one.fileName && text.includes(one.fileName)) ??
    fields.find((one) => options[0] === one.dataset.field) ??
    fields.find((one) => options.includes(one.dataset.field) && !one.closest("details"))
  );
}
