// One sample in one run. Users' text reaches the page only as text nodes.
const visible = (text) =>
  text.replace(/[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);

function make(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(Boolean).map((child) => (typeof child === "string" ? visible(child) : child)));
  return made;
}

function draw(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const pair of Object.entries(attributes)) made.setAttribute(...pair);
  made.append(...children);
  return made;
}

// `spans` count code points.
function marked(text, spans = [], tone = "failed") {
  const characters = [...text], parts = [];
  let place = 0;
  for (const [start, end] of spans) {
    parts.push(characters.slice(place, start).join(""), make("mark", tone, characters.slice(start, end).join("")));
    place = end;
  }
  return make("bdi", "", ...parts, characters.slice(place).join(""));
}

const row = (label, ...parts) => make("p", "text", make("small", "", `${label} `), ...parts);
const shown = (view, name = about.metric) => view?.metrics?.[name]?.toFixed(about.metrics[name]?.digits) ?? "";
const isClip = (view) => view?.media?.length > 1 || view?.lines?.[0].frames.length > 1;
const frameNumbers = (view) => view?.media?.strip ?? view?.lines?.[0].frames.map(([number]) => number) ?? [0];
const costs = (marks) => marks?.some((side) => side.length);
const isWrong = (view) => Boolean(view.unread || costs(view.marks) || view.metrics?.spelling < 100 || view.metrics?.extra_text > 0);

function linesAt(view, place) {
  const number = frameNumbers(view)[place];
  return (view.lines ?? []).flatMap((line) => line.frames.filter(([frame]) => frame === number)
    .map(([, right, reading, marks, corners]) => ({ asked: line.text, right, reading, marks, corners })));
}

// Each box's text, its corners, and whether it cost points.
function boxesOf(view, place) {
  const characters = [...(view.reading ?? "")];
  let start = 0;
  const found = (view.boxes ?? []).map(([text, corners]) => {
    const [from, to] = [start, start + [...text].length];
    start = to + 1;
    const here = characters.slice(from, to).join("") === text;
    return [text, corners, here && view.marks?.[1].some(([a, b]) => a < to && b > from)];
  });
  const unread = isClip(view) ? [] : (view.unread ?? []).map((corners) => ["(cannot be read)", corners, true]);
  return [...found, ...unread, ...linesAt(view, place).map((line) => [line.reading, line.corners, costs(line.marks)])]
    .filter(([, corners]) => corners);
}

function picture(card, view, place, labelled) {
  const { size, strip, preview, length } = view.media;
  const frame = make("span", "picture");
  Object.assign(frame.style, { aspectRatio: size.join("/") });
  frame.style.setProperty("--ratio", size[0] / size[1]);
  frame.style.setProperty("--pixels", `${size[0]}px`);
  const read = isClip(view) ? linesAt(view, place).map((line) => line.reading).join(" ") : view.reading;
  const alt = `${card.id}${length > 1 ? `, frame ${strip[place]}` : ""}: ${read?.trim() ? `reads ${read.slice(0, 150)}` : "no text was read"}`;
  const image = Object.assign(new Image(), { loading: "lazy", decoding: "async", alt: visible(alt), src: `media/${preview}` });
  Object.assign(image.style, { width: `${100 * strip.length}%`, left: `${-100 * place}%` });
  const svg = draw("svg", { viewBox: `0 0 ${size.join(" ")}`, "aria-hidden": "true" });
  boxesOf(view, place).forEach(([text, corners, bad], number) => {
    svg.append(draw("polygon", { points: corners.join(" "), class: bad ? "bad" : "" }, draw("title", {}, visible(text))));
    const height = Math.hypot(corners[3][0] - corners[0][0], corners[3][1] - corners[0][1]);
    const font = Math.min(Math.max(height * 0.7, 9), size[0] / 36);
    const [x, y] = [Math.max(corners[0][0] - 2, font * 1.2), Math.max(corners[0][1], 0) + font];
    if (labelled) svg.append(draw("text", { x, y, "font-size": font }, String(number + 1)));
  });
  frame.append(image, svg);
  return frame;
}

function readings(card, view) {
  if (view.reading === undefined) return [];
  return [row("asked", marked(card.text, view.marks?.[0])), row("read ", view.reading ? marked(view.reading, view.marks?.[1]) : "(no text)")];
}

// A line that is wrong only by the protocol's own rule, as in its case, is amber and not red.
const frameReading = (line) => make("p", `text ${costs(line.marks) ? "bad" : line.right ? "good" : "odd"}`,
  line.reading ? marked(line.reading, line.marks[1]) : "(no text)");

const askedLines = (view) => (view.lines ?? []).map((line) =>
  row("asked", marked(line.text), line.collapse !== null && make("small", "bad", `  collapses at frame ${line.collapse}`)));

function doubts(view) {
  const pieces = view.unread?.length;
  return [
    view.media?.frozen && make("p", "odd", "This clip is frozen."),
    pieces && make("p", "bad", `${pieces} piece${pieces > 1 ? "s" : ""} of writing cannot be read.`),
    ...(view.doubtful ?? []).map(([text, places]) => row("doubt", marked(text, places.map((n) => [n, n + 1]), "error"))),
  ];
}

// The runs' labels and views, with a baseline's in front.
function viewsOf(card) {
  const runs = card.runs.map((view, place) => [about.labels[place], view]).filter(([, view]) => view);
  return card.was ? [[about.old, card.was], ...runs] : runs;
}
