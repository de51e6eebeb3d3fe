// The screen of one question: its fields, and the button that asks it.
import { cityField } from "./cities.js";
import { box, button, element, fill, hint } from "./dom.js";
import { daysField, districtFields, settingsFields } from "./fields.js";
import { follow, problemOf } from "./following.js";
import { clear, formOf, keep } from "./forms.js";
import { offerCities, resetMap } from "./map.js";
import { fieldAtFault, problemSlot, reveal, showProblem } from "./messages.js";
import { planEditor } from "./plans.js";
import { QUESTIONS } from "./questions.js";
import { Problem, ask, named, remove } from "./server.js";

function checkFilled(form) {
  const unread = [...document.querySelectorAll("[data-field]")].find((one) => one.failure);
  if (unread) throw Object.assign(unread.failure, { field: unread.dataset.field });
  if (form.question !== "equity" || !form.cities.length) return;
  if (!form.districts)
    throw new Problem({ field: "districts", parts: ["Give a file of the city's districts."] });
  if (!form.by && !form.indicators)
    throw new Problem({ field: "by", parts: ["Choose the figure to test."] });
}

function askingBar(form, left, prepare) {
  const slot = problemSlot(),
    progress = box("field");
  const action = button(QUESTIONS[form.question].action, () => attempt(start), "main");

  async function start() {
    for (const old of document.querySelectorAll(".problem[data-of-study]")) fill(old);
    checkFilled(form);
    await prepare?.();
    form.running = (await ask("results", form)).name;
    keep();
    await wait();
  }

  async function wait() {
    const name = form.running;
    action.hidden = true;
    let status;
    try {
      status = await follow(name, progress, left);
    } finally {
      if (!left.aborted) form.running = null;
      keep();
    }
    if (status?.state === "finished") location.hash = `#/${named("result", name)}`;
    if (status?.state !== "stopped") return;
    await remove(named("results", name)); // the form has all that was entered
    throw new Problem(problemOf(status));
  }

  async function attempt(work) {
    action.disabled = true;
    try {
      await work();
    } catch (error) {
      const place = (error.parts && fieldAtFault(error)?.problem) || slot;
      showProblem(place, error, true);
      reveal(place);
    }
    action.disabled = action.hidden = false;
  }

  if (form.running) attempt(wait);
  return Object.assign(box("asking", slot, progress, action), { action });
}

export function askScreen(name, left) {
  const question = QUESTIONS[name],
    form = formOf(name),
    isFit = name === "fit";
  resetMap({ isForPlans: isFit });
  const about = hint(question.about),
    days = name === "change" && daysField(form);
  const bar = askingBar(form, left, () => editor && editor.saved());
  const editor = isFit && planEditor(form, left, bar.action);
  let cities, others;

  function changed() {
    const [first, second] = form.cities;
    if (days) days.hidden = !first || Boolean(second) || ["file", "sample"].includes(first.kind);
    if (isFit) about.hidden = Boolean(first);
    const isOpen = !first || question.many || question.others;
    offerCities(isOpen ? (card) => (first && question.others ? others : cities).add(card) : null);
  }

  cities = cityField(form, "cities", {
    title: question.many ? (days ? "The city, at each time" : "The cities") : "The city",
    label: "Type a city's name",
    many: question.many,
    isOrdered: Boolean(days),
    left,
    changed,
    onPreview: editor ? editor.setCity : null,
  });
  others = question.others && cityField(form, "others", { ...question.others, many: true, left });
  const reload = () => {
    cities.reload();
    others?.reload();
  };
  return [
    element("h1", {}, question.title),
    about,
    cities,
    others,
    days,
    editor && editor.node,
    form.command === "within" && districtFields(form, left),
    settingsFields(form, left, reload),
    box(
      "line",
      button("Empty the form", () => clear(name), "quiet"),
    ),
    bar,
  ];
}
