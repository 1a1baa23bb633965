//! How much of the evidence `recall` finds, on three published sets.
//!
//! ```text
//! cargo bench --no-default-features --bench recall -- locomo10.json MQuAKE-hard.json BEAM/chats/100K/13 ...
//! ```
//!
//! A folder is one BEAM chat. Each conversation has its own memory, and its questions come after it. `--tuning` leaves
//! out what the ranking was never tuned on.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::time::Instant;

use kg_memory::{Memory, MemoryBuilder, Stored};
use serde_json::Value;

/// The ranking was tuned on this many of LoCoMo's conversations and of MQuAKE-hard's cases, the first.
const TUNED_CONVERSATIONS: usize = 5;
const TUNED_CASES: usize = 100;

type Fact = [String; 3];

/// One step.
struct Turn {
    fact: Fact,
    source: Option<String>,
    at: i64,
    /// The evidence that its entry counts as.
    covers: Vec<String>,
}

struct Question {
    text: String,
    evidence: BTreeSet<String>,
}

#[derive(Default)]
struct Conversation {
    turns: Vec<Turn>,
    questions: Vec<Question>,
}

/// How one question went.
struct Outcome {
    /// The share of its evidence that was recalled.
    share: f64,
    seconds: f64,
}

/// Plays a conversation into a memory, and then asks its questions.
fn play(conversation: &Conversation, builder: MemoryBuilder, limit: usize) -> Vec<Outcome> {
    let mut memory = builder.build().expect("valid settings");
    let mut covers: HashMap<_, Vec<_>> = HashMap::new();
    for turn in &conversation.turns {
        let [head, relation, tail] = turn.fact.each_ref().map(String::as_str);
        memory.observe_at([(head, relation, tail)], turn.source.as_deref(), turn.at);
        covers.entry((head, relation, tail)).or_default().extend(&turn.covers);
    }
    // The first call builds the index, which is not to be timed.
    memory.recall("", 0, None).expect("a short text");
    let ask = |question: &Question| {
        let started = Instant::now();
        let entries = memory.recall(&question.text, limit, None).expect("a short text");
        let seconds = started.elapsed().as_secs_f64();
        let has = |entry: &Stored, id| covers.get(&entry.fact.parts()).is_some_and(|ids| ids.contains(&id));
        let found = question.evidence.iter().filter(|&id| entries.iter().any(|entry| has(entry, id))).count();
        Outcome { share: found as f64 / question.evidence.len() as f64, seconds }
    };
    conversation.questions.iter().map(ask).collect()
}

/// Plays each conversation into a memory that `builder` makes for it, and asks for ten entries.
fn play_all(conversations: &[Conversation], builder: impl Fn(&Conversation) -> MemoryBuilder) -> Vec<Vec<Outcome>> {
    conversations.iter().map(|conversation| play(conversation, builder(conversation).many(["all"]), 10)).collect()
}

/// A memory with room for all of a conversation.
fn unbounded(conversation: &Conversation) -> MemoryBuilder {
    Memory::builder(conversation.turns.len())
}

fn print_row<'a>(name: &str, outcomes: impl IntoIterator<Item = &'a Outcome>) {
    let outcomes: Vec<_> = outcomes.into_iter().collect();
    let mean = |of: fn(&Outcome) -> f64| outcomes.iter().copied().map(of).sum::<f64>() / outcomes.len() as f64;
    if !outcomes.is_empty() {
        let percent = 100.0 * mean(|outcome| outcome.share);
        println!("| {name} | {} | {percent:.1} | {:.0} |", outcomes.len(), 1e6 * mean(|outcome| outcome.seconds));
    }
}

fn read(path: &Path) -> Value {
    let bytes = std::fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    serde_json::from_slice(&bytes).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// The ids in a value, however it is nested. A string may list several.
fn ids(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(list) => list.iter().flat_map(ids).collect(),
        Value::Object(fields) => fields.values().flat_map(ids).collect(),
        _ => text(value).split([' ', ',', ';']).filter(|id| !id.is_empty()).map(str::to_owned).collect(),
    }
}

/// The question, if it names evidence.
fn question(asked: &Value, evidence: &str) -> Option<Question> {
    let evidence = BTreeSet::from_iter(ids(&asked[evidence]));
    (!evidence.is_empty()).then(|| Question { text: text(&asked["question"]), evidence })
}

/// Seconds since 1970, from "1:56 pm on 8 May, 2023" or "November-05-2023".
fn seconds(date: &str) -> i64 {
    let number = |digits: &str| digits.parse::<i64>().unwrap_or_else(|_| panic!("{date} is not a date"));
    let words: Vec<_> = date.split([' ', ',', ':', '-']).filter(|word| !word.is_empty()).collect();
    let (year, month, day, minutes) = match words[..] {
        [hour, minute, half, "on", day, month, year] => {
            (year, month, day, 60 * (number(hour) % 12 + if half == "pm" { 12 } else { 0 }) + number(minute))
        }
        [month, day, year] => (year, month, day, 0),
        _ => panic!("{date} is not a date"),
    };
    // Years begin in March, so that leap days come last.
    let month = "MarAprMayJunJulAugSepOctNovDecJanFeb".find(&month[..3]).expect("a month") as i64 / 3;
    let year = number(year) - i64::from(month >= 10);
    let days = 365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + number(day) - 719_469;
    86_400 * days + 60 * minutes
}

/// A LoCoMo conversation, whose steps `turns` makes from each session's number and time.
fn locomo(sample: &Value, turns: fn(&Value, usize, i64) -> Vec<Turn>) -> Conversation {
    let time = |session| sample["conversation"][format!("session_{session}_date_time")].as_str().map(seconds);
    let sessions = (1..).map_while(|session| Some(turns(sample, session, time(session)?)));
    // Category 5 asks about what was never said.
    let answerable = items(&sample["qa"]).iter().filter(|asked| asked["category"] != 5);
    let questions = answerable.filter_map(|asked| question(asked, "evidence")).collect();
    Conversation { turns: sessions.flatten().collect(), questions }
}

fn locomo_turns(sample: &Value, session: usize, at: i64) -> Vec<Turn> {
    let turn = |turn: &Value| {
        let id = text(&turn["dia_id"]);
        let said: Vec<_> = ["text", "blip_caption"].iter().filter_map(|key| turn[key].as_str()).collect();
        Turn {
            fact: [text(&turn["speaker"]), "said".into(), id.clone()],
            source: Some(said.join(" ")),
            at,
            covers: vec![id],
        }
    };
    items(&sample["conversation"][format!("session_{session}")]).iter().map(turn).collect()
}

fn locomo_observations(sample: &Value, session: usize, at: i64) -> Vec<Turn> {
    let speakers = sample["observation"][format!("session_{session}_observation")].as_object().into_iter().flatten();
    let notes = speakers.flat_map(|(speaker, notes)| items(notes).iter().map(move |note| (speaker, note)));
    let turn = |(speaker, note): (&String, &Value)| {
        let fact = [speaker.clone(), "noted".into(), text(&note[0])];
        Turn { fact, source: None, at, covers: ids(&note[1]) }
    };
    notes.map(turn).collect()
}

fn beam(folder: &Path) -> Conversation {
    let mut conversation = Conversation::default();
    let mut at = 0;
    for batch in items(&read(&folder.join("chat.json"))) {
        for message in items(&batch["turns"]).iter().flat_map(items) {
            at = message["time_anchor"].as_str().or(batch["time_anchor"].as_str()).map_or(at, seconds);
            let id = text(&message["id"]);
            let source = text(&message["content"]).split("->->").next().map(str::to_owned);
            let fact = [text(&message["role"]), "said".into(), id.clone()];
            conversation.turns.push(Turn { fact, source, at, covers: vec![id] });
        }
    }
    let kinds = read(&folder.join("probing_questions/probing_questions.json"));
    let asked = kinds.as_object().into_iter().flat_map(|kinds| kinds.values()).flat_map(items);
    conversation.questions = asked.filter_map(|asked| question(asked, "source_chat_ids")).collect();
    conversation
}

/// All the cases' facts, and then all their edits.
fn mquake(cases: &[Value]) -> Conversation {
    let facts = |case: &Value, key: &str| -> Vec<Fact> {
        items(&case["orig"][key]).iter().map(|fact| [0, 1, 2].map(|part| text(&fact[part]))).collect()
    };
    let all = |key| cases.iter().flat_map(move |case| facts(case, key));
    let turn = |fact: Fact| Turn { covers: vec![fact.join("|")], fact, source: None, at: 0 };
    let question = |case: &Value| Question {
        text: text(&case["questions"][0]),
        evidence: facts(case, "new_triples_labeled").iter().map(|fact| fact.join("|")).collect(),
    };
    let turns = all("triples_labeled").chain(all("new_triples_labeled")).map(turn).collect();
    Conversation { turns, questions: cases.iter().map(question).collect() }
}

fn print_locomo(samples: &[Value], is_tuning: bool) {
    let samples = &samples[..if is_tuning { TUNED_CONVERSATIONS.min(samples.len()) } else { samples.len() }];
    for (name, turns) in [("turns", locomo_turns as fn(&_, _, _) -> _), ("observations", locomo_observations)] {
        let conversations: Vec<_> = samples.iter().map(|sample| locomo(sample, turns)).collect();
        let outcomes = play_all(&conversations, unbounded);
        print_row(&format!("LoCoMo's {name}, evidence in ten entries"), outcomes.iter().flatten());
        print_row("The last five, never tuned on", outcomes.iter().skip(TUNED_CONVERSATIONS).flatten());
    }
}

fn print_mquake(cases: &[Value], is_tuning: bool) {
    let mut conversation = mquake(cases);
    if is_tuning {
        conversation.questions.truncate(TUNED_CASES);
    }
    let mut outcomes = play(&conversation, unbounded(&conversation).single(["all"]), 20);
    // Only a whole chain counts.
    outcomes.iter_mut().for_each(|outcome| outcome.share = outcome.share.floor());
    print_row("MQuAKE-hard, all four hops in twenty entries", &outcomes);
    print_row("After the first 100, never tuned on", outcomes.iter().skip(TUNED_CASES));
}

fn main() {
    let (flags, paths): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|word| word.starts_with("--"));
    if paths.is_empty() {
        return eprintln!("Pass the paths of locomo10.json, of MQuAKE-hard.json, or of the folders of BEAM's chats.");
    }
    let is_tuning = flags.iter().any(|flag| flag == "--tuning");
    let (folders, files): (Vec<_>, Vec<_>) = paths.iter().map(Path::new).partition(|path| path.is_dir());
    println!("| Set | Questions | Percent | µs a question |\n|---|---|---|---|");
    for file in files.into_iter().map(read) {
        let print = if file[0]["qa"].is_array() { print_locomo } else { print_mquake };
        print(items(&file), is_tuning);
    }
    let chats: Vec<_> = folders.into_iter().map(beam).collect();
    print_row("BEAM, evidence in ten entries", play_all(&chats, unbounded).iter().flatten());
}
