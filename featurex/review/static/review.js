// Joins the page's parts, and holds its commands.

import { request } from "./api.js";
import { Camera } from "./camera.js";
import { draw, otherFaces } from "./drawing.js";
import { Editor } from "./editor.js";
import { Edits } from "./edits.js";
import { History } from "./history.js";
import { listenToKeys } from "./keys.js";
import { List, marks } from "./list.js";
import { Pointer } from "./pointer.js";
import { finish, renderSaving } from "./saving.js";
import { Stage } from "./stage.js";

const $ = (id) => document.getElementById(id);
const CLICKS = ["Click the middle of one eye.", "Click the middle of the other eye.", "Click the middle of the mouth."];

const { kind, faces, template, place } = await request("/faces");
document.body.classList.add(kind);
const edits = new Edits(faces, render);
const history = new History(edits);
const stage = new Stage(edits, render);
const camera = new Camera($("view"));
const editor = new Editor(stage, history, camera, template.labels.length);
const pointer = new Pointer($("view"), editor, camera, { onClick: clickOnPhoto, onChange: renderFace });
const list = new List(faces.map((face) => face.key), edits, {
  onChoose: open,
  onFilter: () => open(list.has(stage.key) ? stage.key : (list.first ?? stage.key)),
});
let framed; // the key of the face that the camera was set for
let notice = "";
let numbered = false;
let fitting = false;

function open(key) {
  if (!key) return;
  pointer.release();
  if (key !== stage.key) {
    editor.letGo();
    framed = undefined;
    notice = "";
  }
  stage.show(key, [...list.beside(key, 3), ...list.beside(key, -1)]);
  list.reveal(key);
}

function render() {
  list.render(stage.key);
  renderFace();
}

function renderFace() {
  const { face } = editor;
  if (face && framed !== face.key) frame(face);
  if (face && !editor.hasPoints && !fitting) editor.clicks ??= [];
  const { id, reason, accepted, excluded, corrected } = edits.face(stage.key);
  $("name").textContent = `${list.keys.indexOf(stage.key) + 1} of ${list.keys.length}: ${id}`;
  $("reason").textContent = [marks({ accepted, excluded, corrected }).join(", "), reason].filter(Boolean).join(" · ");
  $("hint").textContent = hint(face);
  $("accept").ariaPressed = accepted && !excluded;
  $("exclude").ariaPressed = excluded;
  $("undo").disabled = !history.done.length;
  $("redo").disabled = !history.undone.length;
  $("view").classList.toggle("placing", Boolean(editor.clicks));
  renderSaving(edits, editor.isMoving);
  draw({ template, editor, camera, pictures: stage.pictures, numbered });
}

// Frames the head, or the whole photo while the user has not yet chosen among several faces.
function frame(face) {
  framed = face.key;
  const isOpen = face.found.length > 1 && !face.corrected && !face.accepted;
  if (face.pupils && !isOpen) camera.showHead(face.pupils);
  else camera.showPhoto(face.size);
}

function hint(face) {
  if (!face) return stage.failure || notice || "Loading…";
  if (fitting) return "Fitting…";
  if (editor.clicks) return `${notice} ${CLICKS[editor.clicks.length]}`.trim();
  return notice || (otherFaces(face, camera).length ? "If the subject is another of the faces, click in its ring." : "");
}

function clickOnPhoto([x, y]) {
  const isInside = ({ circle }) => Math.hypot(x - circle.cx, y - circle.cy) < circle.r;
  const other = otherFaces(editor.face, camera).find(isInside);
  if (editor.clicks) {
    if (editor.clicks.push(camera.toPhoto([x, y])) === CLICKS.length) fit({ clicks: editor.clicks });
  } else if (other && !editor.chosen.size) {
    fit({ clicks: other.clicks });
  } else {
    editor.letGo();
  }
}

// The server places the points. They become an edit like any other, of the face that they were asked for.
async function fit({ clicks, points, fixed = [] }) {
  const { key } = stage;
  if (fitting) return;
  editor.letGo();
  fitting = true;
  notice = "";
  try {
    const fitted = await request(`/faces/${key}/fit`, { clicks, points, fixed });
    if (key === stage.key) pointer.release();
    // The user may have gone on meanwhile.
    const hasMoved = (index) => points && `${points[index]}` !== `${edits.face(key).points[index]}`;
    const change = Object.fromEntries([...fitted.points.entries()].filter(([index]) => !hasMoved(index)));
    history.make(key, { points: change, fixed: fixed.filter((index) => index in change) });
    if (clicks && key === stage.key) camera.showHead(fitted.pupils);
    stage.sharpen({ ...edits.face(key), pupils: fitted.pupils });
  } catch (error) {
    notice = `The points of ${edits.face(key).id} were not fitted. ${error.message}`;
  }
  fitting = false;
  render();
}

function step(direction) {
  const [key] = list.beside(stage.key, direction);
  if (key) open(key);
  else notice = `This is the ${direction > 0 ? "last" : "first"} face of the list.`;
}

function choosePoint(direction) {
  const count = template.labels.length;
  const current = [...editor.chosen][0] ?? (direction > 0 ? -1 : 0);
  editor.letGo();
  editor.chosen.add((current + direction + count) % count);
}

function zoom(factor) {
  camera.zoom(factor, editor.onScreen[[...editor.chosen][0]] ?? camera.middle);
}

function retrace(key) {
  if (!key) return;
  editor.clicks = undefined;
  open(key);
}

// These commands work while no face is shown.
const pageCommands = {
  previous: () => step(-1),
  next: () => step(1),
  undo: () => retrace(history.undo()),
  redo: () => retrace(history.redo()),
  search: () => $("search").select(),
  hide: () => $("view").classList.toggle("bare"),
  number: () => (numbered = !numbered),
  async finish() {
    try {
      document.body.classList.toggle("ended", await finish(edits));
    } catch (error) {
      notice = `The review was not finished. ${error.message}`;
      render();
    }
  },
};
const faceCommands = {
  accept({ key }) {
    if (!editor.hasPoints) return void (notice = "This face has no points to accept.");
    history.make(key, { accepted: true, excluded: false });
    step(1);
  },
  exclude({ key }) {
    history.make(key, { excluded: true });
    step(1);
  },
  clear: ({ key }) => history.make(key, { accepted: false, excluded: false }),
  reset: ({ key, automatic }) => history.make(key, { points: { ...automatic }, fixed: [] }),
  refit({ points, fixed }) {
    const chosen = editor.chosen.size < points.length ? editor.chosen : [];
    if (editor.hasPoints) fit({ points, fixed: [...new Set([...fixed, ...chosen])] });
  },
  place({ size }) {
    editor.letGo();
    editor.clicks = [];
    camera.showPhoto(size);
  },
  head: ({ pupils, size }) => (pupils ? camera.showHead(pupils) : camera.showPhoto(size)),
  photo: ({ size }) => camera.showPhoto(size),
  zoomIn: () => zoom(1.4),
  zoomOut: () => zoom(1 / 1.4),
  chooseAll: ({ points }) => (editor.chosen = new Set(points.keys())),
  previousPoint: () => choosePoint(-1),
  nextPoint: () => choosePoint(1),
  letGo: () => editor.letGo(),
};

function run(command) {
  if (document.body.classList.contains("ended")) return;
  if (kind === "scans" && ["refit", "place"].includes(command)) return;
  if (command === "letGo") editor.cancel();
  pointer.release();
  notice = "";
  if (command in pageCommands) pageCommands[command]();
  else if (editor.face) faceCommands[command](editor.face);
  else notice = "This face is not shown yet, so nothing was done to it.";
  render();
}

for (const button of document.querySelectorAll("header button")) {
  // The second click of a double click would decide on a face that nobody has looked at.
  const isDecision = ["accept", "exclude"].includes(button.id);
  button.addEventListener("click", (event) => (isDecision && event.detail > 1) || run(button.id));
}
// A clicked button gives up the focus, or Space would press it again on another face.
addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
listenToKeys(editor, run, renderFace);
addEventListener("beforeunload", (event) => (edits.unsaved.length || editor.isMoving) && event.preventDefault());
addEventListener("focus", async () => {
  (await request("/faces").catch(() => ({ faces: [] }))).faces.forEach((face) => edits.learn(face));
  stage.refresh();
});
addEventListener("resize", () => {
  framed = undefined;
  renderFace();
});
open(place);
