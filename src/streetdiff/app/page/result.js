// One result: its report, its downloads and its command. Or its progress, or why it has none.
import { box, button, download, element, fill, hint } from "./dom.js";
import { follow, problemOf } from "./following.js";
import { reopen } from "./forms.js";
import { problemSlot, showProblem } from "./messages.js";
import { fetched, named, remove } from "./server.js";

/** Without buttons for remedies, since their controls are on the form. */
const plainly = ({ parts }) =>
  parts.map((part) =>
    part.option ? `“${part.option.replace("_", " ")}” ${part.value}`.trim() : part,
  );

function finished({ name, title, command, folder, form, problem }, slot) {
  const saver = (text, file) =>
    button(text, async ({ target }) => {
      target.disabled = true;
      try {
        download(
          await (await fetched(`${named("results", name)}/${file}`)).blob(),
          `${name}-${file}`,
        );
      } catch (error) {
        showProblem(slot, error);
      }
      target.disabled = false;
    });
  const repeating = element(
    "div",
    { className: "field", hidden: true },
    command && [
      box(
        "line",
        hint("This command gives the same result:"),
        button("Copy", () => navigator.clipboard.writeText(command), "quiet"),
      ),
      element("code", { className: "command" }, command),
    ],
    hint("All its files are in ", element("code", {}, folder)),
  );
  const more = button(
    "Command and folder",
    () => {
      more.ariaExpanded = !(repeating.hidden = !repeating.hidden);
    },
    "",
    { "aria-expanded": false },
  );
  document.title = `${title} · streetdiff`;
  if (problem) fill(slot, "Part of the study failed, and this is the rest.\n", plainly(problem));
  return [
    box(
      "line result-bar",
      element("h1", {}, title),
      form && button("Change the question", () => reopen(form)),
      more,
      box(
        "line",
        hint("Download"),
        saver("Page", "report.html"),
        saver("Brief", "brief.html"),
        saver("Tables", "tables.zip"),
      ),
    ),
    repeating,
    slot,
    element("iframe", { title: "The report", src: `${named("results", name)}/report.html` }),
  ];
}

function stopped(status, slot) {
  const forget = async () => {
    await remove(named("results", status.name));
    location.hash = "#/saved";
  };
  fill(slot, plainly(problemOf(status)));
  return box(
    "column stack",
    element("h1", {}, "This study has no result"),
    slot,
    box(
      "line",
      button("Open its question", () => reopen(status.form), "main"),
      button("Remove it from the list", forget),
    ),
  );
}

export function resultScreen(name, left, show) {
  const slot = problemSlot(),
    progress = box("field");
  follow(name, progress, left).then(
    (status) => {
      if (status) show((status.state === "finished" ? finished : stopped)(status, slot));
      else if (!left.aborted) location.hash = "#/saved";
    },
    (error) => showProblem(slot, error),
  );
  return box("column stack", element("h1", {}, "Your study"), progress, slot);
}
