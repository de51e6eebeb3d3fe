// One plan: its shapes, their history, and its file, which is written after each edit.
import { ask } from "./server.js";

const unsaved = new Set();
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());

export class Plan {
  constructor({ name = null, label, features = [], revision = null }) {
    Object.assign(this, { name, label, features, revision, earlier: [], later: [], saving: null });
  }

  edit(features) {
    this.earlier.push(this.features);
    [this.features, this.later] = [features, []];
  }

  undo() {
    if (this.earlier.length) {
      this.later.push(this.features);
      this.features = this.earlier.pop();
    }
  }

  redo() {
    if (this.later.length) {
      this.earlier.push(this.features);
      this.features = this.later.pop();
    }
  }

  get isUnsaved() {
    return unsaved.has(this);
  }

  get bounds() {
    return L.geoJSON(this.features).getBounds();
  }

  /** Gives whether another tab had changed the file, so that this plan is now a copy. */
  save(form) {
    this.pending = { label: this.label, features: this.features, form };
    unsaved.add(this);
    return (this.saving ??= this.#catchUp().finally(() => {
      this.saving = null;
    }));
  }

  async #catchUp() {
    let isCopy = false;
    for (let sent; sent !== this.pending;) {
      sent = this.pending;
      const { name, label, revision } = await ask("plans", {
        ...sent,
        name: this.name,
        revision: this.revision,
      });
      if (label !== sent.label) {
        isCopy = true;
        this.label = this.pending.label = label;
      }
      Object.assign(this, { name, revision });
    }
    unsaved.delete(this);
    return isCopy;
  }
}
