// What was entered for each question. A tab keeps it through a reload, and through Back.
import { QUESTIONS } from "./questions.js";

const forms = JSON.parse(sessionStorage.getItem(location.pathname) ?? "{}");

export function keep() {
  sessionStorage.setItem(location.pathname, JSON.stringify(forms));
}

/** That of a question, or of "home" for the cities that were chosen before any. */
export function formOf(question) {
  const command = QUESTIONS[question]?.command ?? "describe";
  return (forms[question] ??= { question, command, cities: [], others: [] });
}

/** Fill a question's form as it was once sent, and go there. */
export function reopen(saved, more = {}) {
  const question = saved?.question in QUESTIONS ? saved.question : "fit";
  delete forms[question];
  Object.assign(formOf(question), structuredClone(saved), { running: null }, more);
  keep();
  location.hash = `#/ask/${question}`;
}

/** Empty a question's form. Results and plans stay. */
export function clear(question) {
  delete forms[question];
  keep();
  dispatchEvent(new Event("hashchange"));
}

/** Hand the first screen's cities to a question, unless it has had these already. */
export function takeChosenCities(question) {
  const form = formOf(question),
    chosen = structuredClone(formOf("home").cities);
  const ids = chosen.map((card) => card.id).join();
  if (!ids || form.taken === ids) return;
  const count = QUESTIONS[question].many ? chosen.length : 1;
  form.cities = chosen.slice(0, count);
  form.others = QUESTIONS[question].others ? chosen.slice(count) : [];
  form.taken = ids;
  keep();
}

/** The part of a form that says how its cities are read. */
export function settingsOf(form) {
  const { command, network, area, size, all_tiles, tile_size, boundary, osm } = form;
  return { command, network, area, size, all_tiles, tile_size, boundary, osm };
}

/** A name that none of these cities or plans has, and that the server takes as one. */
export function freeLabel(wanted, others) {
  const plain = wanted.replaceAll("=", " ").replace(/^[-+@\s]+/, "") || "Unnamed";
  const stem = plain.replace(/ \d\d?$/, "");
  let label = plain;
  for (let number = 2; others.some((one) => one.label === label); number++)
    label = `${stem} ${number}`;
  return label;
}
