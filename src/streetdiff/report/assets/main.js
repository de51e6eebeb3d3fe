// Start the page. Its text and tables stand without any of this.

const modelMenu = byId("model");
let currentModel = () => modelMenu?.value;
let explorer = null;

function showModel({ model }) {
  if (!modelMenu) return;
  modelMenu.value = [...modelMenu.options].some(({ value }) => value === model) ? model : modelMenu.options[0].value;
  for (const part of all("[data-model]")) part.hidden = part.dataset.model !== modelMenu.value;
}

document.documentElement.classList.add("has-script");
startTables();
startSaving();
startMaps(() => currentModel());
followers.push(showModel);
modelMenu?.addEventListener("change", () => goTo({ model: modelMenu.value }));
if (byId("explorer")) {
  const data = await readJson(byId("explorer").dataset.parcel);
  currentModel = () => modelMenu?.value ?? data.models[0];
  explorer = new Explorer(byId("explorer"), data, currentModel);
  followers.push((state) => explorer.follow(state));
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[data-pair]");
    if (!link || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const pair = new URLSearchParams(link.hash.slice(1));
    explorer.open(pair.get("a"), pair.get("b"));
  });
}
followers.push(async () => {
  for (const panel of panels.values()) await panel.load();
}, showChosenTile);
await followAddress();

// A link that was sent to someone opens at what it names.
const linked = panels.get(address().map);
if (linked) {
  linked.figure.closest("details")?.setAttribute("open", "");
  linked.figure.scrollIntoView();
} else if (address().a) explorer?.reveal();
