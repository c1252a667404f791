// The cards that the filters leave, built a screenful at a time.
const gallery = element("gallery"), more = element("more");
const STEP = 48;
const CONTROLS = ["search", "subset", "show", "sort", "run", "reverse", "plain"].map(element).filter(Boolean);
let matching = [], filtered = null; // `filtered` is the part of the address that `matching` is for

function panel(card, label, view, metric) {
  const small = (place) => view.media && Object.assign(make("button", "opener", picture(card, view, place)), { type: "button", tabIndex: -1 });
  const frame = (number, place) => {
    const cell = make("div", "", small(place), make("small", "", `frame ${number}`), view.frames && make("p", "text", readingAt(card, view, place)));
    cell.dataset.frame = number;
    return cell;
  };
  const strip = () => [!view.isSource && row("asked", isolated(view.text ?? card.text)), make("div", "strip", ...frameNumbers(view).map(frame))];
  return make("div", view.media ? "" : "bare",
    label && make("small", "", isolated(label), shown(view, metric) && `: ${shown(view, metric)}`),
    view.error && make("p", "bad", view.error),
    ...(isClip(view) ? strip() : [small(0), ...readings(card, view, 0)]),
    ...remarks(view));
}

// The metric that a card shows: the one that it is sorted by, or else one in which it has a flaw.
function metricOf(card) {
  const sort = element("sort").value.replace("change:", "");
  if (sort in about.metrics) return sort;
  if (change(card)) return movedIn(card);
  const { spelling = 100, gibberish = 0, verbatim = 100 } = newView(card).metrics ?? {};
  const essential = about.essential.find((name) => newView(card).metrics?.[name] < 100);
  if (essential) return essential;
  return spelling < 100 ? "spelling" : gibberish > 0 ? "gibberish" : verbatim < 100 ? "verbatim" : rankedBy();
}

function article(card) {
  const views = viewsOf(card), now = newView(card), name = metricOf(card), moved = change(card, name);
  const value = shown(now, name) && `${name} ${moved ? `${shown(oldView(card), name)} \u2192 ` : ""}${shown(now, name)}`;
  const junk = name === "spelling" && now.metrics?.gibberish > 0 && `, gibberish ${shown(now, "gibberish")}`;
  const tone = card.failed || (moved < 0 && isWrong(now)) ? "bad" : moved > 0 ? "good" : "";
  const title = Object.assign(make("button", "opener", isolated(card.id)), { type: "button" });
  const made = make("article", card.runs.some(isClip) ? "clip" : "",
    make("h3", "", title, make("span", "quiet", card.subsets?.join(", ")), make("span", tone, value, junk)),
    make("div", "runs", ...views.map(([label, one]) => panel(card, views.length > 1 && label, one, name))));
  made.addEventListener("click", ({ target }) => {
    const isSelecting = target.dataset.word && !getSelection().isCollapsed;
    if (isSelecting || !target.closest(".opener, [data-word]")) return;
    // An outline opens the whole picture, and a word of the text zooms to that word.
    const word = target.closest(".opener") ? "" : target.dataset.word;
    openSample(card, title, { frame: target.closest("[data-frame]")?.dataset.frame, word });
  });
  return made;
}

// A sample's card, for which more of the gallery may have to be built.
function articleOf(card) {
  const place = matching.indexOf(card);
  while (gallery.children.length <= place) extend();
  return gallery.children[place];
}

const words = (card) => (card.words ??=
  [card.id, card.prompt, card.text, ...card.runs.flatMap((one) => [one?.error, ...(one?.frames ?? []).map(({ reading }) => reading)])].join("\n").toLowerCase());
const SHOWN = {
  wrong: (card) => isWrong(newView(card)),
  gibberish: (card) => newView(card).metrics?.gibberish > 0,
  collapse: (card) => newView(card).collapses,
  failed: (card) => card.failed || newView(card).error,
  lost: (card) => change(card) < 0,
  gained: (card) => change(card) > 0,
};
const value = (card) => newView(card).metrics?.[state.get("metric")];
const missed = (card, group) => newView(card).missed?.includes(group);
const FILTERS = {
  search: (card, text) => words(card).includes(text.trim().toLowerCase()),
  subset: (card, label) => card.subsets?.includes(label),
  show: (card, kind) => !Object.hasOwn(SHOWN, kind) || SHOWN[kind](card),
};
// The filters that have no control, and are set by links. Each has a test and a label.
const NARROWING = {
  from: [(card, least) => value(card) >= least, (least) => `${state.get("metric")} from ${least}`],
  below: [(card, most) => value(card) < most, (most) => `below ${most}`],
  missed: [missed, (kind) => `misses in ${kind}`],
  size: [missed, (size) => `misses in words of ${size} characters`],
  length: [(card, length) => card.length === length, (length) => `${length} words asked for`],
  lost: [(card, word) => newView(card).misses?.some(([asked]) => asked === word), (word) => `${word} is lost`],
  swap: [(card, swap) => newView(card).swaps?.includes(swap), (swap) => swap],
  miss: [(card, how) => newView(card).misses?.some(([, read]) => !read === (how === "absent")), (how) => `${how} words`],
};

// "Worst first" means the same on every page: errors, and then the flaws of the run in focus.
function byBadness(a, b) {
  const [first, second] = [a, b].map(newView).map((view) => [view.error ? 1 : 0, ...(view.badness ?? [])]);
  return first.map((value, n) => (second[n] ?? 0) - value).find(Boolean) ?? 0;
}

function ordered(found) {
  const sort = element("sort").value;
  const last = (number) => (Number.isNaN(number) ? Number.MAX_VALUE : number);
  let key = (card) => last(merit(newView(card), sort));
  if (sort === "drop") key = (card) => (newView(card).error ? -Number.MAX_VALUE : change(card, rankedBy()) || Math.sign(change(card)) * 1e-6);
  if (sort.startsWith("change:")) key = (card) => change(card, sort.slice(7));
  if (sort === "#id") found.sort((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }));
  else found.sort((a, b) => (sort === "worst" ? 0 : key(a) - key(b)) || byBadness(a, b));
  return state.has("reverse") ? found.reverse() : found;
}

const filtersOf = (params) => JSON.stringify([...params].filter(([key]) => !VIEWER_KEYS.includes(key)));

function extend() {
  const built = gallery.children.length;
  gallery.append(...matching.slice(built, built + STEP).map(article));
  more.hidden = gallery.children.length === matching.length;
}

function filter() {
  const narrowing = Object.keys(NARROWING).filter((key) => state.has(key));
  const tests = [...Object.entries(FILTERS).filter(([key]) => state.has(key)), ...narrowing.map((key) => [key, NARROWING[key][0]])];
  matching = ordered(cards.filter((card) => tests.every(([key, test]) => test(card, state.get(key)))));
  const told = visible(narrowing.map((key) => NARROWING[key][1](state.get(key))).join(", "));
  Object.assign(element("narrowed"), { hidden: !told, textContent: `${told} \u00d7`, title: "Remove this filter" });
  element("count").textContent = `${matching.length} of ${cards.length}`;
  element("empty").hidden = matching.length > 0 || !cards.length;
  filtered = filtersOf(state);
  document.body.classList.toggle("plain", state.has("plain"));
  gallery.replaceChildren();
  extend();
}

// Set the controls from the address. A value that no control can show is dropped, not obeyed.
function setControls() {
  for (const control of CONTROLS) {
    if (control.type === "checkbox") control.checked = state.has(control.id);
    else control.value = control.id === "run" ? focusedRun() : state.get(control.id) ?? "";
    if (control.selectedIndex < 0) {
      control.selectedIndex = 0;
      state.delete(control.id);
    }
  }
}

// Show what the address says. `isLink` means that the user has asked to be taken to the samples.
function follow(isLink) {
  state = address();
  spareStep = null;
  setControls();
  const isNew = filtersOf(state) !== filtered;
  if (isNew) filter();
  const card = cards.find(({ id }) => id === state.get("open"));
  const wasOpen = Boolean(viewed);
  if (!card) closeSample();
  if (state.size && (isNew || isLink) && !wasOpen) {
    element("samples").focus();
    element("samples").scrollIntoView();
  }
  if (card) view(card);
}

// If the page is loaded with a sample open, put the gallery before it in the history, for Back.
function start() {
  const opened = Object.fromEntries(VIEWER_KEYS.map((key) => [key, state.get(key)]));
  if (opened.open && performance.getEntriesByType("navigation")[0]?.type === "navigate") {
    remember(Object.fromEntries(VIEWER_KEYS.map((key) => [key, ""])));
    remember(opened, true);
  }
  follow();
}

gallery.style.setProperty("--runs", pictureCount(cards[0]));
for (const control of CONTROLS) {
  control.addEventListener("input", () => {
    remember({ [control.id]: control.type === "checkbox" ? control.checked && "1" : control.value });
    if (control.id === "plain") document.body.classList.toggle("plain", control.checked);
    else filter();
  });
}
element("narrowed").addEventListener("click", () => {
  remember(Object.fromEntries(["metric", ...Object.keys(NARROWING)].map((key) => [key, ""])));
  filter();
  element("samples").focus();
});
// A link to the view that is already shown changes no address, but must still lead there.
document.addEventListener("click", (event) => event.target.closest("a")?.hash === location.hash && location.hash && follow(true));
more.addEventListener("click", extend);
element("filters").addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", () => follow());
start();
