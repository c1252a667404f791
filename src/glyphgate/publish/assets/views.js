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

const isolated = (text) => make("bdi", "", text);

// `parts` are [start, end, wrap] in code points, where `wrap` makes an element around that text.
function wrapped(text, parts) {
  const characters = [...text], whole = make("bdi");
  let place = 0;
  for (const [start, end, wrap] of parts.sort((a, b) => a[0] - b[0])) {
    if (start < place) continue;
    whole.append(visible(characters.slice(place, start).join("")), wrap(characters.slice(start, end).join("")));
    place = end;
  }
  whole.append(visible(characters.slice(place).join("")));
  return whole;
}

const row = (label, ...parts) => make("p", "text", make("small", "", `${label} `), ...parts);
const shown = (view, name = rankedBy()) => view?.metrics?.[name]?.toFixed(about.metrics[name]?.digits) ?? "";
const isClip = (view) => view?.media?.length > 1 || view?.frames?.length > 1;
const frameNumbers = (view) => view?.media?.strip ?? view?.frames?.map(({ number }) => number) ?? [0];
const frameAt = (view, place) => view.frames?.find(({ number }) => number === frameNumbers(view)[place]);
const isFault = (status) => status !== "" && status !== "extra";
const isWrong = (view) => Boolean(view.frames && (view.misses || view.badness?.slice(0, 2).some((lost) => lost > 0)));

// An asked word has the same `key` in every run and frame. Any other word's key is its alone.
function wordsOf(card, view, place) {
  return (frameAt(view, place)?.words ?? []).map(([status, asked, read, corners, misplaced], index) => ({
    key: asked ? `${asked[0]}` : `${card.runs.indexOf(view)}.${place}.${index}`,
    status: misplaced && status !== "gibberish" ? "misplaced" : status === "right" ? "" : status,
    asked, read, corners,
  }));
}

function picture(card, view, place, large) {
  const { size, strip, preview, length } = view.media;
  const frame = make("span", "picture");
  Object.assign(frame.style, { aspectRatio: size.join("/") });
  frame.style.setProperty("--ratio", size[0] / size[1]);
  const { reading = "", regions = [], vanished = [] } = frameAt(view, place) ?? {};
  const alt = `${card.id}${length > 1 ? `, frame ${strip[place]}` : ""}: ${reading.trim() ? `reads ${reading.slice(0, 150)}` : "no text was read"}`;
  const image = Object.assign(new Image(), { loading: large ? "eager" : "lazy", decoding: "async", alt: visible(alt), src: `media/${preview}` });
  Object.assign(image.style, { width: `${100 * strip.length}%`, left: `${-100 * place}%` });
  const svg = draw("svg", { viewBox: `0 0 ${size.join(" ")}`, "aria-hidden": "true" });
  const outline = (corners, attributes, title) =>
    svg.append(draw("polygon", { points: corners.join(" "), ...attributes }, draw("title", {}, visible(title))));
  if (large) for (const [text, corners] of regions) outline(corners, { class: "line" }, text);
  for (const [text, corners] of vanished) outline(corners, { class: "absent" }, `${text}: lost`);
  const characters = [...reading];
  for (const { key, status, read, corners } of wordsOf(card, view, place)) {
    const title = `${read ? characters.slice(...read).join("") : "cannot be read"}: ${status || "right"}`;
    if (corners && (status || large)) outline(corners, { class: status || "right", "data-word": key }, title);
  }
  frame.append(image, svg);
  return frame;
}

// The target or the reading, with an element for each word. In the viewer, Tab stops at the marked ones.
function wording(text, words, side, large) {
  return wrapped(text, words.filter((word) => word[side]).map(({ key, status, ...spans }) => [...spans[side], (written) => {
    const word = Object.assign(make(status ? "mark" : "span", status, written), { title: status });
    word.dataset.word = key;
    if (large && status) Object.assign(word, { tabIndex: 0, role: "button" });
    return word;
  }]));
}

// A frame that is wrong only by the protocol's own rule, as in its case, is amber and not red.
function readingAt(card, view, place, large) {
  const frame = frameAt(view, place), words = wordsOf(card, view, place);
  const text = frame?.reading ? wording(frame.reading, words, "read", large) : make("bdi", "", "(no text)");
  if (frame?.right !== undefined) text.className = words.some(({ status }) => isFault(status)) ? "bad" : frame.right ? "good" : "odd";
  return text;
}

function readings(card, view, place, large) {
  if (!view.frames) return [];
  const words = wordsOf(card, view, place);
  const unread = words.filter(({ asked, read }) => !asked && !read).map(({ key }) => {
    const piece = Object.assign(make("mark", "gibberish", "(unreadable)"), large ? { tabIndex: 0, role: "button" } : {});
    piece.dataset.word = key;
    return piece;
  });
  return [
    !view.isSource && row("asked", wording(view.text ?? card.text, words, "asked", large)),
    row("read ", readingAt(card, view, place, large), ...unread.flatMap((piece) => [" ", piece])),
  ];
}

function remarks(view, large) {
  const doubt = (n) => [n, n + 1, (letter) => make("u", "", letter)];
  const unsure = (view.doubtful ?? []).flatMap(([text, places]) => [wrapped(text, places.map(doubt)), "  "]);
  return [
    ...(view.collapses ?? []).map(([text, frame]) => make("p", "bad", isolated(text), ` collapses at frame ${frame}`)),
    view.note && make("p", "odd", view.note),
    !view.isSource && view.media?.frozen && make("p", "odd", "This clip is frozen."),
    large && !isClip(view) && unsure.length && row("unsure of", ...unsure),
  ];
}

// The runs' labels and views, with the sample's source and a baseline's view in front.
function viewsOf(card) {
  const runs = card.runs.map((view, place) => [about.labels[place] || (view?.source ? "output" : ""), view]).filter(([, view]) => view);
  return [["source", newView(card).source], [about.old, card.was], ...runs].filter(([, view]) => view);
}

const pictureCount = (card) => (card && viewsOf(card).filter(([, view]) => view.media).length) || 1;
