// Draws a face: its pictures, the photo's edge, the points, and what is being done to them.

const $ = (id) => document.getElementById(id);
const path = (points) => (points.length ? `M${points.join(" ")}` : "");
const box = ([left, top], [right, bottom]) => [[left, top], [right, top], [right, bottom], [left, bottom], [left, top]];

// Gives a group one element for each set of attributes, and reuses the elements that the group already has.
function fill(group, tag, items) {
  while (group.children.length > items.length) group.lastChild.remove();
  items.forEach(({ text = "", ...attributes }, place) => {
    const element = group.children[place] ?? group.appendChild(document.createElementNS(group.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
    if (element.textContent !== text) element.textContent = text;
  });
}

// The faces that the detector found, other than the one that has the points, as circles on the screen.
export function otherFaces(face, camera) {
  const circle = (pupils) => {
    const [[x, y], [otherX, otherY]] = pupils.map((pupil) => camera.toScreen(pupil));
    const [across, down] = [otherX - x, otherY - y];
    return { cx: x + across / 2 - down / 2, cy: y + down / 2 + across / 2, r: 1.6 * Math.hypot(across, down) };
  };
  const own = face.pupils && circle(face.pupils);
  return face.found
    .map((clicks) => ({ clicks, circle: circle(clicks.slice(0, 2)) }))
    .filter(({ circle: { cx, cy, r } }) => !own || Math.hypot(cx - own.cx, cy - own.cy) > r / 2);
}

export function draw({ template, editor, camera, pictures = [], numbered }) {
  const { face, onScreen: points, group, chosen } = editor;
  drawPictures(pictures, camera);
  const edge = face ? box([-0.5, -0.5], face.size.map((side) => side - 0.5)) : [];
  $("edge").setAttribute("d", path(edge.map((corner) => camera.toScreen(corner))));
  const lines = points.length ? template.lines : [];
  $("lines").setAttribute("d", lines.map((line) => path(line.map((index) => points[index]))).join(""));

  const unused = face?.unused ?? template.unused;
  const kind = (index) =>
    chosen.has(index) ? "chosen" : face.fixed.includes(index) ? "fixed" : unused.includes(index) ? "unused" : "";
  fill($("points"), "circle", points.map(([cx, cy], index) => ({ cx, cy, r: chosen.has(index) ? 4 : 2.8, class: kind(index) })));
  const numberOf = (index) => template.labels[index].split(" ")[0];
  fill($("numbers"), "text", numbered ? points.map(([x, y], index) => ({ x: x + 4, y: y - 4, text: numberOf(index) })) : []);
  const named = editor.pointed ?? (chosen.size === 1 ? [...chosen][0] : undefined);
  const [x, y] = points[named] ?? [];
  fill($("label"), "text", points[named] ? [{ x: x + 12, y: y - 12, text: template.labels[named] }] : []);

  const outline = editor.lasso ?? (group && [group.low, group.high]);
  $("outline").setAttribute("d", path(outline ? box(...outline) : []));
  fill($("handle"), "circle", group && !editor.lasso ? [{ cx: group.handle[0], cy: group.handle[1], r: 7 }] : []);
  fill($("others"), "circle", face && !editor.clicks ? otherFaces(face, camera).map((other) => other.circle) : []);
  const clicks = (editor.clicks ?? []).map((click) => camera.toScreen(click));
  fill($("clicks"), "circle", clicks.map(([cx, cy]) => ({ cx, cy, r: 5 })));
}

function drawPictures(pictures, camera) {
  const images = pictures.map((picture) => picture.image);
  const shown = [...$("pictures").children];
  if (images.length !== shown.length || images.some((image, place) => image !== shown[place])) {
    $("pictures").replaceChildren(...images);
  }
  for (const { image, placement } of pictures) image.style.transform = camera.matrix.multiply(placement);
}
