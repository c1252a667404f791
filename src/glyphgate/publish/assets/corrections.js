// What a user says is really drawn, as a manifest for `glyphgate calibrate`.
// The browser keeps each correction under its picture's content, so that it outlives the tab, and
// never passes to another picture that a later run puts in the same place.
const unsaved = new Map(); // for a browser that refuses storage to a local file
const keyOf = (card, view, frame) => `glyphgate ${view.media.preview} ${card.id}${isClip(view) ? ` frame ${frame.number}` : ""}`;

// A text that still says what the reader read corrects nothing.
const differs = (text, frame) => text !== null && text.trim().split(/\s+/).join(" ") !== frame.reading.trim().split(/\s+/).join(" ");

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
      for (const frame of (view?.media && view.frames) || []) {
        const key = keyOf(card, view, frame), text = corrected(key);
        const id = `${card.runs.length > 1 ? `${about.labels[run]}/` : ""}${card.id}${isClip(view) ? `@${frame.number}` : ""}`;
        if (differs(text, frame)) rows.set(key, { id, text, ...sourceOf(view, frame) });
      }
    });
  }
  return [...rows.values()];
}

function showCorrections() {
  const number = corrections().length;
  Object.assign(element("download"), { hidden: !number, textContent: `Download ${number} correction${number > 1 ? "s" : ""}` });
}

// The page's own copy of a picture. For a clip, it is one tile of the frames that lie side by side.
function copyOf(view, frame) {
  const { preview, strip } = view.media;
  const output = decodeURIComponent(new URL(`media/${preview}`, location).pathname).replace(/^\/(?=[A-Za-z]:)/, "");
  return { output, ...(strip.length > 1 && { tile: [strip.indexOf(frame.number), strip.length, 1] }) };
}

// The copy stands in if the output has moved or changed. A tile, or a picture in memory, has no file.
function sourceOf(view, frame) {
  if (!view.output || view.tile) return copyOf(view, frame);
  return { output: view.output, ...(isClip(view) && { frame: frame.number }), output_digest: view.digest, copy: copyOf(view, frame) };
}

function correction(card, view, place) {
  const frame = frameAt(view, place);
  if (!frame) return null;
  const key = keyOf(card, view, frame), text = corrected(key);
  const where = isClip(view) ? ` in frame ${frame.number}` : "";
  const box = Object.assign(make("input"), { type: "checkbox", checked: text !== null });
  const drawn = Object.assign(make("textarea"), { value: text ?? frame.reading });
  drawn.setAttribute("aria-label", (drawn.placeholder = `What is really drawn${where}`));
  const status = Object.assign(make("p"), { role: "status" });
  const show = () => {
    const counts = differs(drawn.value, frame);
    drawn.hidden = status.hidden = !box.checked;
    status.className = counts ? "good" : "odd";
    status.textContent = counts ? `Kept as a correction${where}. To download it, close this picture.` : "This is still the reader's text, so it is not exported. Change it to what is really drawn.";
  };
  for (const control of [box, drawn]) {
    control.addEventListener("input", () => {
      correct(key, box.checked ? drawn.value : null);
      show();
      showCorrections();
    });
  }
  show();
  return make("div", "correction", make("label", "", box, " The reader is wrong here"), drawn, status);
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
