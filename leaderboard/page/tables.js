// Elements and sortable tables. Children are appended as nodes or as text, never parsed as HTML.
function el(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const paragraph = (...children) => el("p", {}, ...children);

// Names often differ only at their ends, so they wrap and are never cut.
const breakable = (text) => text.split(/(?<=[/_])/).flatMap((piece) => [piece, el("wbr")]);

// A column has a `title` and a `value` to sort by. The rest is optional: `show`, `shade`, `text`,
// `rising` if low comes first, and `group` for values that can be compared only within groups.
function table(id, rows, columns) {
  const [sortedBy, order] = (state.get(`sort-${id}`) ?? "").split(" ");
  const sorting = sortedBy ? columns[sortedBy] : undefined;
  const lines = sorting ? rows.toSorted(comparison(sorting, order === "ascending" ? 1 : -1)) : rows;
  const heads = columns.map((column, at) => {
    const first = column.text || column.rising ? "ascending" : "descending";
    const next = column !== sorting ? first : order === "ascending" ? "descending" : "ascending";
    const button = el("button", { id: `sort-${id}-${at}`, onclick: () => go({ [`sort-${id}`]: `${at} ${next}` }, true) }, ...breakable(column.title));
    const head = el("th", { className: column.text ? "text" : "", scope: "col", title: column.hint ?? "" }, button);
    if (column === sorting) head.setAttribute("aria-sort", order === "ascending" ? order : "descending");
    return head;
  });
  const body = lines.map((row) => el("tr", {}, ...columns.map((column) => cell(column, row))));
  const whole = el("table", {}, el("thead", {}, el("tr", {}, ...heads)), el("tbody", {}, ...body));
  return el("div", { id: `table-${id}`, className: "scroll", tabIndex: 0 }, whole);
}

const comparison = (column, sign) => (x, y) => {
  const [a, b] = [column.value(x), column.value(y)];
  if (a == null || b == null) return (a == null) - (b == null);
  return (column.group?.(x).localeCompare(column.group(y)) ?? 0) || sign * (column.text ? a.localeCompare(b) : a - b);
};

function cell(column, row) {
  const value = column.value(row);
  const shown = column.show ? column.show(value, row) : column.text ? breakable(value ?? "") : String(value);
  const node = el("td", { className: column.text ? "text" : "" }, ...[shown].flat());
  if (column.shade && value != null) {
    node.className = "shaded";
    node.style.setProperty("--share", value / column.shade);
  }
  return node;
}

const modelLink = (model) => link({ model: model.name, at: null }, ...breakable(model.name));
const taskLink = (task) => Object.assign(link({ task: task.name, model: null, at: "scores" }, ...breakable(task.short)), { title: task.title });
const nameColumn = { title: "Model", value: (model) => model.name, text: true, show: (_, model) => modelLink(model) };
const taskColumn = { title: "Task", value: (task) => task.short, text: true, show: (_, task) => taskLink(task) };
const metricColumn = { title: "Metric", value: (task) => metricOf(task).title, text: true };
const rankColumn = (title, value) => ({ title, value, rising: true });
const winColumn = (title, value) => ({ title, value, show: (v) => (v == null ? "untested" : fixed(v)), shade: 100 });

// For a table whose rows are tasks. Percentages sort together, and each other metric apart.
const unitOf = (task) => (metricOf(task).percent ? "" : task.metric);
const scoreColumn = (title, value, show = number) => ({ title, value, group: unitOf, show: (v, task) => show(task, v) });

// For a table whose rows are models.
const estimateColumn = (line, title, score) => ({
  title,
  value: (model) => score(model)?.[0],
  rising: direction(line) < 0,
  show: (value, model) => [number(line, value), el("small", {}, interval(line, score(model) ?? []))],
});
