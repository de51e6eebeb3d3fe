// Sort tables, and move through a matrix by the arrow keys.

/** Each cell knows its place in its column's order. Cells without a value stay last. */
function sortBy(heading) {
  const isRising = heading.getAttribute("aria-sort") !== "ascending";
  const body = heading.closest("table").tBodies[0];
  const orderOf = (row) => row.cells[heading.cellIndex].dataset.order;
  const place = (row) => (orderOf(row) === "" ? Number.MAX_SAFE_INTEGER : orderOf(row) * (isRising ? 1 : -1));
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", isRising ? "ascending" : "descending");
  body.append(...[...body.rows].sort((a, b) => place(a) - place(b)));
}

/** The matrix is one stop of the Tab key. */
function moveByArrows(table) {
  const links = all("td a", table);
  links.forEach((link, at) => (link.tabIndex = at ? -1 : 0));
  table.addEventListener("keydown", (event) => {
    const [arrow, cell] = [ARROWS[event.key], event.target.closest("td")];
    if (!arrow || !cell || event.altKey) return;
    event.preventDefault();
    for (let steps = 1; steps < table.rows.length; steps++) {
      const row = table.rows[cell.parentNode.rowIndex - steps * arrow[1]];
      const next = row?.cells[cell.cellIndex + steps * arrow[0]]?.querySelector("a");
      if (!next) continue;
      [event.target.tabIndex, next.tabIndex] = [-1, 0];
      return next.focus();
    }
  });
}

function startTables() {
  for (const table of all(".table table").filter((one) => one.tBodies[0].rows.length > 1)) {
    for (const heading of all("thead th", table)) {
      const button = element("button", { type: "button", title: "Sort by this column" }, heading.textContent);
      button.addEventListener("click", () => sortBy(heading));
      heading.replaceChildren(button);
    }
  }
  all(".matrix .scroll table").forEach(moveByArrows);
}
