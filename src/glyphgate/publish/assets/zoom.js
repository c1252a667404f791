// How large the viewer shows its pictures, and which part of them.
const WORD_SHARE = 0.5; // how much of its pane a word fills when the viewer zooms to it
let zoomLevel = 0; // 0 fits the pane, and each level is larger than the last

const panes = () => [...document.querySelectorAll("#large .pane")];
const sizeOf = (pane) => pane.querySelector("svg").viewBox.baseVal;
const outlineOf = (pane, key) => [...pane.querySelectorAll("polygon[data-word]")].find((one) => one.dataset.word === key);

// The box around a word, as shares of its picture.
function wordBox(pane, key) {
  const points = outlineOf(pane, key)?.getAttribute("points").split(" ").map((point) => point.split(",").map(Number));
  if (!points) return null;
  const { width, height } = sizeOf(pane);
  const xs = points.map(([x]) => x / width), ys = points.map(([, y]) => y / height);
  return { left: Math.min(...xs), right: Math.max(...xs), top: Math.min(...ys), bottom: Math.max(...ys) };
}

// Mark the chosen word, and scroll each long text to it.
function markChosen(key) {
  for (const word of document.querySelectorAll("#large [data-word]")) {
    word.classList.toggle("chosen", word.dataset.word === key);
    const text = word.dataset.word === key && word.closest(".text");
    if (text) text.scrollTop += word.getBoundingClientRect().top - text.getBoundingClientRect().top - text.clientHeight / 2 + word.offsetHeight / 2;
  }
}

function centreOn(pane, [x, y]) {
  const { width, height } = pane.firstElementChild.getBoundingClientRect();
  pane.scrollTo(x * width - pane.clientWidth / 2, y * height - pane.clientHeight / 2);
}

const centreOf = (box) => [(box.left + box.right) / 2, (box.top + box.bottom) / 2];

// In another frame of a clip, keep the zoom, and follow the chosen word if it is there.
function followWord() {
  markChosen(state.get("word"));
  for (const pane of panes()) {
    const box = wordBox(pane, state.get("word"));
    if (box) centreOn(pane, centreOf(box));
  }
}

// Size each picture for the chosen word, or else for the zoom level.
function applyZoom() {
  const key = state.get("word"), boxes = panes().map((pane) => wordBox(pane, key));
  element("large").classList.toggle("at-word", boxes.some(Boolean));
  element("zoom").hidden = !boxes.length;
  markChosen(key);
  panes().forEach((pane, n) => {
    const picture = pane.firstElementChild, { width, height } = sizeOf(pane);
    const before = picture.getBoundingClientRect();
    let centre = [(pane.scrollLeft + Math.min(pane.clientWidth, before.width) / 2) / before.width, (pane.scrollTop + pane.clientHeight / 2) / before.height];
    picture.style.width = "";
    const fit = picture.getBoundingClientRect().width;
    // Where a run lacks the word, it shows the place that the word has in another run.
    const box = boxes[n] ?? boxes.find(Boolean);
    if (box) {
      const filling = Math.min(pane.clientWidth / (box.right - box.left), (pane.clientHeight / (box.bottom - box.top)) * (width / height));
      picture.style.width = `${Math.max(fit, Math.min(Math.max(WORD_SHARE * filling, 1.5 * fit), 0.95 * filling, 12 * Math.max(width, fit)))}px`;
      centre = centreOf(box);
    } else if (zoomLevel) {
      picture.style.width = `${zoomLevel * (width > 1.25 * fit ? width : 2 * fit)}px`;
    }
    centreOn(pane, centre);
  });
  element("zoom").textContent = boxes.some(Boolean) || zoomLevel === 2 ? "Zoom out" : "Zoom in";
}

function cycleZoom() {
  zoomLevel = element("large").classList.contains("at-word") ? 0 : (zoomLevel + 1) % 3;
  remember({ word: "" });
  applyZoom();
}

// Zoom to a word, or out again if it is the chosen one.
function chooseWord(key) {
  remember({ word: key === state.get("word") ? "" : key });
  applyZoom();
}
