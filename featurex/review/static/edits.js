// The page's state: what the server last said of each face, and one queue of edits that it has not yet confirmed.
//
// A change is { points: { index: [x, y] or null }, fixed, accepted, excluded }, each part optional. `fixed` lists those of
// its points that a new fit must leave in place. An edit binds a change to a face by the key, which is a digest of the
// photo, and says where it `expected` the points to be. What the page shows is always the server's state with the queue
// applied to it, so no answer, early or late, can take a change off the screen.

import { Refusal, request } from "./api.js";

const RETRY_MS = 1000;
const STORED = "featurex-edits";

export function applied(face, { points = {}, fixed = [], ...decisions }) {
  return {
    ...face,
    ...decisions,
    points: face.points?.map((point, index) => (index in points ? points[index] : point)),
    fixed: face.fixed?.filter((index) => !(index in points)).concat(fixed),
  };
}

export function pointsAt(face, indices) {
  return Object.fromEntries([...indices].map((index) => [index, face.points[index]]));
}

export class Edits {
  queue = [];
  refused = []; // edits that wait for the user's word, each with its `refusal`
  failure = ""; // why the first of the queue has to be tried again
  #neverMade = new WeakSet(); // the changes of refused edits
  #known = new Map();
  #sender = crypto.randomUUID();
  #count = 0;
  #sending = false;
  #onChange;

  constructor(faces, onChange) {
    for (const face of faces) this.#known.set(face.key, face);
    this.#onChange = onChange;
    // A reload keeps what is unsaved.
    Object.assign(this, JSON.parse(sessionStorage.getItem(STORED)));
    this.#send();
  }

  get unsaved() {
    return [...this.queue, ...this.refused];
  }

  face(key) {
    const changes = this.queue.filter((edit) => edit.key === key).map((edit) => edit.change);
    return changes.reduce(applied, this.#known.get(key));
  }

  // Answers may arrive in any order. A summary from the list has no points, so it does not outdate one that has.
  learn(face) {
    const known = this.#known.get(face.key);
    if (!known || face.time < known.time) return;
    this.#known.set(face.key, { ...known, ...face, time: face.points ? face.time : known.time });
  }

  add(key, change) {
    const face = this.face(key);
    // An acceptance vouches for all the points that were on the screen.
    const expected = pointsAt(face, change.accepted ? face.points.keys() : Object.keys(change.points ?? {}));
    this.#enqueue({ key, id: face.id, change, expected });
  }

  // Applies a refused edit, wherever the points are now.
  insist(edit) {
    this.dismiss(edit);
    this.#neverMade.delete(edit.change);
    this.#enqueue({ key: edit.key, id: edit.id, change: edit.change, expected: {} });
  }

  dismiss(edit) {
    this.refused = this.refused.filter((other) => other !== edit);
    this.#changed();
  }

  // Tells whether a change was refused, so that there is nothing to undo, and then drops it.
  withdraw(change) {
    this.refused.filter((edit) => edit.change === change).forEach((edit) => this.dismiss(edit));
    return this.#neverMade.delete(change);
  }

  discard() {
    this.queue = [];
    this.refused = [];
    this.#changed();
  }

  async settled() {
    while (this.queue.length && !this.failure) await pause(50);
  }

  #enqueue(edit) {
    this.queue.push({ ...edit, sender: this.#sender, number: ++this.#count });
    this.#changed();
    this.#send();
  }

  async #send() {
    if (this.#sending) return;
    this.#sending = true;
    while (this.queue.length) {
      this.failure = await this.#attempt(this.queue[0]);
      if (!this.failure) this.queue.shift();
      this.#changed();
      if (this.failure) await pause(RETRY_MS);
    }
    this.#sending = false;
  }

  // Sends an edit, and returns the reason to try again, if there is one.
  async #attempt(edit) {
    try {
      this.learn(await request(`/faces/${edit.key}`, edit));
    } catch (error) {
      if (!(error instanceof Refusal)) return error.message;
      if (error.isConflict) await request(`/faces/${edit.key}`).then((face) => this.learn(face), console.warn);
      this.#neverMade.add(edit.change);
      this.refused.push({ ...edit, refusal: error.message, isConflict: error.isConflict });
    }
    return "";
  }

  #changed() {
    this.#onChange();
    try {
      sessionStorage.setItem(STORED, JSON.stringify({ queue: this.queue, refused: this.refused }));
    } catch {
      // The storage is full. The queue still holds the edits, and the page warns before it is left.
      sessionStorage.removeItem(STORED);
    }
  }
}

function pause(milliseconds) {
  return new Promise((resume) => setTimeout(resume, milliseconds));
}
