// The tables of one step. Each shows what the search finds, and its title counts everything.

const EVENTS_AT_ONCE = 12;
const MEANINGS = new Map(episode.causes);
const VERDICT_STYLES = { keep: "good", drop: "dropped", refused: "bad" };

const figure = (value) => (typeof value === "number" ? value.toFixed(3) : "");
// The table that shows each kind of event.
const TABLES = { kept: "entries", expired: "entries", dropped: "facts", refused: "facts", used: "questions", missed: "questions" };
const linkTo = (step, words, text = timeOf(step), table) => html("a", { href: addressOf(step, words, table), title: `Step ${step}` }, text);

function setTitle(id, text, found, words) {
  byId(`${id}-title`).textContent = words ? `${text} (${found.length} matching)` : text;
}

// A table with one more column, if any item has a remark for it.
function showWithRemarks(id, columns, items, cells, title, remark) {
  if (!items.some(remark)) return showTable(byId(id), columns, items, cells);
  showTable(byId(id), [...columns, [title]], items, (item) => [...cells(item), [remark(item), "good"]]);
}

// Wrong answers come first, so that a jump to one shows it.
function showQuestions({ step, words, isFound }) {
  const questions = questionsAt(step);
  const [wrong, others] = [true, false].map((isWrong) => questions.filter(({ cause }) => Boolean(cause) === isWrong));
  const right = others.filter(({ scored }) => scored).length;
  const found = [...wrong, ...others].filter((question) => isFound(namesOfQuestion(question)));
  const unscored = others.length > right ? `, ${others.length - right} not scored` : "";
  setTitle("questions", questions.length === 1 ? "Question" : `Questions: ${right} right, ${wrong.length} wrong${unscored}`, found, words);
  const columns = [["Asked", "lead"], ["Answer"], ["Truth"], ["Verdict"], ["Why", "lead"]];
  showTable(byId("questions"), columns, found, ({ fact, answer, cause, listed, scored }) => [
    `${spell(fact).slice(0, 2).join(" ")} ?${listed ? " (in a list)" : ""}`,
    answer === null ? ["(none)", "dropped"] : episode.names[answer],
    spell(fact)[2] ?? "",
    !scored ? ["not scored", "dropped"] : cause ? [`✗ ${cause}`, "bad"] : ["✓ right", "good"],
    accountOf({ fact, answer, cause }, step),
  ]);
  const causes = [...new Set(found.map(({ cause }) => cause).filter(Boolean))];
  byId("meanings").replaceChildren(...causes.map((cause) => html("div", {}, html("b", {}, `${cause}: `), MEANINGS.get(cause))));
}

function showFacts({ step, words, isFound }) {
  const facts = decisionsAt(step);
  const found = facts.filter(({ fact }) => isFound(fact));
  setTitle("facts", `Short-term facts: ${facts.filter(({ verdict }) => verdict === "keep").length} of ${facts.length} kept`, found, words);
  const valued = facts.some(({ values }) => values);
  const columns = [["Fact", "lead"], ["Decision", "verdict"], ...(valued ? [["Keep", "number"], ["Drop", "number"]] : [])];
  const cells = ({ fact, verdict, values }) => [
    spell(fact).join(" "),
    [verdict, VERDICT_STYLES[verdict]],
    ...(valued ? (values ?? [null, null]).map(figure) : []),
  ];
  showWithRemarks("facts", columns, found, cells, "Why", (decision) => reasonForDecision(decision, step));
}

function showRemovals({ step, words, isFound }) {
  const removed = removalsAt(step);
  const found = removed.filter(({ fact }) => isFound(fact));
  setTitle("evictions", `Removed: ${removed.length}`, found, words);
  const valued = removed.some(({ value }) => value !== null);
  const columns = [["Fact", "lead"], ["How", "verdict"], ["Added", "time"], ["Recalled", "number"], valued ? ["Value", "number"] : ["Last accessed", "time"]];
  const cells = (life) => {
    const { accessed, recalled } = annotationsAt(life, step);
    return [spell(life.fact).join(" "), life.ending, linkTo(life.added, words), recalled, valued ? figure(life.value) : linkTo(accessed, words)];
  };
  showWithRemarks("evictions", columns, found, cells, "Why", (life) => reasonForRemoval(life, step));
}

function showEntries({ step, words }, entries, found) {
  setTitle("entries", `Long-term memory: ${entries.length} of ${episode.capacity} entries`, found, words);
  const columns = [["Head", "part"], ["Relation", "part"], ["Tail", "part"], ["Added", "time"], ["Last accessed", "time"], ["Recalled", "number"]];
  const cells = (life) => {
    const { accessed, recalled } = annotationsAt(life, step);
    const added = life.added === step ? [`new: ${timeOf(step)}`, "bad"] : linkTo(life.added, words);
    return [...spell(life.fact), added, linkTo(accessed, words), recalled];
  };
  showWithRemarks("entries", columns, found.toReversed(), cells, "State", (life) => stateOf(life, step));
}

function eventLinks(events, words) {
  const [list, more] = [html("span", { class: "events" }), html("button")];
  more.onclick = () => {
    const shown = list.children.length;
    list.append(...events.slice(shown, shown + (shown ? ROWS_AT_ONCE : EVENTS_AT_ONCE)).map(([step, what]) => linkTo(step, words, `${what} ${timeOf(step)}`, TABLES[what] ?? "evictions")));
    more.textContent = `${events.length - list.children.length} more`;
    more.hidden = list.children.length === events.length;
  };
  more.onclick();
  return html("div", {}, list, more);
}

// It covers the whole episode, so it changes with the search and not with the step.
function showHistory({ words, isFound }) {
  byId("history-panel").hidden = !words;
  const found = words ? episode.facts.filter(isFound) : [];
  byId("history-title").textContent = `History over the whole episode: ${found.length} matching`;
  const histories = [];
  showTable(byId("history"), [["Fact", "lead"], ["Events", "lead"]], found, (fact, row) => {
    if (row === histories.length) histories.push(...historiesOf(found.slice(row, row + ROWS_AT_ONCE)));
    return [spell(fact).join(" "), eventLinks(histories[row], words)];
  });
}

