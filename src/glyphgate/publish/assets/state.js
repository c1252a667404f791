// All that the page shows follows from its address, so that a link shows the same view to whoever opens it.
"use strict";
const element = (id) => document.getElementById(id);
const about = JSON.parse(element("about").textContent);
const cards = JSON.parse(element("cards").textContent);

const VIEWER_KEYS = ["open", "frame", "word"];
const address = () => new URLSearchParams(location.hash.slice(1));
let state = address();

// Change the address. With `entry`, that is a new step in the history, which Back takes back.
function remember(changes, entry = false) {
  for (const [key, value] of Object.entries(changes)) value ? state.set(key, value) : state.delete(key);
  history[entry ? "pushState" : "replaceState"](null, "", `#${state}`);
}

const focusedRun = () => (/^\d+$/.test(state.get("run")) && state.get("run") < about.labels.length ? Number(state.get("run")) : about.focus);
const rankedBy = () => about.ranked[focusedRun()][0];
const newView = (card) => card.runs[focusedRun()] ?? {};
const oldView = (card) => card.was ?? (card.runs.length > 1 ? card.runs[0] : null);

// Signed so that more is better.
const merit = (view, name) => about.metrics[name]?.sign * view?.metrics?.[name];
function change(card, name = movedIn(card)) {
  const moved = merit(newView(card), name) - merit(oldView(card), name);
  return Math.abs(moved) > 1e-5 ? moved : 0;
}

// The first watched metric in which a sample got worse, or else the main one.
const movedIn = (card) => about.ranked[focusedRun()].find((name) => change(card, name) < 0) ?? rankedBy();
