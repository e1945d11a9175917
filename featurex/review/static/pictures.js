// Photos, decoded before they are shown, so that a picture and its points appear together.

import { address } from "./api.js";

// A part of a photo, as an image whose `placement` maps its pixels to the photo's.
async function load(key, [left, top, right, bottom]) {
  const image = new Image();
  image.src = address(`/faces/${key}/picture`, { left, top, right, bottom });
  image.alt = "";
  await image.decode().catch(() => {
    throw new Error("The picture could not be loaded.");
  });
  const scale = [(right - left) / image.naturalWidth, (bottom - top) / image.naturalHeight];
  // The centres of a photo's pixels are whole numbers.
  return { image, placement: new DOMMatrix().translate(left - 0.5, top - 0.5).scale(...scale) };
}

export function wholePicture({ key, size }) {
  return load(key, [0, 0, ...size]);
}

// A sharper picture of the head, if the server had to shrink the whole one.
export async function headPicture({ key, size, pupils }, whole) {
  if (!pupils || whole.image.naturalWidth === size[0]) return undefined;
  const [[x, y], [otherX, otherY]] = pupils;
  const reach = 2.4 * Math.hypot(otherX - x, otherY - y);
  const middle = [(x + otherX) / 2, (y + otherY) / 2];
  const corner = (sign) => middle.map((at, axis) => Math.round(Math.min(Math.max(at + sign * reach, 0), size[axis])));
  return load(key, [...corner(-1), ...corner(1)]);
}
