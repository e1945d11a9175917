// Undo and redo, across faces. Each adds one more edit to the queue.

import { pointsAt } from "./edits.js";

export class History {
  done = [];
  undone = [];
  #edits;

  constructor(edits) {
    this.#edits = edits;
  }

  make(key, change) {
    const face = this.#edits.face(key);
    if (change.points && face.accepted) change = { accepted: false, ...change };
    const moved = Object.keys(change.points ?? {}).map(Number);
    const before = { ...face, points: pointsAt(face, moved), fixed: moved.filter((index) => face.fixed.includes(index)) };
    const inverse = Object.fromEntries(Object.keys(change).map((name) => [name, before[name]]));
    if (JSON.stringify(inverse) === JSON.stringify(change)) return;
    this.done.push({ key, change, inverse });
    this.undone = [];
    this.#edits.add(key, change);
  }

  // `undo` and `redo` return the key of the face that they changed.
  undo() {
    const step = this.done.pop();
    if (!step) return undefined;
    this.undone.push(step);
    if (!this.#edits.withdraw(step.change)) this.#edits.add(step.key, step.inverse);
    return step.key;
  }

  redo() {
    const step = this.undone.pop();
    if (!step) return undefined;
    this.done.push(step);
    if (!this.#edits.withdraw(step.inverse)) this.#edits.add(step.key, step.change);
    return step.key;
  }
}
