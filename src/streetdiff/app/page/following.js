// A study's progress, with Cancel.
import { box, button, element, fill, hint } from "./dom.js";
import { ask, named, remove } from "./server.js";

const POLL_MS = 200;

/** Show it in `node` until it ends. Gives its last status, or null if it was cancelled or left. */
export async function follow(name, node, left) {
  const step = element("p", { className: "grows", role: "status" }, "Starting…"),
    said = hint();
  const bar = element("progress", { "aria-label": "Progress of the study" });
  let cancelling = null;
  fill(
    node,
    box(
      "line",
      step,
      button("Cancel", () => {
        cancelling ??= remove(named("results", name));
      }),
    ),
    bar,
    said,
  );
  try {
    while (!left.aborted && !cancelling) {
      const status = await ask(named("results", name)).catch((error) => {
        if (!cancelling) throw error;
      });
      if (cancelling || left.aborted) break;
      if (!["waiting", "running"].includes(status.state)) return status;
      const isCounted = status.total > 1 && status.done < status.total;
      const doing = status.done < status.total ? status.step : "Working";
      step.textContent =
        status.state === "waiting"
          ? "Waiting for another study to end…"
          : isCounted
            ? `${doing}: ${status.done} of ${status.total}`
            : `${doing}…`;
      if (isCounted) Object.assign(bar, { max: status.total, value: status.done });
      else bar.removeAttribute("value");
      said.textContent = status.said ?? "";
      await new Promise((resume) => setTimeout(resume, POLL_MS));
    }
    await cancelling;
    return null;
  } finally {
    fill(node);
  }
}

export const problemOf = (status) =>
  status.problem ?? { parts: ["The app was stopped before this study ended."] };
