// The report's data, and how its numbers are written.
"use strict";
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const { models, tasks } = data;
models.forEach((model, at) => { model.at = at; });
tasks.forEach((task, at) => Object.assign(task, { at, short: task.name.replace(/^benczechmark_/, "") }));
const categories = Object.keys(models[0].categories);
const TESTS = { default: "the default tests", official: "the public leaderboard's tests" };
const UNTESTED = 255;

const metricOf = (line) => data.metrics[line.metric];
const direction = (line) => (metricOf(line).higher_is_better ? 1 : -1);
const isPerplexity = (line) => line.metric === "word_perplexity";
const sum = (values) => values.reduce((total, value) => total + value, 0);
// The terminal rounds an exact half to the even digit, and toFixed away from zero.
const isExactHalf = (value, digits) => Math.abs(value * 2 ** (digits + 1)) % 2 === 1;
const toEven = (value, digits) => (2 * Math.round((value * 10 ** digits) / 2)) / 10 ** digits;
const fixed = (value, digits = 2) => (value == null ? "undefined" : (isExactHalf(value, digits) ? toEven(value, digits) : value).toFixed(digits));
const range = (ends, show = fixed) => (ends?.length ? [...new Set(ends.map((end) => show(end)))].join(" to ") : "");
const pValue = (p) => (p == null ? "" : p <= 1e-4 ? "≤0.0001" : `≤${p}`);

// A line is a task or a mean. A score is [value, low, high].
function number(line, value) {
  if (value == null) return "undefined";
  const shown = metricOf(line).percent ? 100 * value : value;
  return Math.abs(shown) < 1e6 ? fixed(shown, metricOf(line).decimals) : shown.toExponential(2).replace(/\+(\d)$/, "+0$1");
}

const signed = (line, value) => (value > 0 ? "+" : "") + number(line, value);
const interval = (line, score) => range(score.slice(1), (end) => number(line, end));

function median(values) {
  const sorted = values.filter((value) => value != null).sort((x, y) => x - y);
  return sorted.length ? (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2 : null;
}

// As `packed_duels` in report.py writes them.
let duels;

async function unpackDuels() {
  const packed = Uint8Array.from(atob(data.duels), (character) => character.charCodeAt(0));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  duels = new Uint8Array(await new Response(stream).arrayBuffer());
}

// The p-value and the winner of one duel. The winner is null in a draw, and p if there was no test.
function duel(task, one, other) {
  const [a, b] = one.at < other.at ? [one, other] : [other, one];
  const pairs = (models.length * (models.length - 1)) / 2;
  const place = 2 * pairs * task.at + a.at * models.length - (a.at * (a.at + 1)) / 2 + b.at - a.at - 1;
  if (a === b || duels[place] === UNTESTED) return { p: null, winner: null };
  const p = data.p_values[duels[place]];
  return { p, winner: p > data.alpha ? null : duels[place + pairs] ? b : a };
}
