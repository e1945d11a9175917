// The keyboard.

// While one of these is held, its steps add up to one move.
const MOVES = {
  ArrowLeft: (editor, step) => editor.shift(-step, 0),
  ArrowRight: (editor, step) => editor.shift(step, 0),
  ArrowUp: (editor, step) => editor.shift(0, -step),
  ArrowDown: (editor, step) => editor.shift(0, step),
  q: (editor, step) => editor.turn(-step / 2, 1),
  e: (editor, step) => editor.turn(step / 2, 1),
  s: (editor, step) => editor.turn(0, 1.01 ** -step),
  l: (editor, step) => editor.turn(0, 1.01 ** step),
};
const COMMANDS = {
  p: "previous", PageUp: "previous", ArrowLeft: "previous", ArrowUp: "previous",
  n: "next", PageDown: "next", ArrowRight: "next", ArrowDown: "next",
  a: "accept", x: "exclude", c: "clear", z: "undo", y: "redo", f: "refit", m: "place", g: "chooseAll",
  0: "head", w: "photo", "+": "zoomIn", "=": "zoomIn", "-": "zoomOut", h: "hide", i: "number",
  "[": "previousPoint", "]": "nextPoint", "/": "search", Escape: "letGo",
};
const WITH_CONTROL = { z: "undo", y: "redo", a: "chooseAll" };
// These commands do not repeat while a key is held, or they would act on faces that nobody has looked at.
const ONCE = ["accept", "exclude", "clear", "refit"];

export function listenToKeys(editor, run, onChange) {
  const nameOf = ({ key }) => (key.length === 1 ? key.toLowerCase() : key);
  addEventListener("keydown", (event) => {
    if (event.target.matches?.("input, select")) return;
    const key = nameOf(event);
    // A held Enter would press the button that has the focus again and again.
    if (event.repeat && key === "Enter") return event.preventDefault();
    // Control with Alt is AltGr, by which many keyboards type brackets.
    const withControl = (event.ctrlKey || event.metaKey) && !event.altKey;
    if (!withControl && editor.chosen.size && key in MOVES) {
      event.preventDefault();
      MOVES[key](editor, event.shiftKey ? 5 : 1);
      return onChange();
    }
    const command = (withControl ? WITH_CONTROL : COMMANDS)[key];
    if (!command) return;
    event.preventDefault();
    if (!(event.repeat && ONCE.includes(command))) run(command === "undo" && event.shiftKey ? "redo" : command);
  });
  const endMove = () => {
    editor.commit();
    onChange();
  };
  addEventListener("keyup", (event) => nameOf(event) in MOVES && endMove());
  addEventListener("blur", endMove);
}
