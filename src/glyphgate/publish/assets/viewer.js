// One sample, large, in every run.
const viewer = element("viewer"), slider = element("frame");
const ZOOMS = { "": "Zoom: fit", 1: "Zoom: full size", 2: "Zoom: double" };
let viewed = null, playing = null, zoom = "";

const longestClip = (card) => card.runs.map(frameNumbers).reduce((a, b) => (b.length > a.length ? b : a));

function collapsePlace(card) {
  const views = [newView(card), ...card.runs].filter((view) => view?.lines?.some((line) => line.collapse !== null));
  if (!views.length) return 0;
  const first = Math.min(...views[0].lines.map((line) => line.collapse ?? Infinity));
  return Math.max(0, longestClip(card).findIndex((number) => number >= first));
}

function stage(card, view) {
  const place = Math.min(slider.value, frameNumbers(view).length - 1);
  const boxes = isClip(view) ? [] : boxesOf(view, place).map(([text, , bad]) => make("li", bad ? "bad" : "", marked(text)));
  return [
    view.error && make("p", "bad", view.error),
    view.media && Object.assign(make("div", "scroll", picture(card, view, place, true)), { tabIndex: 0 }),
    ...(isClip(view) ? [...askedLines(view), ...linesAt(view, place).map(frameReading)] : readings(card, view)),
    ...doubts(view),
    boxes.length && make("ol", "text boxes", ...boxes),
  ];
}

function showFrame() {
  element("instant").textContent = `frame ${longestClip(viewed)[slider.value]}`;
  const stages = viewer.querySelectorAll(".stage");
  viewsOf(viewed).forEach(([, view], n) => stages[n].replaceChildren(...stage(viewed, view).filter(Boolean)));
}

function play(on) {
  clearInterval(playing);
  playing = on ? setInterval(() => step(1), 250) : null;
  element("play").textContent = on ? "Pause" : "Play";
}

function step(by) {
  const frames = Number(slider.max) + 1;
  slider.value = (Number(slider.value) + by + frames) % frames;
  showFrame();
}

function view(card) {
  viewed = card;
  remember({ open: card.id });
  play(false);
  element("viewed").replaceChildren(marked(card.id));
  element("player").hidden = longestClip(card).length < 2;
  Object.assign(slider, { max: longestClip(card).length - 1, value: collapsePlace(card) });
  element("large").replaceChildren(...viewsOf(card).map(([label, one]) => make("section", one.media ? "" : "bare",
    make("h3", "", marked(label), make("span", "quiet", Object.keys(one.metrics ?? {}).slice(0, 3).map((name) => `${name} ${shown(one, name)}`).join(", "))),
    make("div", "stage"),
    one.media && one.reading !== undefined && correction(card, one),
    one.output && make("p", "quiet", one.output))),
  ...(card.prompt ? [row("prompt", marked(card.prompt))] : []));
  showFrame();
  if (!viewer.open) viewer.showModal();
}

function move(by) {
  const card = matching[matching.indexOf(viewed) + by];
  if (card) view(card);
}

function setZoom(level) {
  zoom = level;
  viewer.dataset.zoom = zoom;
  element("zoom").textContent = ZOOMS[zoom];
}

const actions = {
  previous: () => move(-1),
  next: () => move(1),
  zoom: () => setZoom({ "": 1, 1: 2, 2: "" }[zoom]),
  close: () => viewer.close(),
  play: () => play(!playing && !element("player").hidden),
};
const keys = {
  ArrowLeft: actions.previous, ArrowRight: actions.next, z: actions.zoom, p: actions.play,
  b: () => element("plain").click(), ",": () => step(-1), ".": () => step(1),
};
for (const [id, action] of Object.entries(actions)) element(id).addEventListener("click", action);
slider.addEventListener("input", showFrame);
document.addEventListener("keydown", (event) => {
  const own = event.target.matches("textarea") || (event.key.startsWith("Arrow") && event.target.matches("#frame, .scroll"));
  const action = keys[event.key] ?? keys[event.key.toLowerCase()];
  if (!viewer.open || own || event.ctrlKey || event.metaKey || event.altKey || !action) return;
  event.preventDefault();
  action();
});
viewer.addEventListener("close", () => {
  if (viewer.open) return; // the event comes late, and another sample may have been opened since
  play(false);
  remember({ open: "" });
  gallery.children[matching.indexOf(viewed)]?.querySelector("button").focus();
});
setZoom("");
