// The page: reads the data, shows one step, and listens to the controls.

const episode = (([names, config, times, map, steps, lives]) => ({
  names,
  config,
  times,
  map,
  steps: steps.map(([facts, questions, evicted]) => ({
    facts: facts.map(([fact, keep, values]) => ({ fact, keep, values })),
    questions: questions.map(([fact, answer, cause]) => ({ fact, answer, cause })),
    evicted: evicted.map(([life, value]) => ({ life, value })),
  })),
  // An entry from the step that added it to the one that removed it, with the steps that touched it.
  lives: lives.map(([fact, added, removed, recalled, touches]) => ({ fact, added, removed, recalled, touches })),
}))(JSON.parse(byId("data").textContent));

const [slider, search] = [byId("slider"), byId("search")];
const spell = (fact) => fact.map((name) => episode.names[name]);
const figure = (value) => (typeof value === "number" ? value.toFixed(3) : "");
const hasValues = episode.steps.some((step) => step.facts.some((fact) => fact.values));

let [right, asked] = [0, 0];
const scores = episode.steps.map(({ questions }) => {
  right += questions.filter((question) => !question.cause).length;
  asked += questions.length;
  return `${right} of ${asked} right`;
});

function entryAt({ fact, added, recalled, touches }, step) {
  const soFar = touches.filter((touch) => touch <= step);
  return { fact, added, accessed: soFar.at(-1) ?? added, recalled: recalled + soFar.length };
}

const memoryAt = (step) =>
  episode.lives.filter((life) => life.added <= step && (life.removed ?? Infinity) > step).map((life) => entryAt(life, step));

let isFound, layout;

// Each word of the search must be in the head, the relation or the tail.
function applySearch() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const hits = words.map((word) => episode.names.map((name) => name.toLowerCase().includes(word)));
  isFound = ({ fact }) => hits.every((hit) => fact.some((name) => hit[name]));
  layout = fitsRoomsLayout(episode.map) ? roomsLayout(episode) : ringLayout(episode.lives.filter(isFound));
}

function showQuestions(questions) {
  const wrong = questions.filter((question) => question.cause).length;
  byId("questions-title").textContent =
    questions.length === 1 ? "Question" : `Questions: ${questions.length - wrong} right, ${wrong} wrong`;
  showTable(byId("questions"), [["Asked"], ["Answer"], ["Truth"], ["Verdict"]], questions, ({ fact, answer, cause }) => [
    `${spell(fact).slice(0, 2).join(" ")} ?`,
    answer === null ? ["(none)", "dropped"] : episode.names[answer],
    spell(fact)[2],
    cause ? [`✗ ${cause}`, "bad"] : ["✓ right", "good"],
  ]);
}

function showFacts(facts) {
  byId("facts-title").textContent = `Short-term facts: ${facts.filter((fact) => fact.keep).length} of ${facts.length} kept`;
  const columns = [["Fact"], ["Decision", "verdict"], ...(hasValues ? [["Keep", "number"], ["Drop", "number"]] : [])];
  showTable(byId("facts"), columns, facts, ({ fact, keep, values }) => [
    spell(fact).join(" "),
    keep ? ["keep", "good"] : ["drop", "dropped"],
    ...(values ?? []).map(figure),
  ]);
}

function showEvictions(evicted, step) {
  byId("evictions-title").textContent = `Evictions: ${evicted.length}`;
  const valued = evicted.some(({ value }) => value !== null);
  const columns = [["Fact"], ["Added", "number"], ["Recalled", "number"], [valued ? "Value" : "Accessed", "number"]];
  showTable(byId("evictions"), columns, evicted, ({ life, value }) => {
    const entry = entryAt(episode.lives[life], step);
    return [spell(entry.fact).join(" "), entry.added, entry.recalled, valued ? figure(value) : entry.accessed];
  });
}

function showMemory(entries, step) {
  const found = entries.filter(isFound);
  const matching = search.value.trim() ? `, ${found.length} matching` : "";
  byId("entries-title").textContent = `Long-term memory: ${entries.length} of ${episode.config.capacity} entries${matching}`;
  const columns = [["Head"], ["Relation"], ["Tail"], ["Added", "number"], ["Last accessed", "number"], ["Recalled", "number"]];
  showTable(byId("entries"), columns, found.toReversed(), ({ fact, added, accessed, recalled }) => [
    ...spell(fact),
    added === step ? [`new: ${added}`, "bad"] : added,
    accessed,
    recalled,
  ]);

  const [drawing, shown] = drawGraph(episode, layout, found, step, (name) => {
    search.value = search.value === name ? "" : name;
    search.oninput();
  });
  byId("graph").replaceChildren(drawing);
  byId("graph-note").textContent = [
    "Arrows go from head to tail; thick ones were added at this step. Hollow nodes are in no entry.",
    episode.map ? "Solid: links between rooms. Dashed: locations, the agent's paler. Dotted: links to walls." : "",
    shown < found.length ? `Showing ${shown} of ${found.length} entries, among the commonest names; search to see others.` : "",
  ].join(" ");
}

function show() {
  const step = Number(slider.value);
  const { facts, questions, evicted } = episode.steps[step];
  const entries = memoryAt(step);
  byId("when").textContent = `Step ${step} of ${slider.max}${episode.times.length ? ` (${episode.times[step]})` : ""}`;
  byId("score").textContent = scores[step];
  showQuestions(questions);
  showReasons(episode, step);
  showFacts(facts);
  showEvictions(evicted, step);
  showMemory(entries, step);
  if (episode.map) {
    byId("world").replaceChildren(drawWorld(episode, step, questions[0].fact[0]));
    byId("belief").replaceChildren(drawBelief(episode, step, entries, questions[0].fact[0]));
    for (const id of ["world", "belief"]) centreOnAgent(byId(id));
  }
}

function go(step) {
  slider.value = step;
  show();
}

const move = (steps) => go(Number(slider.value) + steps);

let timer = null;

function togglePlay() {
  const advance = () => (slider.value === slider.max ? togglePlay() : move(1));
  if (!timer && slider.value === slider.max) go(0);
  timer = timer ? clearInterval(timer) : setInterval(advance, 500);
  byId("play").textContent = timer ? "Pause" : "Play";
}

slider.max = episode.steps.length - 1;
slider.oninput = show;
search.oninput = () => {
  applySearch();
  show();
};
byId("play").onclick = togglePlay;
byId("previous").onclick = () => move(-1);
byId("next").onclick = () => move(1);
document.onkeydown = (event) => {
  const steps = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (!steps || event.target === search || event.altKey || event.metaKey) return;
  event.preventDefault();
  move(steps);
};
// A link that ends in #50 opens step 50.
window.onhashchange = () => go(Number(location.hash.slice(1)) || 0);

document.body.classList.toggle("log", !episode.map);
for (const section of document.querySelectorAll(".world-only")) section.hidden = !episode.map;
applySearch();
window.onhashchange();
