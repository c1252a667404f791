// The cards that the filters leave, built a screenful at a time.
const gallery = element("gallery"), more = element("more");
const STEP = 48;
const CONTROLS = ["search", "subset", "show", "sort", "run", "reverse", "plain"].map(element).filter(Boolean);
let matching = [];

function opener(card, content, place) {
  const button = Object.assign(make("button", "opener", content), { type: "button" });
  button.addEventListener("click", () => {
    view(card);
    if (place !== undefined) step(place - slider.value);
  });
  return button;
}

function panel(card, label, one) {
  const small = (place, frame) => one.media && Object.assign(opener(card, picture(card, one, place), frame), { tabIndex: -1 });
  const strip = () => make("div", "strip", ...frameNumbers(one).map((number, place) =>
    make("div", "", small(place, place), make("small", "", `frame ${number}`), ...linesAt(one, place).map(frameReading))));
  return make("div", one.media ? "" : "bare",
    label && make("small", "", marked(label), `: ${shown(one)}`),
    one.error && make("p", "bad", one.error),
    ...(isClip(one) ? [...askedLines(one), strip()] : [small(0), ...readings(card, one)]),
    ...doubts(one));
}

function article(card) {
  const views = viewsOf(card), now = newView(card);
  const name = [state.get("sort")?.replace("change:", ""), about.metric].find((one) => one in about.metrics) ?? about.metric;
  const moved = change(card, name);
  const value = shown(now, name) && `${name} ${moved ? `${shown(oldView(card), name)} \u2192 ` : ""}${shown(now, name)}`;
  const tone = card.failed || (moved < 0 && isWrong(now)) ? "bad" : moved > 0 ? "good" : "";
  return make("article", card.runs.some(isClip) ? "clip" : "",
    make("h3", "", opener(card, marked(card.id)), make("span", "quiet", card.subsets?.join(", ")), make("span", tone, value)),
    make("div", "runs", ...views.map(([label, one]) => panel(card, views.length > 1 && label, one))));
}

// Whether a misspelling has a confusion that is written as "a as b", "a dropped" or "b added".
function confuses([asked, read], swap) {
  const [first, ...rest] = [...swap], how = rest.join("");
  const gained = (character) => read.split(character).length - asked.split(character).length;
  if (how.startsWith(" as ")) return asked.includes(first) && read.includes(how.slice(4));
  return read && (how === " added" ? gained(first) > 0 : gained(first) < 0);
}

const words = (card) => (card.words ??=
  [card.id, card.prompt, card.text, ...card.runs.flatMap((one) => [one?.reading, one?.error])].join("\n").toLowerCase());
const SHOWN = {
  wrong: (card) => isWrong(newView(card)),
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
// Those that only a link sets, and how the page names each.
const NARROWING = {
  from: [(card, least) => value(card) >= least, (least) => `${state.get("metric")} from ${least}`],
  below: [(card, most) => value(card) < most, (most) => `below ${most}`],
  missed: [missed, (kind) => `misses in ${kind}`],
  size: [missed, (size) => `misses in words of ${size} characters`],
  length: [(card, length) => card.length === length, (length) => `${length} words asked for`],
  word: [(card, word) => newView(card).misses?.some(([asked]) => asked === word), (word) => `${word} is lost`],
  swap: [(card, swap) => newView(card).misses?.some((miss) => confuses(miss, swap)), (swap) => swap],
  miss: [(card, how) => newView(card).misses?.some(([, read]) => !read === (how === "absent")), (how) => `${how} words`],
};

function ordered(found) {
  const sort = state.get("sort") ?? (focusedRun() === about.focus ? "" : focusedRun() ? `change:${about.metric}` : about.metric);
  const key = sort.startsWith("change:") ? (card) => change(card, sort.slice(7)) : (card) => merit(newView(card), sort);
  const last = (number) => (Number.isNaN(number) ? Number.MAX_VALUE : number);
  if (sort === "#id") found.sort((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }));
  else if (sort) found.sort((a, b) => last(key(a)) - last(key(b)));
  return state.has("reverse") ? found.reverse() : found;
}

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
  document.body.classList.toggle("plain", state.has("plain"));
  gallery.replaceChildren();
  extend();
}

function follow() {
  state = address();
  for (const control of CONTROLS) {
    if (control.type === "checkbox") control.checked = state.has(control.id);
    else control.value = control.id === "run" ? focusedRun() : state.get(control.id) ?? "";
    if (control.selectedIndex < 0) control.selectedIndex = 0;
  }
  filter();
  const card = cards.find(({ id }) => id === state.get("open"));
  if (state.size) element("samples").focus();
  if (state.size) element("samples").scrollIntoView();
  if (card) view(card);
  else viewer.close();
}

gallery.style.setProperty("--runs", cards[0]?.runs.filter((one) => one?.media).length || 1);
for (const control of CONTROLS) {
  control.addEventListener("input", () => {
    remember({ [control.id]: control.type === "checkbox" ? control.checked && "1" : control.value });
    filter();
  });
}
element("narrowed").addEventListener("click", () => {
  remember(Object.fromEntries(["metric", ...Object.keys(NARROWING)].map((key) => [key, ""])));
  filter();
});
// A link to the view that is already shown changes no address, but must still lead there.
document.addEventListener("click", (event) => event.target.closest("a")?.hash === location.hash && location.hash && follow());
more.addEventListener("click", extend);
element("filters").addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", follow);
follow();
