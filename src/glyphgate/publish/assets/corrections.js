// What a user says is really drawn, as a manifest for `glyphgate calibrate`.
const STORE = `glyphgate ${location.pathname}`;
let corrections = {};
try {
  corrections = JSON.parse(sessionStorage.getItem(STORE)) ?? {};
} catch {
  // A browser may refuse storage to a local file. They then last as long as the page does.
}

function showCorrections() {
  const number = Object.keys(corrections).length;
  Object.assign(element("download"), { hidden: !number, textContent: `Download ${number} correction${number > 1 ? "s" : ""}` });
  try {
    sessionStorage.setItem(STORE, JSON.stringify(corrections));
  } catch {
    // As above.
  }
}

// A tile, or a picture that was scored in memory, has no file but the page's own.
function fileOf(view) {
  if (view.output && !view.tile) return view.output;
  return decodeURIComponent(new URL(`media/${view.media.preview}`, location).pathname).replace(/^\/(?=[A-Za-z]:)/, "");
}

function correction(card, label, view) {
  const id = card.runs.length > 1 ? `${label}/${card.id}` : card.id, key = `${id} ${view.media.preview}`;
  const box = Object.assign(make("input"), { type: "checkbox", checked: key in corrections });
  const drawn = Object.assign(make("textarea"), { value: corrections[key]?.text ?? view.reading ?? "", hidden: !box.checked });
  drawn.setAttribute("aria-label", (drawn.placeholder = `What is really drawn${isClip(view) ? " in the middle frame" : ""}`));
  const note = () => {
    drawn.hidden = !box.checked;
    if (box.checked) corrections[key] = { id, text: drawn.value, output: fileOf(view) };
    else delete corrections[key];
    showCorrections();
  };
  for (const control of [box, drawn]) control.addEventListener("input", note);
  return make("div", "correction", make("label", "", box, " The reader is wrong here"), drawn);
}

element("download").addEventListener("click", () => {
  const rows = Object.values(corrections).map((one) => `${JSON.stringify(one)}\n`);
  const href = URL.createObjectURL(new Blob(rows, { type: "application/jsonl" }));
  Object.assign(make("a"), { href, download: "drawn.jsonl" }).click();
});
showCorrections();
