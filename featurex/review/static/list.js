// The list of faces, with its search, its filter and the count of what is done.

const $ = (id) => document.getElementById(id);
// A flag that is left after a correction, such as a hidden part, may still keep the face out of analyses.
const isDone = (face) => face.excluded || (face.accepted ? face.status !== "failed" : face.corrected && face.status === "ok");
const FILTERS = {
  all: () => true,
  open: (face) => !isDone(face),
  flagged: (face) => face.status !== "ok" && !face.excluded,
  corrected: (face) => face.corrected,
  accepted: (face) => face.accepted && !face.excluded,
  excluded: (face) => face.excluded,
};

export function marks(face) {
  return [face.excluded ? "excluded" : face.accepted && "accepted", face.corrected && "corrected"].filter(Boolean);
}

export class List {
  keys; // of all faces, in order
  #listed; // the keys that passed the search and filter when those were set, so that an edited face stays listed
  #buttons = new Map();
  #edits;

  constructor(keys, edits, { onChoose, onFilter }) {
    [this.keys, this.#listed, this.#edits] = [keys, new Set(keys), edits];
    for (const key of keys) {
      const button = $("list").appendChild(document.createElement("button"));
      button.addEventListener("click", () => onChoose(key));
      this.#buttons.set(key, button);
    }
    for (const [id, type] of [["search", "input"], ["filter", "change"]]) {
      $(id).addEventListener(type, () => {
        this.#filter();
        onFilter();
      });
    }
    // After a choice, key presses go to the faces again.
    $("filter").addEventListener("change", () => $("filter").blur());
    $("search").addEventListener("keydown", (event) => ["Enter", "Escape"].includes(event.key) && $("search").blur());
  }

  get first() {
    return [...this.#listed][0];
  }

  has(key) {
    return this.#listed.has(key);
  }

  // The listed faces after this one, or with a negative `count` before it, nearest first.
  beside(key, count) {
    const place = this.keys.indexOf(key);
    const keys = count > 0 ? this.keys.slice(place + 1) : this.keys.slice(0, place).reverse();
    return keys.filter((other) => this.has(other)).slice(0, Math.abs(count));
  }

  reveal(key) {
    this.#buttons.get(key).scrollIntoView({ block: "nearest" });
  }

  render(current) {
    const unsaved = new Set(this.#edits.unsaved.map((edit) => edit.key));
    let done = 0;
    for (const [key, button] of this.#buttons) {
      const face = this.#edits.face(key);
      const text = [face.id, ...marks(face), ...(unsaved.has(key) ? ["unsaved"] : [])].join(" · ");
      const classes = [face.status, unsaved.has(key) && "unsaved", key === current && "current"].filter(Boolean).join(" ");
      if (button.textContent !== text) button.textContent = text;
      if (button.className !== classes) Object.assign(button, { className: classes, ariaCurrent: key === current });
      done += isDone(face);
    }
    const listed = this.#listed.size < this.keys.length ? `; ${this.#listed.size} listed` : "";
    $("count").textContent = `${done} of ${this.keys.length} done${listed}`;
  }

  #filter() {
    const words = $("search").value.trim().toLowerCase();
    const passes = (face) => FILTERS[$("filter").value](face) && `${face.id}\n${face.reason}`.toLowerCase().includes(words);
    this.#listed = new Set(this.keys.filter((key) => passes(this.#edits.face(key))));
    for (const [key, button] of this.#buttons) button.hidden = !this.has(key);
  }
}
