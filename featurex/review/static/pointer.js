// The handling of the mouse, a pen or a finger on the photo.

const GRAB_PIXELS = 9;
// A press that strays less than this is a click, and moves nothing.
const JITTER_PIXELS = 3;

const distance = ([x, y], [otherX, otherY]) => Math.hypot(otherX - x, otherY - y);

export class Pointer {
  #press; // { start, last, drag, click, isDragging }
  #view;
  #editor;
  #camera;
  #onClick;

  constructor(view, editor, camera, { onClick, onChange }) {
    [this.#view, this.#editor, this.#camera, this.#onClick] = [view, editor, camera, onClick];
    const listen = (type, listener) =>
      view.addEventListener(type, (event) => {
        if (editor.face) listener(event, this.#place(event));
        onChange();
      });
    listen("pointerdown", (event, at) => this.#down(event, at));
    listen("pointermove", (event, at) => event.isPrimary && this.#moved(at));
    listen("pointerup", (event) => event.isPrimary && this.#up());
    listen("pointercancel", () => this.release());
    listen("wheel", (event, at) => {
      event.preventDefault();
      camera.zoom(Math.exp(-event.deltaY / 500), at);
    });
  }

  // Ends a drag where it is.
  release() {
    this.#press = this.#editor.lasso = undefined;
    this.#editor.commit();
  }

  #place(event) {
    const { left, top } = this.#view.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  #nearest(at) {
    const gaps = this.#editor.onScreen.map((point) => distance(point, at));
    const least = Math.min(...gaps);
    return least < GRAB_PIXELS && !this.#editor.clicks ? gaps.indexOf(least) : undefined;
  }

  #down(event, at) {
    if (event.button || !event.isPrimary) return;
    this.release();
    this.#view.setPointerCapture(event.pointerId);
    this.#press = { start: at, last: at, ...this.#gesture(at, event.shiftKey) };
  }

  #gesture(start, withShift) {
    const [editor, index] = [this.#editor, this.#nearest(start)];
    if (withShift) {
      const toggle = () => index === undefined || editor.chosen.delete(index) || editor.chosen.add(index);
      return { drag: (_, to) => this.#lasso(start, to), click: toggle };
    }
    if (editor.group && distance(editor.group.handle, start) < GRAB_PIXELS) {
      return { drag: (from, to) => this.#turn(from, to) };
    }
    if (index !== undefined) {
      if (!editor.chosen.has(index)) editor.chosen = new Set([index]);
      return { drag: (from, to) => editor.shift(to[0] - from[0], to[1] - from[1]) };
    }
    return { drag: (from, to) => this.#camera.pan(to[0] - from[0], to[1] - from[1]), click: () => this.#onClick(start) };
  }

  #moved(at) {
    const press = this.#press;
    if (!press) {
      this.#editor.pointed = this.#nearest(at);
    } else if ((press.isDragging ||= distance(press.start, at) >= JITTER_PIXELS)) {
      press.drag(press.last, at);
      press.last = at;
    }
  }

  #up() {
    const press = this.#press;
    this.release();
    if (press && !press.isDragging) press.click?.();
  }

  #lasso(start, end) {
    const isInside = (point) => [0, 1].every((axis) => (point[axis] - start[axis]) * (point[axis] - end[axis]) <= 0);
    this.#editor.lasso = [start, end];
    this.#editor.chosen = new Set(this.#editor.onScreen.flatMap((point, index) => (isInside(point) ? [index] : [])));
  }

  #turn(from, to) {
    const { middle } = this.#editor.group;
    const angle = ([x, y]) => (Math.atan2(y - middle[1], x - middle[0]) * 180) / Math.PI;
    const reach = (at) => Math.max(distance(middle, at), GRAB_PIXELS);
    this.#editor.turn(angle(to) - angle(from), reach(to) / reach(from));
  }
}
