// Inputs that keep one value of an object. `changed` is called after each change.
import { box, element, fill, randomName } from "./dom.js";
import { keep } from "./forms.js";

function bound(input, values, name, changed) {
  const isSwitch = input.type === "checkbox";
  const show = (value) =>
    isSwitch ? (input.checked = Boolean(value)) : (input.value = value ?? "");
  const read = () => {
    if (isSwitch) return input.checked;
    return input.type === "number" ? (input.value ? input.valueAsNumber : null) : input.value;
  };
  const store = () => {
    values[name] = read();
    keep();
  };
  input.dataset.option = name;
  input.addEventListener("input", store);
  input.addEventListener("change", () => {
    store();
    changed();
  });
  input.addEventListener("remedy", ({ detail }) => {
    show(detail);
    store();
    changed();
  });
  show(values[name]);
  return input;
}

export const labelled = (title, input) => element("label", { className: "control" }, title, input);

export function input(values, name, changed, properties = {}) {
  return bound(element("input", { autocomplete: "off", ...properties }), values, name, changed);
}

export function toggle(title, values, name, changed) {
  return element(
    "label",
    { className: "switch" },
    input(values, name, changed, { type: "checkbox" }),
    title,
  );
}

/** `offer` gives it its choices, as pairs of a value and a title. */
export function list(values, name, changed, choices = []) {
  const select = bound(element("select"), values, name, changed);
  select.offer = (pairs) => {
    const chosen = values[name] ?? "";
    const all =
      pairs.some(([value]) => value === chosen) || !chosen ? pairs : [...pairs, [chosen, chosen]];
    fill(
      select,
      all.map(([value, title]) => element("option", { value }, title)),
    ).value = chosen;
  };
  select.offer(choices);
  return select;
}

export const choicesOf = (names, none) => [["", none], ...names.map((name) => [name, name])];

/** A text box with a list under it. `search` gives options with a `title` and perhaps a `detail`. */
export function combobox({ label, placeholder, search, pick, none }) {
  const id = `list-${randomName()}`;
  const options = element("ul", {
    id,
    className: "options",
    role: "listbox",
    "aria-label": label,
    hidden: true,
    tabIndex: 0,
  });
  const status = element("p", { className: "hint", role: "status" });
  const text = element("input", {
    placeholder,
    autocomplete: "off",
    spellcheck: false,
    role: "combobox",
    "aria-label": label,
    "aria-autocomplete": "list",
    "aria-controls": id,
    "aria-expanded": false,
  });
  let found = [],
    at = 0,
    searching = null,
    searched = null;

  function show(isOpen) {
    options.hidden = !(isOpen && found.length);
    text.setAttribute("aria-expanded", !options.hidden);
    [...options.children].forEach((item, number) =>
      item.setAttribute("aria-selected", number === at),
    );
    if (options.hidden) return text.removeAttribute("aria-activedescendant");
    text.setAttribute("aria-activedescendant", `${id}-${at}`);
    options.children[at].scrollIntoView({ block: "nearest" });
  }

  function choose(option) {
    [found, searched, text.value] = [[], null, ""];
    show(false);
    pick(option);
  }

  // One search runs at a time, and the next is for whatever has been typed by then.
  async function catchUp() {
    while (searched !== text.value) {
      searched = text.value;
      found = await search(searched).catch(() => []);
    }
    [at, searching] = [0, null];
    status.textContent = found.length || !searched ? "" : none;
    fill(
      options,
      found.map((option, number) =>
        element(
          "li",
          { id: `${id}-${number}`, role: "option", onclick: () => choose(option) },
          option.title,
          option.detail && element("small", {}, option.detail),
        ),
      ),
    );
    show(document.activeElement === text);
  }

  const update = () => (searching ??= Promise.resolve().then(catchUp));
  text.oninput = update;
  text.onclick = () => {
    searched = null;
    update();
  };
  text.onblur = () => show(false);
  options.onmousedown = (event) => event.preventDefault(); // the text box keeps the focus
  text.onkeydown = async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") show(false);
    if (!step && event.key !== "Enter") return;
    event.preventDefault();
    const wasOpen = !options.hidden;
    await (wasOpen ? searching : update());
    if (options.hidden) return;
    if (!step) return (wasOpen || text.value) && choose(found[at]);
    if (wasOpen) at = (at + step + found.length) % found.length;
    show(true);
  };
  return Object.assign(box("stack", box("combobox", text, options), status), { text });
}
