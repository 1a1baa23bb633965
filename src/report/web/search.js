// Finding facts by their names, and what happened to each.

// Letters that Unicode does not split into a base and an accent.
const PLAIN = { ø: "o", ł: "l", đ: "d", ħ: "h", ı: "i", ß: "ss", æ: "ae", œ: "oe", ς: "σ" };

const fold = (text) =>
  text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]/g, "").replace(/[øłđħıßæœς]/g, (letter) => PLAIN[letter]);

let foldedNames;

// The search that finds just these names.
const exactly = (...names) => names.map((name) => JSON.stringify(episode.names[name])).join(" ");

function unquoted(term) {
  try {
    return JSON.parse(term);
  } catch {
    return term.slice(1, -1);
  }
}

// For each name, whether a term finds it. One in quotes is a whole name, in any case unless some name is spelled just so.
function hitsOf(term) {
  const [, quoted] = term.match(/^(".*")$/s) ?? [];
  if (!quoted) return foldedNames.map((name) => name.includes(fold(term)));
  const wanted = unquoted(quoted);
  return episode.names.includes(wanted) ? episode.names.map((name) => name === wanted) : foldedNames.map((name) => name === fold(wanted));
}

// A test of a list of names: each term must find one of them. A question, as it is printed, finds its own head and relation.
function matcher(text) {
  if (!text) return () => true;
  foldedNames ??= episode.names.map(fold);
  const [, question] = text.match(/^(.+) \?( \(in a list\))?$/s) ?? [];
  const wanted = fold(question ?? "");
  const isAsked = ([head, relation]) => `${foldedNames[head]} ${foldedNames[relation]}` === wanted;
  if (question && episode.facts.some(isAsked)) return isAsked;
  const terms = text.replace(/[“”]/g, (mark) => (text.includes('"') ? mark : '"')).match(/(?<!\S)"(\\.|[^"\\])*"(?!\S)|\S+/g);
  const hits = terms.filter((term) => term !== "?").map(hitsOf);
  return (names) => hits.every((hit) => names.some((name) => hit[name]));
}

// A question is found by its truth or by the answer that it got.
const namesOfQuestion = ({ fact, answer }) => (answer === null ? fact : [...fact, answer]);

// The nearest step after `from` (or before it, if `direction` is -1) with a wrong answer that is found.
function findMiss(from, direction, isFound) {
  for (let step = from + direction; step >= 0 && step <= LAST_STEP; step += direction) {
    const isMiss = ([fact, answer, cause]) => cause && isFound(namesOfQuestion({ fact: episode.facts[fact], answer }));
    if (episode.steps[step][1].some(isMiss)) return step;
  }
  return null;
}

// For each of `facts`, its events as [step, what], in order. One pass serves a whole page of rows.
function historiesOf(facts) {
  const events = new Map(facts.map((fact) => [fact, []]));
  const asking = episode.commitsFirst ? 3 : 1;
  const order = { expired: 0, retracted: 0, used: asking, missed: asking, kept: 2, dropped: 2, refused: 2, replaced: 2.5, evicted: 2.5 };
  for (const { fact, added, touches, removed, ending, past } of episode.lives) {
    const list = events.get(fact);
    if (!list) continue;
    list.push([added, "kept"]);
    for (const touch of touches) list.push([touch, "used"]);
    if (past?.expired) list.push([past.since, "expired"]);
    if (ending && ending !== "refreshed") list.push([removed, ending]);
  }
  episode.steps.forEach(([decisions, questions], step) => {
    for (const [fact, verdict] of decisions) {
      if (verdict !== "keep") events.get(episode.facts[fact])?.push([step, verdict === "drop" ? "dropped" : verdict]);
    }
    for (const [fact, , cause] of questions) if (cause) events.get(episode.facts[fact])?.push([step, "missed"]);
  });
  return facts.map((fact) => {
    const sorted = events.get(fact).sort((a, b) => a[0] - b[0] || order[a[1]] - order[b[1]]);
    return sorted.filter(([step, what], i) => sorted[i - 1]?.[0] !== step || sorted[i - 1][1] !== what);
  });
}

