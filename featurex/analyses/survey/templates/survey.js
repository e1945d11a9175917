"use strict";
const { about, sets } = JSON.parse(document.getElementById("data").textContent);
const element = (id) => document.getElementById(id);
const options = [...document.querySelectorAll(".option")];
const storageKey = ["featurex", about.taxonomy, about.seed, ...sets.map((set) => set.targets.length)].join("-");
const total = (count) => sets.reduce((sum, each) => sum + each.targets.length * count(each), 0);

// A sitting stores the rater's code, the types picked so far, and the time of the last change. The rest is computed.
// The browser keeps each sitting under a key of its own, and a tab remembers which one it is in.
let key = attempt(() => sessionStorage.getItem(storageKey));
let sitting = stored(key);
let now;

// Storage may be switched off, or full.
function attempt(action) {
  try {
    return action();
  } catch {
    element("unkept").hidden = false;
    return null;
  }
}

function stored(name) {
  return name && attempt(() => JSON.parse(localStorage.getItem(name)));
}

function enter(name, entered = stored(name)) {
  [key, sitting] = [name, entered];
  attempt(() => sessionStorage.setItem(storageKey, name));
  element("behind").hidden = true;
  show();
}

// Tells whether another tab had gone on with this sitting. What this one showed was then out of date.
function catchUp() {
  const latest = sitting && stored(key);
  const isBehind = Boolean(latest && (latest.changed ?? 0) > (sitting.changed ?? 0));
  if (!isBehind) return false;
  enter(key, latest);
  // It stays until the next answer here: word of the other tab's earlier changes may still arrive.
  element("behind").hidden = false;
  return true;
}

function setPicks(picks) {
  if (catchUp()) return;
  element("behind").hidden = true;
  sitting = { ...sitting, picks, changed: Math.max(Date.now(), (sitting.changed ?? 0) + 1) };
  attempt(() => localStorage.setItem(key, JSON.stringify(sitting)));
  show();
}

// Shuffles that depend on the text alone: an FNV-1a hash starts a linear congruential generator.
function shuffler(text) {
  let state = 2166136261;
  for (const letter of text) state = Math.imul(state ^ letter.codePointAt(0), 16777619);
  return (items) => {
    const order = [...items];
    for (let last = order.length - 1; last > 0; last--) {
      state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
      const other = Math.floor((state / 2 ** 32) * (last + 1));
      [order[last], order[other]] = [order[other], order[last]];
    }
    return order;
  };
}

// Plays the picks through the survey, to find the finished answers and the next question.
function replay({ rater, picks }) {
  const shuffled = shuffler(`${about.seed} ${rater}`);
  const answers = [];
  let used = 0;
  for (const set of shuffled(sets)) {
    for (const { target, image } of shuffled(set.targets)) {
      const order = shuffled(set.types.keys());
      let choice = order[0];
      for (let seen = 1; seen < order.length; seen += 3) {
        // Earlier types fill a last stage that would have fewer than four.
        const earlier = order.slice(0, seen).filter((type) => type !== choice);
        const shown = shuffled([choice, ...order.slice(seen, seen + 3), ...earlier].slice(0, 4));
        if (used === picks.length) return { answers, question: { set, target, image, shown } };
        choice = picks[used++];
      }
      answers.push({ prefix: set.prefix, part: set.part, target, choice });
    }
  }
  return { answers };
}

function nameOf({ rater }) {
  return rater ? `participant ${rater}` : "a participant without a code";
}

// Returns the keys of the sittings that this browser holds, latest first.
function storedSittings() {
  const isOurs = (name) => name.split("/")[0] === storageKey && stored(name);
  const names = (attempt(() => Object.keys(localStorage)) ?? []).filter(isOurs);
  return names.sort((one, other) => (stored(other).changed ?? 0) - (stored(one).changed ?? 0));
}

// Codes that differ only in letter case, spaces or how an accent is stored belong to one rater.
function folded(code) {
  return code.normalize().toLowerCase().replace(/\s/g, "");
}

function showSittings() {
  const buttons = storedSittings().map((name) => {
    const done = `${replay(stored(name)).answers.length} of ${total(() => 1)} answered`;
    const textContent = `Continue as ${nameOf(stored(name))} (${done})`;
    return Object.assign(document.createElement("button"), { type: "button", textContent, onclick: () => enter(name) });
  });
  element("sittings").replaceChildren(...buttons);
  element("earlier").hidden = !buttons.length;
}

function show() {
  now = sitting && replay(sitting);
  const screen = !now ? "welcome" : now.question ? "question" : "done";
  for (const id of ["welcome", "question", "done"]) element(id).hidden = id !== screen;
  element("who").hidden = !sitting;
  if (sitting) element("code").textContent = `You are ${nameOf(sitting)}.`;
  else showSittings();
  if (screen !== "question") return;
  const { set, image, shown } = now.question;
  element("prompt").textContent = `Which ${set.part} is most like the one in the middle?`;
  element("target").src = image;
  options.forEach((option, place) => {
    option.hidden = place >= shown.length;
    if (!option.hidden) option.firstChild.src = set.types[shown[place]];
  });
  element("progress").max = total((each) => Math.ceil((each.types.length - 1) / 3));
  element("progress").value = sitting.picks.length;
  element("count").textContent = `${now.answers.length + 1} of ${total(() => 1)}`;
  element("back").disabled = !sitting.picks.length;
}

function pick(place) {
  const type = now?.question?.shown[place];
  if (type !== undefined) setPicks([...sitting.picks, type]);
}

function save() {
  catchUp();
  const file = { ...about, sitting: sitting.id, rater: sitting.rater, changed: sitting.changed, answers: now.answers };
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([JSON.stringify(file, null, 1)], { type: "application/json" }));
  link.download = `answers-${sitting.id}.json`;
  link.click();
}

element("welcome").onsubmit = (event) => {
  event.preventDefault();
  const rater = element("rater").value.trim();
  element("rater").value = "";
  const earlier = rater && storedSittings().find((name) => folded(stored(name).rater) === folded(rater));
  if (earlier) return enter(earlier);
  const id = crypto.getRandomValues(new Uint32Array(1))[0].toString(36);
  enter(`${storageKey}/${id}`, { id, rater, picks: [] });
  setPicks([]);
};
// The second click of a double click would answer a question that was never seen.
options.forEach((option, place) => (option.onclick = (event) => event.detail < 2 && pick(place)));
document.onkeydown = (event) => {
  // A held Enter would press the button that has the focus again and again.
  if (event.repeat && event.key === "Enter") event.preventDefault();
  if (!(event.repeat || event.ctrlKey || event.metaKey || event.altKey)) pick(Number(event.key) - 1);
};
for (const id of ["back", "last"]) element(id).onclick = () => setPicks(sitting.picks.slice(0, -1));
for (const button of document.querySelectorAll(".save")) button.onclick = save;
element("again").onclick = () => {
  const isKept = element("unkept").hidden;
  if (isKept || confirm("This clears the answers on this page. Have they been saved?")) enter("", null);
};
addEventListener("storage", () => (sitting ? catchUp() : show()));
show();
