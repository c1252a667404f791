// Users' text reaches the page only as text nodes, and cards are built a screenful at a time.
"use strict";
const cards = JSON.parse(document.getElementById("cards").textContent);
const [gallery, more, search, subset, show, boxes, count] =
  ["gallery", "more", "search", "subset", "show", "boxes", "count"].map((id) => document.getElementById(id));
const STEP = 48;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter((child) => child || child === 0));
  return element;
}

const side = (spans, n) => spans.map((span) => (typeof span === "string" ? span : span[n])).join("");
const marks = (spans, n) =>
  spans.map((span) => (typeof span === "string" ? span : make("mark", n ? "failed" : "passed", span[n])));
const diff = (spans) =>
  ["asked ", "read  "].map((label, n) => make("p", "text", make("small", "", label), ...marks(spans, n)));

function picture(media, place, outlines) {
  const frame = make("div", "picture");
  frame.style.aspectRatio = media.size.join("/");
  const image = Object.assign(new Image(), { loading: "lazy", alt: "", src: `media/${media.preview}` });
  Object.assign(image.style, { width: `${100 * media.strip.length}%`, left: `${-100 * place}%` });
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("viewBox", `0 0 ${media.size.join(" ")}`);
  for (const [corners, right] of outlines.filter(([corners]) => corners)) {
    const polygon = document.createElementNS(svg.namespaceURI, "polygon");
    polygon.setAttribute("points", corners.join(" "));
    polygon.classList.toggle("bad", !right);
    svg.append(polygon);
  }
  frame.append(image, svg);
  return frame;
}

const isClip = (card) => card.media?.length > 1;

function filmstrip(card) {
  const frames = card.media.strip.map((number, place) => {
    const seen = card.lines.map((line) => line.frames.find(([frame]) => frame === number)).filter(Boolean);
    return make("div", "",
      picture(card.media, place, seen.map(([, right, , corners]) => [corners, right])),
      make("small", "", `frame ${number}`),
      ...seen.map(([, right, spans]) => right
        ? make("p", "text good", side(spans, 1))
        : make("p", "text bad", ...(side(spans, 1) ? marks(spans, 1) : ["(no text)"]))));
  });
  const asked = card.lines.map((line) => make("p", "text", make("small", "", "asked "), line.text,
    line.collapse !== null && make("small", "bad", `  collapses at frame ${line.collapse}`)));
  return [...asked, card.media.frozen && make("p", "bad", "This clip is frozen."), make("div", "strip", ...frames)];
}

function doubts(card) {
  const lines = card.doubtful.map(([text, places]) => make("p", "text", make("small", "", "doubt "),
    ...[...text].map((character, n) => (places.includes(n) ? make("mark", "error", character) : character))));
  const pieces = card.unread.length;
  return [pieces > 0 && make("p", "bad", `${pieces} piece${pieces > 1 ? "s" : ""} of writing cannot be read.`), ...lines];
}

function view(card, label) {
  const heading = label && make("small", "", `${label}: ${card.value ?? ""}`);
  if (card.error) return make("div", "", make("p", "bad", card.error));
  if (isClip(card)) return make("div", "", heading, ...filmstrip(card), ...doubts(card));
  const seen = card.lines.flatMap((line) => line.frames);
  const outlines = [...card.boxes.map((corners) => [corners, true]), ...card.unread.map((corners) => [corners, false]),
    ...seen.map(([, right, , corners]) => [corners, right])];
  return make("div", "", heading, card.media && picture(card.media, 0, outlines),
    ...(card.diff ? diff(card.diff) : seen.flatMap(([, , spans]) => diff(spans))), ...doubts(card));
}

function article(card) {
  const value = card.value === null ? "" :
    `${gallery.dataset.metric} ${card.was !== null && card.change ? `${card.was} \u2192 ` : ""}${card.value}`;
  const tone = card.change < 0 || card.failed ? "bad" : card.change > 0 ? "good" : "";
  return make("article", isClip(card) ? "clip" : "",
    make("h3", "", card.id, make("span", "quiet", card.subset), make("span", tone, value)),
    card.old ? make("div", "pair", view(card.old, "old"), view(card, "new")) : view(card),
    (card.prompt || card.output) &&
      make("details", "", make("summary", "", "Prompt and file"), make("p", "", card.prompt), make("p", "quiet", card.output)));
}

const diffs = (card) => (card.diff ? [card.diff] : card.lines.flatMap((line) => line.frames.map(([, , spans]) => spans)));
const words = (card) => (card.words ??=
  [card.id, card.prompt, card.error, ...diffs(card).flatMap((spans) => [side(spans, 0), side(spans, 1)])].join("\n").toLowerCase());
const kinds = {
  all: () => true,
  wrong: (card) => card.unread.length || card.diff?.some((span) => typeof span !== "string") ||
    card.lines.some((line) => line.frames.some(([, right]) => !right)),
  failed: (card) => card.failed || card.error,
  lost: (card) => card.change < 0,
  gained: (card) => card.change > 0,
};

let matching = [];
function extend() {
  const shown = gallery.children.length;
  gallery.append(...matching.slice(shown, shown + STEP).map(article));
  more.hidden = gallery.children.length === matching.length;
}
function filter() {
  const wanted = search.value.trim().toLowerCase();
  matching = cards.filter((card) => kinds[show.value](card) &&
    (!subset.value || card.subset === subset.value) && (!wanted || words(card).includes(wanted)));
  count.textContent = `${matching.length} of ${cards.length}`;
  gallery.replaceChildren();
  extend();
}

gallery.classList.toggle("pairs", cards.some((card) => card.old));
for (const control of [search, subset, show]) control.addEventListener("input", filter);
boxes.addEventListener("input", () => gallery.classList.toggle("plain", !boxes.checked));
more.addEventListener("click", extend);
document.getElementById("filters").addEventListener("submit", (event) => event.preventDefault());
filter();
