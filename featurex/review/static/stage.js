// The face that is shown. The key changes at once, but there is no face until its points and picture have both
// loaded.

import { request } from "./api.js";
import { headPicture, wholePicture } from "./pictures.js";

const RETRY_MS = 1000;

export class Stage {
  key;
  failure = ""; // why the face could not be loaded
  #pictures = new Map(); // by key, of this face and its neighbours, once they have loaded
  #due = []; // the keys that are still to be loaded, in order
  #isLoading = false;
  #wanted = [];
  #edits;
  #onChange;

  constructor(edits, onChange) {
    this.#edits = edits;
    this.#onChange = onChange;
  }

  get pictures() {
    return this.#pictures.get(this.key);
  }

  get face() {
    return this.pictures && this.#edits.face(this.key);
  }

  // Neighbours are loaded ahead, so that stepping to one takes no time.
  show(key, neighbours) {
    [this.key, this.failure, this.#wanted] = [key, "", [key, ...neighbours]];
    for (const other of this.#pictures.keys()) if (!this.#wanted.includes(other)) this.#pictures.delete(other);
    this.#due = neighbours.filter((other) => !this.#pictures.has(other));
    this.#onChange();
    this.refresh();
  }

  // Asks for the face again, since another tab or command may have changed it. Faces load one at a time, so that
  // those that the user has passed meanwhile are never asked for.
  async refresh() {
    this.#due.unshift(this.key);
    if (this.#isLoading) return;
    this.#isLoading = true;
    while (this.#due.length) await this.#load(this.#due.shift());
    this.#isLoading = false;
  }

  // Loads a sharper picture of the head, after the points have moved to another part of the photo.
  async sharpen(face) {
    const pictures = this.#pictures.get(face.key);
    const head = pictures && (await headPicture(face, pictures[0]).catch(console.warn));
    if (head) pictures[1] = head;
    this.#onChange();
  }

  async #load(key) {
    try {
      const face = await request(`/faces/${key}`);
      this.#edits.learn(face);
      if (!this.#pictures.has(key) && this.#wanted.includes(key)) {
        this.#pictures.set(key, [await wholePicture(face)]);
        this.#onChange();
        await this.sharpen(face);
      }
      if (key === this.key) await request(`/faces/${key}/place`, {}).catch(console.warn);
    } catch (error) {
      if (key === this.key) this.failure = error.message;
      setTimeout(() => key === this.key && !this.pictures && this.refresh(), RETRY_MS);
    }
    this.#onChange();
  }
}
