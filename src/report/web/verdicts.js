// Why a question was answered as it was, and why a fact stayed or went, from the episode's own events.

const PINS_FILL = "pins fill the memory";

const named = (fact) => html("b", {}, spell(fact).join(" "));

// A link to a step, which shows one table of it with only this fact.
const eventLink = (step, fact, table) => html("a", { href: addressOf(step, exactly(...fact), table), title: `Step ${step}` }, timeOf(step));

// The last step whose facts were stored when this one's questions came.
const storedBy = (step) => (episode.commitsFirst ? step : step - 1);
const isSame = (a, b) => a.every((name, part) => name === b[part]);

// Where a fact was when a step's questions came, or null if it was neither in view nor stored.
function whereabouts(fact, step) {
  if (episode.shortTerm && decisionsAt(step).some((each) => isSame(each.fact, fact))) return ["in view at ", eventLink(step, fact, "facts")];
  const copies = rivalsOf(fact).filter((life) => isSame(life.fact, fact) && isStoredAfter(life, storedBy(step)) && !isPastAt(life, step));
  const life = copies.findLast(({ touches }) => touches.includes(step)) ?? copies.at(-1);
  return life ? ["stored at ", eventLink(life.added, fact, "entries")] : null;
}

function lastDrop(fact, step) {
  const index = episode.facts.indexOf(fact);
  const isDrop = ([each, verdict]) => each === index && verdict !== "keep";
  const at = episode.steps.findLastIndex(([decisions], at) => at <= storedBy(step) && decisions.some(isDrop));
  const [, verdict] = episode.steps[at][0].findLast(isDrop);
  return [verdict === "refused" ? `was refused, as ${PINS_FILL}, at ` : "was dropped at ", eventLink(at, fact, "facts")];
}

// What became of the right fact, after its name.
function fateOf(fact, cause, step) {
  const lost = (ending) => {
    const by = ending === "retracted" ? step : storedBy(step);
    const lives = rivalsOf(fact).filter((life) => life.fact === fact && life.ending === ending && life.removed <= by);
    return Math.max(...lives.map((life) => life.removed));
  };
  const removal = (ending) => [`was ${ending} at `, eventLink(lost(ending), fact, "evictions")];
  const successor = () => {
    const isRival = (other) => other !== fact && other[0] === fact[0] && other[1] === fact[1];
    const other = decisionsAt(lost("replaced")).findLast((each) => isRival(each.fact));
    return other ? [" by ", named(other.fact)] : [];
  };
  const expiry = () => {
    const { past, removed } = rivalsOf(fact).findLast((life) => life.fact === fact && isPastAt(life, step));
    const link = eventLink(past.since, fact, removed === past.since ? "evictions" : "entries");
    return [past.expired ? "expired at " : "had been followed by a tail that expired at ", link];
  };
  switch (cause) {
    case "stored but outranked": return ["was ", ...(whereabouts(fact, step) ?? ["stored"])];
    case "seen but dropped": return lastDrop(fact, step);
    case "kept but evicted": return removal("evicted");
    case "kept but retracted": return removal("retracted");
    case "kept but expired": return expiry();
    case "kept but replaced": return [...removal("replaced"), ...successor()];
    default: return ["had never been observed"];
  }
}

// The entries behind an answer and behind a miss, with links to their events.
function accountOf({ fact, answer, cause }, step) {
  const given = [fact[0], fact[1], answer];
  const source = answer === null ? null : whereabouts(given, step);
  const answered = answer === null ? [] : source ? ["Answered by ", named(given), ", ", ...source, ". "] : ["The answer is a guess. "];
  return html("span", {}, answered, cause ? ["The right fact, ", named(fact), ", ", ...fateOf(fact, cause, step), "."] : []);
}

// What settled a decision, where its values alone do not say.
function reasonForDecision({ fact, verdict, values }, step) {
  if (verdict !== "keep" && pinsFill(step)) return PINS_FILL;
  const life = verdict === "keep" ? rivalsOf(fact).findLast((each) => each.fact === fact && each.added === step) : null;
  if (life?.pinned) return "pinned";
  if (life && isInWindow(life, step)) return "in the window";
  if (!values) return "";
  const [keep, drop] = values.map(figure);
  if (keep === drop) return verdict === "keep" ? "a tie keeps" : "it lost a tie";
  return verdict === "keep" && values[0] < values[1] ? "there was room, or it was stored" : "";
}

function reasonForRemoval(life, step) {
  if (life.ending !== "evicted") return "";
  if (life.past) return life.past.expired ? "it had expired" : "it was an earlier tail";
  return pinsFill(step) ? PINS_FILL : isInWindow(life, step - 1) ? "it left the window" : "";
}

const NEWEST_WINS = new Set(episode.newestWins);

// What sets an entry apart after a step.
function stateOf(life, step) {
  if (isPastAt(life, step)) return life.past.expired ? "expired" : "earlier tail";
  const newest = NEWEST_WINS.has(life.fact[1]) ? rivalsOf(life.fact).findLast((each) => isStoredAfter(each, step)) : life;
  const states = [life.pinned && "pinned", isInWindow(life, step) && "in the window", newest.fact !== life.fact && "earlier tail"];
  return states.filter(Boolean).join(", ");
}
