// The plans of a city: the list of them, the one that is being drawn, and dropped drawings.
import { box, button, download, element, fill, hint } from "./dom.js";
import { drawingTools, featureOf, isSite } from "./drawing.js";
import { filePicker, nameOf } from "./dropping.js";
import { freeLabel, keep, settingsOf } from "./forms.js";
import { goTo, map } from "./map.js";
import { field, showProblem, worded } from "./messages.js";
import { Plan } from "./plan.js";
import { pointIn, readingControls } from "./reading.js";
import { limitsField, scorecard } from "./scorecard.js";
import { Problem, ask, named, remove } from "./server.js";

const CLOSE_ZOOM = 14.5;

/** `action` is the button that asks for the report. */
export function planEditor(form, left, action) {
  const rows = element("ul", { className: "cards" }),
    dropped = element("ul", { className: "cards" }),
    notice = hint();
  const list = field("plans", "section", element("h2", {}, "The plans"), rows, dropped);
  const card = scorecard(form, left, (link) =>
    change((plan) => plan.edit([...plan.features, featureOf(link)])),
  );
  const tools = drawingTools({
    edited: (features) => change((plan) => plan.edit(features)),
    undo: () => change((plan) => plan.undo()),
    redo: () => change((plan) => plan.redo()),
    left,
  });
  let plans = [],
    active = null,
    city = null;
  form.left_out ??= [];
  form.drawings ??= [];

  const isInReport = (plan) =>
    plan.name && !plan.features.every(isSite) && !(plans[1] && form.left_out.includes(plan.name));

  function record() {
    form.plans = plans.filter(isInReport).map((plan) => plan.name);
    form.active = active?.name;
    action.textContent =
      form.plans.length > 1 ? `Set ${form.plans.length} plans side by side` : "Make the report";
    keep();
  }

  async function save(plan) {
    try {
      const isCopy = await plan.save({
        ...settingsOf(form),
        question: "fit",
        cities: form.cities,
        limits: form.limits,
      });
      fill(list.problem);
      if (isCopy) {
        fill(
          notice,
          "This plan was changed in another tab or program, so your edit is kept as a copy. Reload to see both.",
        );
        showRows();
      }
    } catch (error) {
      showProblem(list.problem, error);
      const file = () =>
        new Blob([JSON.stringify({ type: "FeatureCollection", features: plan.features })]);
      list.problem.append(
        " The last edit is not saved. ",
        button("Download the plan", () => download(file(), "plan.geojson")),
      );
    }
    if (city) record();
  }

  function showActive() {
    card.update(active);
    tools.show(active?.features ?? [], {
      canUndo: active?.earlier.length,
      canRedo: active?.later.length,
    });
  }

  function change(how) {
    const before = active.features;
    how(active);
    if (active.features === before) return;
    showActive();
    save(active);
  }

  function activate(plan) {
    active = plan;
    if (!plans.includes(plan)) plans.push(plan);
    const isInView = () => map.getZoom() >= CLOSE_ZOOM && map.getBounds().contains(plan.bounds);
    if (plan.features.length && !isInView()) goTo(plan.bounds.pad(0.25));
    showRows();
    showActive();
    record();
  }

  function add(features = [], label = "Plan 1") {
    plans = plans.filter((plan) => plan.name || plan.features.length);
    const plan = new Plan({ label: freeLabel(label, plans), features });
    activate(plan);
    if (features.length) save(plan);
  }

  async function discard(plan) {
    await plan.saving;
    if (plan.name) await remove(named("plans", plan.name));
    fill(
      notice,
      plan.name && `${plan.label} was moved to the folder plans/removed. `,
      plan.name &&
        button(
          "Bring it back",
          () => {
            fill(notice);
            add(plan.features, plan.label);
          },
          "quiet",
        ),
    );
    plans = plans.filter((one) => one !== plan);
    form.left_out = form.left_out.filter((name) => name !== plan.name);
    if (plans.length) activate(plans.includes(active) ? active : plans[0]);
    else add();
  }

  function rowOf(plan) {
    const name = element("input", {
      className: "name grows",
      value: plan.label,
      "aria-label": "Name of the plan",
    });
    name.onchange = () => {
      row.label = plan.label = name.value.trim() || plan.label;
      if (plan.name) save(plan);
      if (plan === active) card.update(plan);
    };
    const inReport = element("input", {
      type: "checkbox",
      checked: !form.left_out.includes(plan.name),
      title: "In the report",
      "aria-label": `Put ${plan.label} in the report`,
    });
    inReport.onchange = () => {
      form.left_out = [
        ...form.left_out.filter((one) => one !== plan.name),
        ...(inReport.checked || !plan.name ? [] : [plan.name]),
      ];
      record();
    };
    const row = field(
      `plan ${plan.name}`,
      "li",
      box(
        "line",
        plans.length > 1 && inReport,
        name,
        plan === active
          ? button("Copy", () => add(plan.features, plan.label), "quiet")
          : button("Edit", () => activate(plan), "quiet"),
        button(
          "Remove",
          () => discard(plan).catch((error) => showProblem(list.problem, error)),
          "quiet",
        ),
      ),
    );
    row.classList.toggle("is-active", plan === active);
    return Object.assign(row, { label: plan.label });
  }

  const showRows = () => fill(rows, plans.map(rowOf));

  /** A dropped drawing stays in the list until it can be read, and then becomes a plan. */
  function readDrawing(choice) {
    const forget = () => {
      form.drawings = form.drawings.filter((one) => one !== choice);
      keep();
      node.remove();
    };
    const reading = readingControls(choice, "plan", read, () => map.getCenter()),
      said = hint();
    const node = field(
      choice.file,
      "li",
      box(
        "line",
        element("strong", { className: "grows" }, nameOf(choice.file)),
        button("Remove", forget, "quiet"),
      ),
      said,
    );
    async function read() {
      fill(node.problem);
      fill(said, "Reading…");
      try {
        const found = await ask(
          "drawing",
          { ...settingsOf(form), city: form.cities[0], drawing: choice },
          { signal: left },
        );
        if (!node.isConnected) return;
        forget();
        add(found.features, found.label);
        fill(
          notice,
          found.notes.map((note) => [`${found.label}: `, worded(note), " "]),
        );
      } catch (error) {
        fill(said);
        choice.point = pointIn(error) ?? choice.point;
        showProblem(node.problem, error);
        reading.open = true;
      }
    }
    node.append(reading);
    dropped.append(node);
    return read();
  }

  const picker = filePicker(list, {
    title: "From a drawing",
    about: "DXF, KML or GIS.",
    isWanted: () => true,
    take: async (files) => {
      for (const file of files) await readDrawing(form.drawings[form.drawings.push({ file }) - 1]);
      keep();
    },
  });
  picker.prepend(button("New plan", () => add(active.features.filter(isSite))));
  list.problem.before(picker, notice);
  const node = element(
    "div",
    { className: "stack", hidden: true },
    list,
    card.node,
    limitsField(form, () => card.update(active)),
  );

  /** Its plans are those that lie on its streets, whichever file they were drawn on. */
  async function setCity(preview) {
    const streets = (city = preview)?.streets;
    [node.hidden, plans, active] = [!streets, [], null];
    tools.setStreets(null);
    showActive();
    fill(dropped);
    if (!streets) return;
    const saved = await ask("plans").catch((error) => showProblem(list.problem, error));
    if (city !== preview || left.aborted) return;
    const isHere = (plan) =>
      plan.features.length
        ? streets.bounds.pad(0.1).intersects(plan.bounds)
        : plan.name === form.active;
    plans = (saved ?? []).map((one) => new Plan(one)).filter(isHere);
    tools.setStreets(streets);
    if (plans.length) activate(plans.find((plan) => plan.name === form.active) ?? plans[0]);
    else add();
    form.drawings.forEach(readDrawing);
  }

  async function saved() {
    await Promise.all(plans.filter((plan) => plan.isUnsaved).map(save));
    if (plans.some((plan) => plan.isUnsaved))
      throw new Problem("A plan could not be saved, so its report would be of an earlier edit.");
    record();
  }

  return { node, setCity, saved };
}
