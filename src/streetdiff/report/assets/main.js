// Start the page. Its text and tables stand without any of this.

const modelMenu = byId("model");
let currentModel = () => modelMenu?.value;
let explorer = null;

function showModel({ model }) {
  if (!modelMenu) return;
  const known = [...modelMenu.options].find(({ value }) => folded(value) === folded(model ?? ""));
  modelMenu.value = (known ?? modelMenu.options[0]).value;
  if (model && !known) unknown.push(`This study has no model “${model}”, so the page shows ${modelMenu.value}.`);
  for (const part of all("[data-model]")) part.hidden = part.dataset.model !== modelMenu.value;
}

/** A link within the page opens the fold that it leads to, and leaves the address alone. */
function followLink(event) {
  const link = event.target.closest('a[href^="#"]:is([data-pair], [data-fold])');
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const pair = new URLSearchParams(link.hash.slice(1));
  if (link.matches("[data-pair]")) return explorer?.open(pair.get("a"), pair.get("b"));
  const fold = byId(link.hash.slice(1)).closest("details");
  fold.open = true;
  fold.scrollIntoView();
  fold.querySelector("summary").focus({ preventScroll: true });
}

document.documentElement.classList.add("has-script");
startTables();
startSaving();
startMaps();
document.addEventListener("click", followLink);
followers.push(showModel);
modelMenu?.addEventListener("change", () => goTo({ model: modelMenu.value }));
if (byId("explorer")) {
  const data = await readJson(byId("explorer").dataset.parcel);
  currentModel = () => modelMenu?.value ?? data.models[0];
  explorer = new Explorer(byId("explorer"), data, currentModel);
  followers.push((state) => explorer.follow(state));
}
followers.push(async () => {
  for (const panel of panels.values()) await panel.load();
}, (state) => showShades(state, currentModel()), showChosenTile);
await followAddress();

// A link that was sent to someone opens at what it names.
const linked = panels.get(address().map);
if (linked) {
  linked.figure.closest("details")?.setAttribute("open", "");
  linked.reveal("center");
} else if (address().a) explorer?.reveal();
