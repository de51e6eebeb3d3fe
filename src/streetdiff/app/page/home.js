// The first screen, and the list of what was saved.
import { cityField } from "./cities.js";
import { box, element, fill, hint } from "./dom.js";
import { formOf, reopen, takeChosenCities } from "./forms.js";
import { offerCities, resetMap } from "./map.js";
import { problemSlot, showProblem } from "./messages.js";
import { QUESTIONS } from "./questions.js";
import { ask, home, named } from "./server.js";

export function homeScreen(left) {
  resetMap();
  const questions = Object.entries(QUESTIONS).map(([name, { title }]) =>
    element(
      "li",
      {},
      element("a", { href: `#/ask/${name}`, onclick: () => takeChosenCities(name) }, title),
    ),
  );
  const cities = cityField(formOf("home"), "cities", {
    title: "Or start with a city",
    label: "Type a city's name",
    many: true,
    left,
  });
  offerCities(cities.add);
  return [
    element("h1", {}, "What would you like to know?"),
    element("ul", { className: "questions" }, questions),
    cities,
  ];
}

function resultRow({ name, state, title, form, asked }) {
  const cities = (form?.cities ?? []).map((card) => card.label).join(", ");
  const text = title ?? `${QUESTIONS[form?.question]?.title ?? name} ${cities}`;
  const when = new Date(asked).toLocaleString(undefined, {
    dateStyle: "medium",
    timeStyle: "short",
  });
  return element(
    "li",
    {},
    element("a", { href: `#/${named("result", name)}` }, text),
    element("small", {}, state === "finished" ? when : state),
  );
}

function planRow({ name, label, form }) {
  const open = (event) => {
    event.preventDefault();
    reopen(form, { active: name });
  };
  const city = form?.cities?.[0]?.label;
  return element(
    "li",
    {},
    element("a", { href: "#/ask/fit", onclick: open }, city ? `${label}, in ${city}` : label),
    element("small", {}, `${name}.geojson`),
  );
}

export function savedScreen() {
  const section = (title, path, row, none) => {
    const rows = box("field"),
      slot = problemSlot();
    ask(path).then(
      (found) =>
        fill(
          rows,
          found.length ? element("ul", { className: "saved" }, found.map(row)) : hint(none),
        ),
      (error) => showProblem(slot, error),
    );
    return element("section", { className: "field" }, element("h2", {}, title), rows, slot);
  };
  return box(
    "column stack",
    element("h1", {}, "Your results and plans"),
    hint("They are ordinary files, in the folder ", element("code", {}, home.folder)),
    section("Results", "results", resultRow, "None yet. Each answer is kept here."),
    section("Plans", "plans", planRow, "None yet. Each plan is kept here as you draw it."),
  );
}
