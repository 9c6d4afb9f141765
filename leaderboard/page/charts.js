// Charts are SVG with their colours in attributes, so that they print and can be saved as they are.
const COLOURS = { a: "#1763b8", b: "#b84a12", other: "#8a93a1", ink: "#1b2028", line: "#dfe3e9" };

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  node.append(...children);
  return node;
}

function savable(svg, name) {
  const onclick = () => {
    const href = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" }));
    el("a", { href, download: `${name}.svg` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  };
  return el("figure", {}, svg, el("button", { className: "save", onclick }, "Save as SVG"));
}

function ticksBetween(low, high, isLogarithmic) {
  if (isLogarithmic && high > 4 * low) {
    const powers = Array.from({ length: 309 }, (_, power) => 10 ** power);
    const all = powers.flatMap((power) => (high > 100 * low ? [power] : [power, 2 * power, 5 * power]));
    const within = all.filter((value) => value >= low && value <= high);
    return within.filter((_, at) => at % Math.ceil(within.length / 5) === 0);
  }
  const power = 10 ** Math.floor(Math.log10((high - low) / 4));
  const step = power * [1, 2, 5, 10].find((factor) => (high - low) / (power * factor) <= 5);
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, at) => (first + at) * step);
}

// Each row has a `label` and `marks`: { value, low, high, side, title }. Labels stand above their
// rows, so that they have the whole width on a phone.
function dotChart(rows, { name, axis, ends, isLogarithmic = false, legend = [] }) {
  const width = Math.min(document.querySelector("main").clientWidth, 760);
  const values = ends ?? rows.flatMap((row) => row.marks.flatMap((mark) => [mark.value, mark.low, mark.high])).filter((v) => v != null);
  if (!values.length) return "";
  let [low, high] = [values.reduce((x, y) => Math.min(x, y)), values.reduce((x, y) => Math.max(x, y))];
  if (low === high) [low, high] = isLogarithmic ? [low / 2, high * 2] : [low - 1, high + 1];
  const scale = isLogarithmic ? Math.log : (value) => value;
  const x = (value) => 24 + ((width - 48) * (scale(value) - scale(low))) / (scale(high) - scale(low));
  const text = (attributes, content) => shape("text", { fill: COLOURS.ink, ...attributes }, content);
  const fitting = (label) => (label.length * 6.2 > width - 12 ? { textLength: width - 12, lengthAdjust: "spacingAndGlyphs" } : {});
  const top = 6 + 17 * legend.length;
  const bottom = top + 30 * rows.length + 4;
  const key = legend.map(([side, label], at) => text({ x: 6, y: 15 + 17 * at, fill: COLOURS[side], ...fitting(`● ${label}`) }, `${side === "b" ? "◆" : "●"} ${label}`));
  const grid = ticksBetween(low, high, isLogarithmic).flatMap((tick) => [
    shape("line", { x1: x(tick), x2: x(tick), y1: top, y2: bottom, stroke: COLOURS.line }),
    text({ class: "tick", x: x(tick), y: bottom + 14, "text-anchor": "middle" }, tick >= 1e6 ? tick.toExponential(0) : String(Number(tick.toPrecision(6)))),
  ]);
  const drawn = rows.flatMap((row, at) => {
    const y = top + 30 * at + 22;
    const marks = row.marks.filter((mark) => mark.value != null).toSorted((p, q) => Boolean(p.side) - Boolean(q.side));
    return [text({ x: 6, y: y - 9, ...fitting(row.label) }, row.label), ...marks.flatMap((mark) => markAt(mark, x, y))];
  });
  const size = { width, height: bottom + 38 };
  return savable(shape("svg", { ...size, viewBox: `0 0 ${width} ${size.height}`, role: "img", "aria-label": axis, "font-family": "sans-serif", "font-size": 12 },
    shape("rect", { ...size, fill: "#fff" }), ...key, ...grid, ...drawn, text({ x: width / 2, y: bottom + 31, "text-anchor": "middle" }, axis)), name);
}

function markAt({ value, low, high, side, title }, x, y) {
  const fill = COLOURS[side ?? "other"];
  const look = { class: "dot", fill, opacity: side ? 0.9 : 0.45 };
  const dot = side === "b"
    ? shape("path", { ...look, d: `M${x(value)} ${y - 6}l6 6-6 6-6-6z` })
    : shape("circle", { ...look, cx: x(value), cy: y, r: side ? 5 : 3.5 });
  dot.append(shape("title", {}, title));
  return low == null ? [dot] : [shape("line", { x1: x(low), x2: x(high), y1: y, y2: y, stroke: fill, "stroke-width": 2, opacity: 0.5 }), dot];
}

// matplotlib wrote these, and escaped all text in them.
function figure(name) {
  const svg = new DOMParser().parseFromString(data.figures[name], "image/svg+xml").documentElement;
  return savable(document.importNode(svg, true), name);
}
