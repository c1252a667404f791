// All that the page shows follows from its address, so that a link gives another the same view.
"use strict";
const element = (id) => document.getElementById(id);
const about = JSON.parse(element("about").textContent);
const cards = JSON.parse(element("cards").textContent);

const address = () => new URLSearchParams(location.hash.slice(1));
let state = address();

function remember(changes) {
  for (const [key, value] of Object.entries(changes)) value ? state.set(key, value) : state.delete(key);
  history.replaceState(null, "", `#${state}`);
}

const focusedRun = () => (about.labels[state.get("run")] === undefined ? about.focus : Number(state.get("run")));
const newView = (card) => card.runs[focusedRun()] ?? {};
const oldView = (card) => card.was ?? (card.runs.length > 1 ? card.runs[0] : null);

// Signed so that more is better.
const merit = (view, name) => about.metrics[name]?.sign * view?.metrics?.[name];
function change(card, name = about.metric) {
  const moved = merit(newView(card), name) - merit(oldView(card), name);
  return Math.abs(moved) > 2e-5 ? moved : 0;
}
