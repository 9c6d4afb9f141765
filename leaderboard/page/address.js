// All that a reader chooses lives in the address, so that Back, reloading and links keep it.
let state = new URLSearchParams();

function addressWith(changes) {
  const next = new URLSearchParams(state);
  Object.entries(changes).forEach(([key, value]) => (value == null ? next.delete(key) : next.set(key, value)));
  return `#${next}`;
}

// The address is made when the link is used, since the reader may choose more until then.
function link(changes, ...children) {
  const node = el("a", { href: addressWith(changes) }, ...children);
  node.onpointerdown = node.onfocus = () => { node.href = addressWith(changes); };
  node.onclick = () => { node.onfocus(); if (node.hash === location.hash) arrive(); };
  return node;
}

// A choice that is made in place does not move the page.
function go(changes, replaces = false) {
  history[replaces ? "replaceState" : "pushState"](null, "", addressWith(changes));
  draw();
}

function choices() {
  const named = (list, key, usual) => list.find((one) => one.name === state.get(key)) ?? usual;
  const a = named(models, "a", models[0]);
  const b = named(models, "b", models.find((model) => model !== a) ?? a);
  return { a, b, task: named(tasks, "task", tasks[0]), model: named(models, "model", models[1] ? null : a) };
}

// Each section with what draws it, and the choices that it depends on.
const SECTIONS = {
  model: [(chosen) => (chosen.model ? modelPage(chosen) : []), "model"],
  leaderboard: [leaderboard],
  means: [means],
  categories: [categoryChart, "a", "b"],
  matrix: [matrix, "a"],
  duel: [headToHead, "a", "b"],
  scores: [taskScores, "task", "a", "b"],
  figures: [figures],
  prompts: [promptSensitivity],
  tests: [otherTests],
  tasks: [glossary],
};
const NEED_OPPONENTS = ["leaderboard", "categories", "matrix", "duel", "tests"];
const drawnFor = {};

function draw() {
  state = new URLSearchParams(location.hash.slice(1));
  const chosen = choices();
  const focused = document.activeElement?.id;
  ["a", "b", "task"].forEach((id) => { $(id).value = chosen[id].name; });
  for (const [id, [content, ...needs]] of Object.entries(SECTIONS)) {
    const isWanted = models[1] ? (id === "model") === Boolean(chosen.model) : !NEED_OPPONENTS.includes(id);
    const key = JSON.stringify([isWanted, state.get(`sort-${id}`), needs.map((need) => chosen[need]?.name)]);
    if (drawnFor[id] === key) continue;
    drawnFor[id] = key;
    const [children, scrolled] = [isWanted ? content(chosen) : [], $(`table-${id}`)?.scrollLeft];
    $(id).querySelector(".content").replaceChildren(...children);
    $(id).hidden = !children.length;
    if (scrolled && $(`table-${id}`)) $(`table-${id}`).scrollLeft = scrolled;
  }
  const shown = Object.keys(SECTIONS).filter((id) => id !== "model" && !$(id).hidden);
  const links = shown.map((id) => link({ at: id }, $(id).querySelector("h2").textContent));
  $("contents").replaceChildren(...(links.length ? links : [link({ model: null, at: null }, "← All models")]));
  if (focused) $(focused)?.focus({ preventScroll: true });
}

const arrive = () => (Object.hasOwn(SECTIONS, state.get("at")) ? $(state.get("at")) : document.body).scrollIntoView();

async function start() {
  await unpackDuels();
  const field = models[1] ? `${models.length} models` : "One model";
  $("summary").append(`${field} on ${tasks.length} tasks${models[1] ? `, by ${TESTS[data.tests]}` : ""}.`);
  $("notes").append(...data.notes.map((note) => el("li", {}, note)));
  for (const [id, list] of Object.entries({ a: models, b: models, task: tasks })) {
    $(id).append(...list.map((one) => el("option", { value: one.name }, one.short ?? one.name)));
    $(id).onchange = () => go({ a: $("a").value, b: $("b").value, task: $("task").value });
  }
  addEventListener("hashchange", () => { draw(); arrive(); });
  addEventListener("pageshow", draw);
  addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((one) => { one.open = true; }));
  draw();
  if (state.has("at")) arrive();
  document.body.dataset.ready = "yes";
}

start();
