// One sample, large, in every run.
const viewer = element("viewer"), slider = element("frame");
let viewed = null, playing = null, openedFrom = null;
// Closing a sample leaves a step in the history that is like the one before it. The next sample reuses it.
let spareStep = null;

const longestClip = (card) => card.runs.map(frameNumbers).reduce((a, b) => (b.length > a.length ? b : a));

// The index of frame `number` in a list of frames, or else of the next frame that the list has.
const placeOf = (numbers, number) => (number > numbers.at(-1) ? numbers.length - 1 : numbers.findIndex((one) => one >= number));

// A clip opens where its text collapses, or else at its first frame with a fault.
function firstFault(card) {
  const view = newView(card), collapses = [view, ...card.runs].find((one) => one?.collapses)?.collapses;
  if (collapses) return Math.min(...collapses.map(([, frame]) => frame));
  return frameNumbers(view).find((_, place) => wordsOf(card, view, place).some(({ status }) => isFault(status))) ?? 0;
}

function showFrame(isNewSample) {
  const number = longestClip(viewed)[slider.value], isMoving = viewed.runs.some(isClip);
  element("instant").textContent = `frame ${number}`;
  slider.setAttribute("aria-valuetext", `frame ${number}`);
  if (!playing) remember({ frame: isMoving && `${number}` });
  const focused = document.activeElement;
  viewsOf(viewed).forEach(([, view], n) => {
    const section = element("large").children[n], place = placeOf(frameNumbers(view), number);
    const pane = section.querySelector(".pane");
    if (pane) {
      const next = picture(viewed, view, place, true);
      next.style.width = pane.firstElementChild?.style.width ?? "";
      pane.replaceChildren(next);
    }
    section.querySelector(".said").replaceChildren(...[
      view.frames && isClip(view) && frameNumbers(view)[place] !== number && make("p", "odd", `This clip shows its frame ${frameNumbers(view)[place]}.`),
      ...readings(viewed, view, place, true),
      ...remarks(view, true),
      view.media && view.frames && !view.isSource && correction(viewed, view, place),
    ].filter(Boolean));
  });
  if (!focused.isConnected) element("close").focus();
  if (isNewSample) applyZoom();
  else followWord();
}

function play(on) {
  const wasPlaying = playing;
  clearInterval(playing);
  playing = on ? setInterval(() => step(1), 250) : null;
  element("play").textContent = on ? "Pause" : "Play";
  if (wasPlaying && viewer.open) remember({ frame: `${longestClip(viewed)[slider.value]}` });
}

function step(by) {
  const frames = Number(slider.max) + 1;
  slider.value = (Number(slider.value) + by + frames) % frames;
  showFrame();
}

function section(card, label, view) {
  const values = Object.keys(view.metrics ?? {}).filter((name, n) => n < 4 || name === rankedBy() || about.essential.includes(name));
  const pane = view.media && Object.assign(make("div", "pane"), { tabIndex: 0, role: "group", ariaLabel: visible(`The picture of ${label || card.id}`) });
  return make("section", view.media ? "" : "bare",
    make("h3", "", isolated(label)),
    view.error && make("p", "bad", view.error),
    pane,
    make("div", "said"),
    make("p", "quiet", values.map((name) => `${name} ${shown(view, name)}`).join(", ")),
    view.output && make("p", "quiet", view.output));
}

// Show a sample at the frame and the word that the address names.
function view(card) {
  const frame = /^\d+$/.test(state.get("frame")) ? Number(state.get("frame")) : firstFault(card);
  play(false);
  viewed = card;
  element("viewed").replaceChildren(isolated(card.id));
  element("player").hidden = longestClip(card).length < 2;
  Object.assign(slider, { max: longestClip(card).length - 1, value: placeOf(longestClip(card), frame) });
  element("large").style.setProperty("--runs", Math.min(3, pictureCount(card)));
  element("large").replaceChildren(...viewsOf(card).map(([label, one]) => section(card, label, one)),
    ...(card.prompt ? [row("prompt", isolated(card.prompt))] : []));
  if (!viewer.open) viewer.showModal();
  if (!viewer.contains(document.activeElement) || !document.activeElement.checkVisibility()) element("close").focus();
  viewer.scrollTop = 0;
  showFrame(true);
}

// Open a sample as a new step in the history, so that Back closes it.
function openSample(card, source, { frame = "", word = "" } = {}) {
  openedFrom = source;
  remember({ open: card.id, frame: `${frame}`, word }, spareStep !== location.hash);
  spareStep = null;
  view(card);
}

function move(by) {
  const card = matching[matching.indexOf(viewed) + by];
  if (!card) return;
  play(false);
  openedFrom = null;
  remember({ open: card.id, frame: "", word: "" });
  view(card);
}

// Zoom to a word of the text, and keep both it and its picture in sight.
function goToWord(word) {
  chooseWord(word.dataset.word);
  word.closest("section").querySelector(".pane")?.scrollIntoView({ block: "nearest" });
  word.scrollIntoView({ block: "nearest" });
}

function nextFault() {
  const section = element("large").children[viewsOf(viewed).findIndex(([, one]) => one === newView(viewed))];
  const marks = [...(section?.querySelectorAll("mark[data-word]:not(.extra)") ?? [])];
  const faults = marks.filter((mark, n) => marks.findIndex((other) => other.dataset.word === mark.dataset.word) === n);
  const next = faults[(faults.findIndex((mark) => mark.dataset.word === state.get("word")) + 1) % faults.length];
  next?.focus();
  if (next) goToWord(next);
}

// Close the viewer, and give the focus back to its sample in the gallery.
function closeSample() {
  if (!viewed) return;
  const card = viewed;
  viewer.close();
  play(false);
  viewed = null;
  zoomLevel = 0;
  const wasInAddress = state.has("open"); // after Back it is not
  remember({ open: "", frame: "", word: "" });
  spareStep = wasInAddress ? location.hash : null;
  const target = openedFrom?.isConnected ? openedFrom : articleOf(card)?.querySelector("button") ?? element("samples");
  openedFrom = null;
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block: "nearest" });
}

const actions = {
  previous: () => move(-1),
  next: () => move(1),
  zoom: cycleZoom,
  close: closeSample,
  play: () => play(!playing && !element("player").hidden),
};
const keys = {
  ArrowLeft: actions.previous, ArrowRight: actions.next, Escape: closeSample, z: cycleZoom, p: actions.play, w: nextFault,
  b: () => element("plain").click(), ",": () => step(-1), ".": () => step(1),
};
for (const [id, action] of Object.entries(actions)) element(id).addEventListener("click", action);
slider.addEventListener("input", () => showFrame());
element("large").addEventListener("click", ({ target }) => target.dataset.word && goToWord(target));
element("large").addEventListener("focusin", ({ target }) => target.closest(".correction") && play(false));
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const isTyped = (target.matches("textarea") && key !== "Escape") || (key.startsWith("Arrow") && (target === slider || (target.matches(".pane") && target.scrollWidth > target.clientWidth)));
  const isPressed = target.dataset.word && (key === "Enter" || key === " ");
  const action = isPressed ? () => goToWord(target) : keys[key] ?? keys[key.toLowerCase()];
  if (!viewer.open || isTyped || event.ctrlKey || event.metaKey || event.altKey || !action) return;
  event.preventDefault();
  action();
});
// The browser may close the dialog itself, as for a phone's back gesture. By the time of this event, another sample may be open.
viewer.addEventListener("close", () => viewer.open || closeSample());
addEventListener("resize", () => viewer.open && applyZoom());
