// The episode, as `report/data.rs` wrote it. A fact is [head, relation, tail], and equal facts are one array.

const episode = JSON.parse(byId("data").textContent);
const LAST_STEP = episode.steps.length - 1;

// An entry from the step that added it to the one that ended it, with the steps that touched it. If it can answer no more
// though it is stored, `past` has the step from which that holds, and whether it expired itself.
episode.lives = episode.lives.map(([fact, added, recalled, pinned, touches, removed, ending, past], place) => (
  { place, fact: episode.facts[fact], added, recalled, pinned, touches, removed, ending, past: past && { since: past[0], expired: past[1] } }));

// Steps stay packed until they are looked at, as a log may have a million.
const decisionsAt = (step) => episode.steps[step][0].map(([fact, verdict, values]) => ({ fact: episode.facts[fact], verdict, values }));

function questionsAt(step) {
  const [, scored, unscored] = episode.steps[step];
  return [
    ...scored.map(([fact, answer, cause, listed]) => ({ fact: episode.facts[fact], answer, cause, listed, scored: true })),
    ...unscored.map(([head, relation, answer]) => ({ fact: [head, relation], answer })),
  ];
}

const removalsAt = (step) => episode.steps[step][3].map(([life, value]) => ({ ...episode.lives[life], value }));

const isInWindow = (life, step) => step >= 0 && life.place >= episode.steps[step][4];
const pinsFill = (step) => episode.steps[step][5];

let livesByQuestion;

// The lives that share a fact's head and relation, oldest first.
function rivalsOf([head, relation]) {
  livesByQuestion ??= Map.groupBy(episode.lives, ({ fact }) => `${fact[0]} ${fact[1]}`);
  return livesByQuestion.get(`${head} ${relation}`) ?? [];
}

const isStoredAfter = (life, step) => life.added <= step && (life.removed === null || life.removed > step);
const isPastAt = (life, step) => life.past !== null && life.past.since <= step;

// Lives are in the order in which they began.
function memoryAfter(step) {
  const stored = [];
  for (const life of episode.lives) {
    if (life.added > step) break;
    if (isStoredAfter(life, step)) stored.push(life);
  }
  return stored;
}

function annotationsAt({ added, recalled, touches }, step) {
  const soFar = touches.filter((touch) => touch <= step);
  return { accessed: soFar.at(-1) ?? added, recalled: recalled + soFar.length };
}

function scoreAfter(step) {
  let [right, asked] = [0, 0];
  for (let past = 0; past <= step; past++) {
    for (const [, , cause] of episode.steps[past][1]) right += cause ? 0 : 1;
    asked += episode.steps[past][1].length;
  }
  return `${right} of ${asked} right`;
}

const spell = (fact) => fact.map((name) => episode.names[name]);
const timeOf = (step) => episode.times[step] || String(step);

