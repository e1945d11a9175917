// The map from a photo's pixels to the screen.

// The head's width and height, and how far its middle lies below the pupils, in pupil distances.
const HEAD = { width: 3.8, height: 4.7, drop: 0.4 };
const LEAST_SCALE = 0.02;
const MOST_SCALE = 60;

export class Camera {
  matrix = new DOMMatrix();
  #frame;

  constructor(frame) {
    this.#frame = frame;
  }

  toScreen([x, y]) {
    const point = this.matrix.transformPoint({ x, y });
    return [point.x, point.y];
  }

  toPhoto([x, y]) {
    const point = this.matrix.inverse().transformPoint({ x, y });
    return [point.x, point.y];
  }

  get middle() {
    return [this.#frame.clientWidth / 2, this.#frame.clientHeight / 2];
  }

  showPhoto([width, height]) {
    const scale = 0.96 * this.#scaleToFit(width, height);
    this.matrix = new DOMMatrix().translate(...this.middle).scale(scale).translate(-width / 2, -height / 2);
  }

  // Shows the head upright, however the photo is turned.
  showHead([[x, y], [otherX, otherY]]) {
    const unit = this.#scaleToFit(HEAD.width, HEAD.height);
    this.matrix = new DOMMatrix()
      .translate(...this.middle)
      .translate(0, -HEAD.drop * unit)
      .scale(unit / Math.hypot(otherX - x, otherY - y))
      .rotateFromVector(otherX - x, y - otherY)
      .translate(-(x + otherX) / 2, -(y + otherY) / 2);
  }

  pan(x, y) {
    this.matrix = new DOMMatrix().translate(x, y).multiply(this.matrix);
  }

  zoom(factor, [x, y]) {
    const scale = Math.hypot(this.matrix.a, this.matrix.b);
    const allowed = Math.min(Math.max(scale * factor, LEAST_SCALE), MOST_SCALE) / scale;
    this.matrix = new DOMMatrix().scale(allowed, allowed, 1, x, y).multiply(this.matrix);
  }

  #scaleToFit(width, height) {
    return Math.min(this.#frame.clientWidth / width, this.#frame.clientHeight / height);
  }
}
