// The scorecard of the plan that is being drawn, and the links that would help it.
import { input, labelled } from "./controls.js";
import { box, button, capitalised, element, fill, folded, hint } from "./dom.js";
import { isSite } from "./drawing.js";
import { settingsOf } from "./forms.js";
import { overlays } from "./map.js";
import { field, worded } from "./messages.js";
import { Problem, ask, world } from "./server.js";

// While a plan is being drawn, these are no mistakes.
const UNFINISHED = ["plan_too_small", "single_roads"];

function tableOf(checks) {
  const heading = (text, scope) => element("th", { scope }, text);
  const row = ({ title, value, today, limit, passes }) =>
    element(
      "tr",
      {},
      heading(title, "row"),
      element("td", { className: passes === null ? "" : passes ? "passes" : "fails" }, value),
      element("td", {}, today),
      element("td", {}, limit),
    );
  const headings = element(
    "tr",
    {},
    ["Check", "Plan", "Today", "Limit"].map((text) => heading(text, "col")),
  );
  return element(
    "table",
    {},
    element("thead", {}, headings),
    element("tbody", {}, checks.map(row)),
  );
}

/** `accept` gets the geometry of a link that the user takes. `update` scores a plan, or null. */
export function scorecard(form, left, accept) {
  const figures = box("stack figures"),
    status = element("p", { className: "hint", role: "status" });
  const node = field(
    "scorecard",
    "section",
    box("line", element("h2", { className: "grows" }, "Scorecard"), status),
    figures,
  );
  const [ground, marks] = [L.layerGroup().addTo(overlays), L.layerGroup().addTo(overlays)];
  node.classList.add("scorecard");
  let wanted = null,
    isAsking = false;

  function show(card) {
    const line = (geometry, className, style) =>
      L.geoJSON(geometry, { className, interactive: false, fill: false, ...style });
    ground.clearLayers();
    line(card.shapes.replaced, "replaced", { weight: 4, opacity: 0.75 })
      .addTo(ground)
      .bringToBack();
    if (!card.has_outline)
      line(card.shapes.outline, "outline", { weight: 1.5, dashArray: "2 5" }).addTo(ground);
    const links = card.links.map((link, at) => {
      const geometry = { type: "LineString", coordinates: card.shapes.link[at].coordinates[0] };
      const take = () => accept(geometry),
        title = `Add link ${link.rank}`;
      const mark = button(`+${link.rank}`, take, "", { title });
      L.DomEvent.disableClickPropagation(mark);
      const middle = line(geometry, "suggested", { weight: 4, dashArray: "6 7" })
        .addTo(marks)
        .getBounds()
        .getCenter();
      L.marker(middle, {
        icon: L.divIcon({ className: "link-mark", html: mark, iconSize: [28, 28] }),
      }).addTo(marks);
      const gain = `${link.length_m}: detour ${link.detour_before} to ${link.detour_after}, reach ${link.reach_km_before} to ${link.reach_km_after}`;
      return element(
        "li",
        { className: "line" },
        element("span", { className: "grows" }, gain),
        button(title, take),
      );
    });
    fill(
      figures,
      element("p", {}, card.lead),
      tableOf(card.checks),
      links.length > 0 && [
        element("h3", {}, "Links that would help"),
        element("ul", { className: "links" }, links),
      ],
      card.notes.map((note) => element("p", { className: "caution" }, worded(note))),
      hint(card.caption, " ", links.length > 0 && card.links_caption, " ", card.terms),
    );
  }

  // One plan is scored at a time, and the next is whichever is the latest by then.
  async function catchUp() {
    isAsking = true;
    let scored, outcome;
    while (wanted && wanted !== scored && !left.aborted) {
      scored = wanted;
      outcome = await ask("scorecard", scored).catch((error) => error);
    }
    isAsking = false;
    if (!wanted || left.aborted) return;
    node.ariaBusy = false;
    fill(status);
    if (!(outcome instanceof Error)) return show(outcome);
    if (!(outcome instanceof Problem)) throw outcome;
    ground.clearLayers();
    fill(
      figures,
      UNFINISHED.includes(outcome.code) &&
        hint(
          `Keep drawing. Its streets cover ${outcome.values.area_ha.toFixed(1)} ha, which is too little for a scorecard.`,
        ),
    );
    if (!figures.hasChildNodes()) fill(node.problem, worded(outcome));
  }

  function update(plan) {
    const hasStreets = plan && !plan.features.every(isSite);
    wanted = hasStreets && {
      ...settingsOf(form),
      city: form.cities[0],
      label: plan.label,
      features: plan.features,
      limits: form.limits,
    };
    if (wanted && !isAsking) catchUp();
    marks.clearLayers();
    fill(node.problem);
    node.ariaBusy = Boolean(wanted);
    fill(status, wanted && "Scoring…");
    for (const link of figures.querySelectorAll(".links button")) link.disabled = true;
    if (wanted) return;
    ground.clearLayers();
    fill(figures, hint("It appears once the plan has streets, and follows each edit."));
  }

  return { node, update };
}

export function limitsField(form, changed) {
  const inputs = box("two");
  form.limits ??= {};
  world.then(({ checks }) =>
    fill(
      inputs,
      Object.entries(checks).map(([name, { title, unit, is_most }]) =>
        labelled(
          `${capitalised(title)}, at ${is_most ? "most" : "least"}${unit && ` (${unit})`}`,
          input(form.limits, name, changed, { type: "number", step: "any" }),
        ),
      ),
    ),
  );
  return folded("Your town's own limits", field("limits", "div", inputs));
}
