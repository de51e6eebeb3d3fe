// Files that are dropped or picked go to the app's folder, and come back as names.
import { box, button, element, fill, hint, randomName } from "./dom.js";
import { showProblem } from "./messages.js";
import { Problem, ask, fetched, home } from "./server.js";

export const nameOf = (file) => file.split("/").at(-1);

async function upload(files, say) {
  const drop = randomName();
  const large = files.find(({ file }) => file.size > home.most_bytes);
  if (large) {
    throw new Problem(
      `${large.path} is larger than the limit of ${home.most_bytes / 1e9} GB for a dropped file. Export only the part that you need.`,
    );
  }
  for (const { path, file } of files) {
    say(`Copying ${path}…`);
    const steps = path.split("/").map(encodeURIComponent).join("/");
    await fetched(`api/files/${drop}/${steps}`, { method: "PUT", body: file });
  }
  return ask(`drops/${drop}`);
}

/** The files of a dropped file or folder, each with its path from the drop. */
async function filesIn(entry) {
  if (entry.name.startsWith(".")) return [];
  if (entry.isFile)
    return [
      { path: entry.fullPath.slice(1), file: await new Promise((...ends) => entry.file(...ends)) },
    ];
  const reader = entry.createReader(),
    entries = [];
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length;)
    entries.push(...batch);
  return (await Promise.all(entries.map(filesIn))).flat();
}

const withNames = (files) => [...files].map((file) => ({ path: file.name, file }));

/**
 * Make a field take files, and give its button. `take` gets the names of the main files.
 * A drop beside every field goes to the last one whose `isWanted` says so.
 */
export function filePicker(field, { title, about, take, isWanted = () => false }) {
  const status = hint(about);
  async function receive(files) {
    fill(field.problem);
    try {
      const listed = await files;
      if (listed.length) await take(await upload(listed, (text) => fill(status, text)));
    } catch (error) {
      showProblem(field.problem, error);
    }
    fill(status, about);
  }
  const picker = element("input", { type: "file", multiple: true, hidden: true });
  picker.onchange = () => {
    receive(withNames(picker.files));
    picker.value = "";
  };
  Object.assign(field, { receive, isWanted }).classList.add("takes-files");
  status.classList.add("grows");
  return box(
    "line",
    button(title, () => picker.click()),
    picker,
    status,
  );
}

function targetOf(event) {
  const fields = [...document.querySelectorAll(".takes-files")].filter((one) =>
    one.checkVisibility(),
  );
  const target =
    event.target.closest?.(".takes-files") ?? fields.findLast((one) => one.isWanted()) ?? fields[0];
  for (const one of fields)
    one.classList.toggle("is-target", one === target && event.type === "dragover");
  return target;
}

addEventListener("dragleave", targetOf);
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  targetOf(event);
});
addEventListener("drop", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  const entries = [...event.dataTransfer.items]
    .map((item) => item.webkitGetAsEntry())
    .filter(Boolean);
  const hasFolder = entries.some((entry) => entry.isDirectory);
  const files = hasFolder
    ? Promise.all(entries.map(filesIn)).then((found) => found.flat())
    : withNames(event.dataTransfer.files);
  targetOf(event)?.receive(files);
});
