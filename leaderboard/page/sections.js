// Each function gives the content of one section, or nothing if the results have none for it.
const MOST_IN_CHART = 40;

function leaderboard() {
  const optional = (column) => (models.some((model) => column.value(model) != null) ? [column] : []);
  return [table("leaderboard", models, [
    nameColumn,
    rankColumn("Rank", (model) => model.rank),
    { ...rankColumn("Rank range", (model) => model.rank), show: (_, model) => range(model.rank_range, String) },
    winColumn("Win score", (model) => model.overall),
    { title: "95% interval", value: (model) => model.overall, show: (_, model) => range(model.overall_interval) },
    ...optional(winColumn("With flagged rows", (model) => model.with_flagged?.overall)),
    ...optional({ title: "Size", value: (model) => model.parameters, show: (_, model) => model.size }),
    ...optional({ title: "Type", value: (model) => model.type, text: true }),
    ...categories.map((name) => winColumn(name, (model) => model.categories[name])),
  ])];
}

function means() {
  const columns = data.means.map((line, at) => estimateColumn(line, `${line.title}: ${metricOf(line).title}`, (model) => model.means[at]));
  return columns.length ? [table("means", models, [nameColumn, ...columns])] : [];
}

function categoryChart({ a, b }) {
  const marks = (name) => models.map((model) => ({
    value: model.categories[name],
    side: model === a ? "a" : model === b ? "b" : undefined,
    title: `${model.name}: ${fixed(model.categories[name])}`,
  }));
  const rows = categories.map((name) => ({ label: name, marks: marks(name) }));
  return rows.length ? [dotChart(rows, { name: "categories", axis: "Win score (%)", ends: [0, 100], legend: [["a", a.name], ["b", b.name]] })] : [];
}

// Of a large field, those around one model.
function around(ordered, model) {
  const first = Math.max(Math.min(ordered.indexOf(model) - MOST_IN_CHART / 2, ordered.length - MOST_IN_CHART), 0);
  const shown = ordered.slice(first, first + MOST_IN_CHART);
  const note = `These are the ${shown.length} models nearest to ${model.name}, the first one under “Head to head”.`;
  return [shown, shown.length < ordered.length ? paragraph(note) : ""];
}

function matrix({ a }) {
  const [shown, note] = around(models, a);
  const columns = shown.map((opponent) => ({
    title: String(opponent.at + 1),
    hint: opponent.name,
    value: (model) => tasks.filter((task) => duel(task, model, opponent).winner === model).length,
    show: (wins, model) => (model === opponent ? "" : link({ a: model.name, b: opponent.name, at: "duel" }, String(wins))),
    shade: tasks.length,
  }));
  return [note, table("matrix", shown, [{ ...nameColumn, show: (_, model) => [`${model.at + 1}. `, modelLink(model)] }, ...columns])];
}

function headToHead({ a, b }) {
  if (a === b) return [paragraph("Choose two different models.")];
  const value = (model, task) => model.scores[task.at][0];
  const isDefined = (task) => value(a, task) != null && value(b, task) != null;
  const verdict = (task) => {
    const { p, winner } = duel(task, a, b);
    return winner ? winner.name : !isDefined(task) ? "left out" : p == null ? "untested" : "draw";
  };
  const won = (model) => tasks.filter((task) => duel(task, a, b).winner === model).length;
  const undecided = tasks.filter((task) => !duel(task, a, b).winner).map(verdict);
  const counts = Object.entries({ draw: "drawn", untested: "untested", "left out": "left out" })
    .map(([kind, word]) => [undecided.filter((one) => one === kind).length, word])
    .filter(([count, word]) => count || word === "drawn");
  const sideOf = (task) => ({ [a.at]: "a", [b.at]: "b" })[duel(task, a, b).winner?.at] ?? "";
  return [
    el("p", { id: "tally" }, `${a.name} wins ${won(a)}, ${b.name} wins ${won(b)}, ${counts.map((pair) => pair.join(" ")).join(", ")}.`),
    table("duel", tasks, [
      taskColumn,
      { title: "Winner", value: verdict, text: true, show: (name, task) => el("span", { className: sideOf(task) }, ...breakable(name)) },
      ...[a, b].map((model) => scoreColumn(model.name, (task) => value(model, task))),
      scoreColumn(`Lead of ${a.name}`, (task) => (isDefined(task) ? (value(a, task) - value(b, task)) * direction(task) : null), signed),
      { title: "p", value: (task) => duel(task, a, b).p, show: pValue, rising: true },
      metricColumn,
    ]),
    ...examples(a, b),
  ];
}

function examples(a, b) {
  const groups = tasks.flatMap((task) => {
    const differing = task.examples.filter(({ answers }) => answers[a.at][1] !== answers[b.at][1]);
    const shown = differing.slice(0, 3).map((example) => {
      const said = (model) => {
        const [answer, right] = example.answers[model.at];
        const text = typeof answer === "number" ? example.options?.[answer] ?? `choice ${answer + 1}` : answer;
        return [model.name, right ? `✓ right: ${text ?? ""}` : `✗ wrong: ${text ?? ""}`];
      };
      const inputs = Object.entries(example.inputs ?? {}).map(([key, value]) => [key, [value].flat().join("\n")]);
      const solution = example.solution == null ? [] : [["Right answer", example.solution]];
      const lines = [["Row", String(example.id)], ...inputs, ...solution, said(a), said(b)];
      return el("dl", {}, ...lines.flatMap(([key, text]) => [el("dt", {}, ...breakable(key)), el("dd", {}, text.replace(/: $/, ""))]));
    });
    return shown.length ? [el("details", {}, el("summary", {}, task.short), ...shown)] : [];
  });
  const wording = data.has_text ? "Each question is worded as in the task's first prompt, and long texts are shortened." : "rank --examples adds their text.";
  const about = paragraph(`This is a small sample from the first rows of each task, not all of them. ${wording} benczechmark errors RUN --against OTHER lists all.`);
  return groups.length ? [el("div", { id: "examples" }, el("h3", {}, "Rows that one gets right and the other wrong"), about, ...groups)] : [];
}

function taskScores({ task, a, b }) {
  const of = (model) => model.scores[task.at];
  const ordered = models.filter((model) => of(model)[0] != null).sort((x, y) => direction(task) * (of(y)[0] - of(x)[0]));
  const [shown, note] = around(ordered, a);
  const rows = shown.map((model) => {
    const [value, low, high] = of(model).map((end) => (end == null ? null : metricOf(task).percent ? 100 * end : end));
    return { label: model.name, marks: [{ value, low, high, side: model === b && a !== b ? "b" : "a", title: number(task, of(model)[0]) }] };
  });
  const baselines = Object.entries({ Guessing: task.chance, "Always giving the commonest answer": task.majority }).filter(([, value]) => value != null);
  const tags = [...new Set(models.flatMap((model) => Object.keys(model.parts[task.name] ?? {})))];
  return [
    el("p", { id: "about-task" }, `${task.title}, in ${task.category}. ${metricOf(task).title}: ${metricOf(task).about} `, baselines.map(([name, value]) => `${name} scores ${number(task, value)}.`).join(" ")),
    table("scores", models, [
      nameColumn,
      estimateColumn(task, metricOf(task).title, of),
      ...(models[1] ? [winColumn("Win score", (model) => model.wins[task.at])] : []),
      ...tags.map((tag) => estimateColumn(task, tag, (model) => model.parts[task.name]?.[tag])),
    ]),
    note,
    dotChart(rows, { name: task.name, axis: `${metricOf(task).title} with its 95% interval`, isLogarithmic: isPerplexity(task) }),
  ];
}

const FIGURE_TITLES = { curves: "Learning curves", size: "Score against size", heatmap: "Models and tasks", correlations: "How tasks correlate" };
const figures = () => Object.keys(data.figures).flatMap((name) => [el("h3", {}, FIGURE_TITLES[name]), figure(name)]);

function promptSensitivity() {
  const known = (model) => tasks.filter((task) => model.variances[task.at] != null).sort((x, y) => model.variances[y.at] - model.variances[x.at]);
  const average = (model) => sum(known(model).map((task) => model.variances[task.at])) / known(model).length;
  const rows = models.filter((model) => known(model).length);
  return !rows.length ? [] : [table("prompts", rows, [
    nameColumn,
    { title: "Mean over tasks", value: average, show: (value) => fixed(value), shade: Math.max(...rows.map(average)) || 1 },
    { title: "Most sensitive task", value: (model) => known(model)[0].short, text: true },
    { title: "Its variance", value: (model) => model.variances[known(model)[0].at], show: (value) => fixed(value) },
  ])];
}

function otherTests() {
  if (data.benchmark !== "BenCzechMark" || !models[0].other_tests) return [];
  const other = TESTS[data.tests === "official" ? "default" : "official"];
  const move = (model) => model.rank - model.other_tests.rank;
  return [
    paragraph(`Under ${other}, ${models.filter(move).length} of ${models.length} models rank differently. The leaderboard's AUROC test names a winner between equally good models far too often, and it has eight categories where the default has nine.`),
    table("tests", models, [
      nameColumn,
      rankColumn("Rank here", (model) => model.rank),
      rankColumn("Rank there", (model) => model.other_tests.rank),
      { title: "Move", value: move, show: (by) => (by ? el("span", { className: by > 0 ? "a" : "b" }, `${by > 0 ? "▲" : "▼"} ${Math.abs(by)}`) : "") },
      winColumn("Win score here", (model) => model.overall),
      winColumn("Win score there", (model) => model.other_tests.overall),
    ]),
  ];
}

const glossary = () => [
  el("dl", {}, ...Object.values(data.metrics).flatMap((metric) => [el("dt", {}, metric.title), el("dd", {}, metric.about)])),
  table("tasks", tasks, [taskColumn, { title: "What it is", value: (task) => task.title, text: true }, { title: "Category", value: (task) => task.category, text: true }, metricColumn]),
];

function modelPage({ model }) {
  const own = (task) => model.scores[task.at][0];
  const others = (task) => models.filter((other) => other !== model).map((other) => other.scores[task.at][0]).filter((value) => value != null);
  // The percentage of the other models that score worse, with a tie as half.
  const ahead = tasks.map((task) => (own(task) == null || !others(task).length ? null
    : (50 * sum(others(task).map((value) => 1 + Math.sign(direction(task) * (own(task) - value))))) / others(task).length));
  const standing = models[1] ? `Rank ${model.rank} of ${models.length}${model.rank_range ? ` (${range(model.rank_range, String)})` : ""}, with a win score of ${fixed(model.overall)}. ` : "";
  const against = [
    scoreColumn("Median of the others", (task) => median(others(task))),
    { ...winColumn("Scores above (% of models)", (task) => ahead[task.at]), show: (value) => fixed(value) },
    winColumn("Win score", (task) => model.wins[task.at]),
  ];
  return [
    el("h2", {}, ...breakable(model.name)),
    paragraph(standing, [model.size, model.type].filter(Boolean).join(", ")),
    paragraph("Signature: ", el("code", {}, model.signature)),
    ...strengths(ahead),
    el("h3", {}, "All tasks"),
    table("model", tasks, [
      taskColumn,
      scoreColumn("Score", own),
      { ...scoreColumn("95% interval", own), show: (_, task) => interval(task, model.scores[task.at]) },
      ...(models[1] ? against : [scoreColumn("Guessing", (task) => task.chance, (task, value) => (value == null ? "" : number(task, value)))]),
      metricColumn,
    ]),
  ];
}

function strengths(ahead) {
  const ordered = tasks.filter((task) => ahead[task.at] != null).sort((x, y) => ahead[y.at] - ahead[x.at]);
  const usual = median(ahead);
  const list = (id, title, some) => (some.length ? [el("p", { id }, el("strong", {}, `${title}: `), ...some.slice(0, 5).flatMap((task, at) => [at ? ", " : "", taskLink(task)]))] : []);
  const rows = ordered.map((task) => ({ label: task.short, marks: [{ value: ahead[task.at], side: ahead[task.at] < usual ? "b" : "a", title: fixed(ahead[task.at]) }] }));
  return !ordered.length ? [] : [
    el("h3", {}, "Against the field"),
    paragraph("A task is strong if the model scores above more of the other models there than on its median task. This compares scores, and tests nothing."),
    ...list("strong", "Strong", ordered.filter((task) => ahead[task.at] > usual)),
    ...list("weak", "Weak", ordered.filter((task) => ahead[task.at] < usual).reverse()),
    dotChart(rows, { name: "against-the-field", axis: "Other models with a worse score (%)", ends: [0, 100] }),
  ];
}
