// The current work on the face that is shown: the chosen points, and a move that is not yet an edit.

import { applied } from "./edits.js";

export class Editor {
  chosen = new Set();
  pointed; // the point under the pointer
  lasso; // two corners on the screen
  clicks; // on the eyes and the mouth, while a face is being placed
  #move; // { key, points, fixed }
  #stage;
  #history;
  #camera;
  #shown; // how many of a face's points, from the first

  constructor(stage, history, camera, shown) {
    [this.#stage, this.#history, this.#camera, this.#shown] = [stage, history, camera, shown];
  }

  get face() {
    const face = this.#stage.face;
    return face && this.#move?.key === face.key ? applied(face, this.#move) : face;
  }

  get isMoving() {
    return Boolean(this.#move);
  }

  get hasPoints() {
    return Boolean(this.face?.points.every(Boolean));
  }

  get onScreen() {
    return this.hasPoints ? this.face.points.slice(0, this.#shown).map((point) => this.#camera.toScreen(point)) : [];
  }

  // The box around several chosen points, on the screen, with the handle that turns and scales them.
  get group() {
    const points = this.onScreen.filter((_, index) => this.chosen.has(index));
    if (points.length < 2) return undefined;
    const corner = (extreme, margin) => [0, 1].map((axis) => extreme(...points.map((point) => point[axis])) + margin);
    const middle = [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
    const [low, high] = [corner(Math.min, -14), corner(Math.max, 14)];
    return { low, high, middle, handle: [high[0], (low[1] + high[1]) / 2] };
  }

  letGo() {
    this.chosen = new Set();
    this.pointed = this.lasso = this.clicks = undefined;
  }

  shift(x, y) {
    this.#transform(new DOMMatrix().translate(x, y));
  }

  turn(degrees, scale) {
    if (!this.group) return;
    const [x, y] = this.group.middle;
    this.#transform(new DOMMatrix().translate(x, y).rotate(degrees).scale(scale).translate(-x, -y));
  }

  commit() {
    if (!this.#move) return;
    const { key, ...change } = this.#move;
    this.#move = undefined;
    this.#history.make(key, change);
  }

  cancel() {
    this.#move = undefined;
  }

  // Moves the chosen points. `matrix` is in screen coordinates.
  #transform(matrix) {
    if (!this.hasPoints || !this.chosen.size) return;
    const { key, points, fixed } = this.face;
    // A point that is moved on its own becomes fixed.
    const isFixed = (index) => this.chosen.size === 1 || fixed.includes(index);
    this.#move ??= { key, points: {}, fixed: [...this.chosen].filter(isFixed) };
    for (const index of this.chosen) {
      const { x, y } = matrix.transformPoint(new DOMPoint(...this.#camera.toScreen(points[index])));
      this.#move.points[index] = this.#camera.toPhoto([x, y]);
    }
  }
}
