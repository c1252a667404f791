// What a user says is really drawn, as a manifest for `glyphgate calibrate`.
// The browser keeps each correction under its picture's content, so that it outlives the tab, and
// never passes to another picture that a later run puts in the same place.
const unsaved = new Map(); // for a browser that refuses storage to a local file
const keyOf = (card, view) => `glyphgate ${view.media.preview} ${card.id}`;

function corrected(key) {
  if (unsaved.has(key)) return unsaved.get(key);
  try {
    return localStorage.getItem(key);
  } catch {
    return null;
  }
}

// A `text` of null takes the correction back.
function correct(key, text) {
  try {
    if (text === null) localStorage.removeItem(key);
    else localStorage.setItem(key, text);
    unsaved.delete(key);
  } catch {
    unsaved.set(key, text);
  }
}

function corrections() {
  const rows = new Map();
  for (const card of cards) {
    card.runs.forEach((view, run) => {
      const key = view?.media && keyOf(card, view), text = key ? corrected(key) : null;
      const id = card.runs.length > 1 ? `${about.labels[run]}/${card.id}` : card.id;
      if (text !== null) rows.set(key, { id, text, output: fileOf(view) });
    });
  }
  return [...rows.values()];
}

function showCorrections() {
  const number = corrections().length;
  Object.assign(element("download"), { hidden: !number, textContent: `Download ${number} correction${number > 1 ? "s" : ""}` });
}

// A tile, or a picture that was scored in memory, has no file but the page's own.
function fileOf(view) {
  if (view.output && !view.tile) return view.output;
  return decodeURIComponent(new URL(`media/${view.media.preview}`, location).pathname).replace(/^\/(?=[A-Za-z]:)/, "");
}

function correction(card, view) {
  const key = keyOf(card, view), text = corrected(key);
  const box = Object.assign(make("input"), { type: "checkbox", checked: text !== null });
  const drawn = Object.assign(make("textarea"), { value: text ?? view.reading ?? "", hidden: !box.checked });
  drawn.setAttribute("aria-label", (drawn.placeholder = `What is really drawn${isClip(view) ? " in the middle frame" : ""}`));
  const note = () => {
    drawn.hidden = !box.checked;
    correct(key, box.checked ? drawn.value : null);
  };
  for (const control of [box, drawn]) control.addEventListener("input", note);
  box.addEventListener("input", showCorrections);
  return make("div", "correction", make("label", "", box, " The reader is wrong here"), drawn);
}

element("download").addEventListener("click", () => {
  const rows = corrections().map((one) => `${JSON.stringify(one)}\n`);
  const href = URL.createObjectURL(new Blob(rows, { type: "application/jsonl" }));
  Object.assign(make("a"), { href, download: "drawn.jsonl" }).click();
});
addEventListener("storage", showCorrections); // another tab's
addEventListener("beforeunload", (event) => {
  if ([...unsaved.values()].some((text) => text !== null)) event.preventDefault();
});
showCorrections();
