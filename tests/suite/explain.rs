//! Recordings, causes, behaviour and Turtle.

use std::collections::HashMap;

use crate::common::{large, settings};
use kg_memory::agent::player;
use kg_memory::env::log::{Log, LogQuestion, LogStep, Questions};
use kg_memory::env::room::{Preset, World};
use kg_memory::env::{Environment, MemoryUse};
use kg_memory::experiment::Played;
use kg_memory::explain::{Behaviour, Cause, Recording, StepRecord};
use kg_memory::fact::{Fact, Names};
use kg_memory::learn::train;
use kg_memory::memory::{Change, Curator, Ranking, Relations, View};
use kg_memory::policy::Transfer;
use kg_memory::{Memory, MemoryConfig, Method, Query, Rule};
use oxrdf::{Term, Triple};

#[test]
fn an_explained_episode_has_the_score_of_evaluation_and_its_causes_add_up() {
    let (world, config) = (large(), MemoryConfig { capacity: 40, ..MemoryConfig::default() });
    let learned = [Method::GCN_LOCAL_STM, Method::GradientJoint]
        .map(|method| train(&world, method, &settings("steps=200"), 0).unwrap().into());
    for transfer in Rule::ALL.iter().map(|&rule| Transfer::from(rule)).chain(learned) {
        for (seed, tally) in (0..).zip(Played::new(&world, 0..4, || player(&transfer, config)).tallies) {
            let recording = Recording::new(&world[0], config, transfer.curator().unwrap(), seed);
            assert_eq!(recording.tally, tally);
            assert_eq!(recording.causes().iter().map(|&(_, count)| count as u64).sum::<u64>(), 100 - tally.right);
        }
    }
}

#[test]
fn each_miss_gets_its_cause() {
    let mut names = Names::default();
    let mut facts =
        |list: &[(&str, &str)]| list.iter().map(|(head, tail)| names.fact(head, "in", tail)).collect::<Vec<_>>();
    let shown = [
        facts(&[("evicted", "a")]),
        facts(&[("dropped", "a"), ("moved", "a"), ("twice", "a"), ("twice", "b")]),
        facts(&[("now", "a"), ("now", "b"), ("here", "a")]),
    ];
    let mut steps = shown.map(|facts| LogStep::new(facts, vec![])).to_vec();
    let asked = facts(&[
        ("unseen", "a"),
        ("dropped", "a"),
        ("evicted", "a"),
        ("moved", "b"),
        ("twice", "a"),
        ("now", "a"),
        ("here", "a"),
    ]);
    steps[2].questions = asked.into_iter().map(Into::into).collect();
    let log = Log::new(names, steps, Questions::Listed).unwrap();
    let rule = |fact: Fact, view: &View| view.names.text(fact.head) != "dropped";
    let recording = Recording::new(&log, MemoryConfig::newest_wins(3), rule, 0);

    let causes: Vec<_> = recording.steps[2].questions.iter().map(|asked| asked.cause).collect();
    let wrong =
        [Cause::NeverSeen, Cause::Dropped, Cause::Evicted, Cause::OutOfDate, Cause::Outranked, Cause::Outranked];
    assert_eq!(causes, [&wrong.map(Some)[..], &[None]].concat());
    let kinds = Behaviour::by_relation(&recording).kinds;
    assert_eq!((kinds.len(), kinds[0].1.kept, kinds[0].1.dropped), (1, 7, 1));
}

#[test]
fn a_repeat_that_novel_drops_is_lost_when_its_stored_copy_is_evicted() {
    let recording = Recording::new(&World::preset(Preset::Large02Q), MemoryConfig::default(), Rule::Novel, 0);
    assert_eq!(recording.steps[59].questions[0].cause, Some(Cause::Evicted));
    // `novel` drops only what is stored, so a drop never takes the last copy.
    assert!(recording.causes().contains(&(Cause::Dropped, 0)));
}

/// A log whose steps are written as `+ann in hall`, `-ann in hall` to retract, `?ann in hall` to ask,
/// and `?ann in` to ask with no truth.
fn log(steps: &[&[&str]], relations: Relations, short_term: bool) -> Log {
    let mut names = Names::default();
    let step = |rows: &&[&str]| {
        let mut step = LogStep::new(vec![], vec![]);
        for row in *rows {
            let parts: Vec<_> = row[1..].split(' ').map(|part| names.intern(part)).collect();
            match &row[..1] {
                "+" => step.facts.push(Fact::new(parts[0], parts[1], parts[2])),
                "-" => step.retractions.push(Fact::new(parts[0], parts[1], parts[2])),
                _ => step.questions.push(LogQuestion {
                    head: parts[0],
                    relation: parts[1],
                    truth: parts.get(2).copied(),
                }),
            }
        }
        step
    };
    let steps = steps.iter().map(step).collect();
    Log::new(names, steps, Questions::Listed).unwrap().used_as(MemoryUse::new(relations, short_term))
}

fn last_causes(log: &Log, capacity: usize, rule: impl Curator) -> Vec<Option<Cause>> {
    let recording = Recording::new(log, MemoryConfig::newest_wins(capacity), rule, 0);
    recording.steps.last().unwrap().questions.iter().map(|asked| asked.cause).collect()
}

#[test]
fn the_cause_is_the_event_that_removed_the_last_copy() {
    let cause = |steps: &[&[&str]]| {
        let relations = Relations::new(&["is"], &[], &[]).unwrap();
        let drops_at_step_2 = |_: Fact, view: &View| view.memory.now() != 2;
        last_causes(&log(steps, relations, true), 2, drops_at_step_2)[0].unwrap()
    };
    let (fill, ask): (&[&str], &[&str]) = (&["+b in x", "+c in x"], &["?a in x"]);
    assert_eq!(cause(&[&["+a in x"], &[], &["+a in x"], fill, ask]), Cause::Evicted);
    assert_eq!(cause(&[&["+a in x"], fill, &["+a in x"], ask]), Cause::Dropped);
    assert_eq!(cause(&[&["+a is x"], &["+a is y"], &["?a is x"]]), Cause::Replaced);
    assert_eq!(cause(&[&["+a in x"], &[], &["+a in y"], ask]), Cause::Replaced);
    assert_eq!(cause(&[&["+a in x"], &["-a in x", "?a in x"]]), Cause::Retracted);
    assert_eq!(cause(&[&["+a in x"], fill, &["-a in x"], ask]), Cause::Evicted);
    assert_eq!(cause(&[&["+a in x"], &["-a in x"], &[], &["+a in x"], fill, ask]), Cause::Evicted);
}

#[test]
fn a_step_that_is_committed_first_is_judged_by_what_it_left_stored() {
    let steps: [&[&str]; 2] =
        [&["+old in x"], &["+no in x", "+a in x", "+b in x", "+b in y", "?no in x", "?old in x", "?a in x", "?b in x"]];
    let causes = |short_term| {
        let rule = |fact: Fact, view: &View| view.names.text(fact.head) != "no";
        last_causes(&log(&steps, Relations::default(), short_term), 2, rule)
    };
    assert_eq!(causes(true), [None, None, None, Some(Cause::Outranked)]);
    assert_eq!(causes(false), [Cause::Dropped, Cause::Evicted, Cause::Evicted, Cause::Outranked].map(Some));
}

#[test]
fn lists_unscored_questions_and_refused_pins_are_recorded() {
    let steps: [&[&str]; 2] =
        [&["+a has x", "+a has y", "+b has x"], &["?a has x", "?a has", "?a has y", "?a has z", "?b has x"]];
    let log = log(&steps, Relations::new(&[], &["has"], &["has"]).unwrap(), true);
    let recording = Recording::new(&log, MemoryConfig::newest_wins(2), Rule::Always, 0);
    assert!(matches!(recording.steps[0].changes[..], [.., Change::Refused(_)]));
    let StepRecord { questions, unscored, .. } = &recording.steps[1];
    let judged: Vec<_> = questions.iter().map(|asked| (asked.cause, asked.listed)).collect();
    assert_eq!(judged, [(None, true), (None, true), (Some(Cause::NeverSeen), true), (Some(Cause::Dropped), false)]);
    assert_eq!(unscored[..], [(questions[0].question, log.names().get("y"))]);
}

#[test]
fn beliefs_agree_with_each_answer_and_route_and_leave_the_episode_as_it_was() {
    let world = large();
    let names = world[0].names();
    let joint = train(&world, Method::GradientJoint, &settings("steps=200"), 0).unwrap().into();
    let usual = MemoryConfig::default();
    for (transfer, config) in [
        (joint, usual),
        (Transfer::Adaptive, usual),
        (Rule::Always.into(), MemoryConfig { answer: Ranking::Mfu, ..usual }),
        (Rule::Random.into(), MemoryConfig { answer: Ranking::Mra, explore: Ranking::Mfu, ..usual }),
    ] {
        for seed in 0..4 {
            let is_link = |fact: Fact| names.text(fact.relation) != "at_location";
            let recording = Recording::with_beliefs(&world[0], player(&transfer, config), seed, is_link).unwrap();
            let plain = Recording::new(&world[0], config, transfer.curator().unwrap(), seed);
            for (mut step, plain) in recording.steps.into_iter().zip(plain.steps) {
                let beliefs = std::mem::take(&mut step.beliefs);
                let asked = step.questions[0];
                let believed = beliefs.iter().filter(|&&fact| asked.question.matches(fact)).map(|fact| fact.tail);
                assert_eq!(believed.collect::<Vec<_>>(), asked.answer.as_slice(), "{}", transfer.name());
                assert!(step.route.iter().all(|link| beliefs.contains(link)), "{}", transfer.name());
                assert_eq!(step, plain);
            }
        }
    }
}

#[test]
fn the_locations_rule_keeps_every_location_and_no_link() {
    let behaviour = Behaviour::in_rooms(&Recording::new(&large()[0], MemoryConfig::default(), Rule::Locations, 0));
    let [agent, queried, other, rooms, walls] = std::array::from_fn(|kind| behaviour.kinds[kind].1);
    assert_eq!((agent.kept, (agent + queried + other).dropped), (100, 0));
    assert_eq!(((rooms + walls).kept, (rooms + walls).dropped), (0, 400));
    assert!(queried.kept > 0 && rooms.dropped > walls.dropped && walls.dropped > 0);
    assert_eq!(behaviour.total(), agent + queried + other + rooms + walls);
}

#[test]
fn an_independent_parser_reads_the_turtle_back_to_the_same_entries() {
    let mut memory = Memory::with_config(MemoryConfig::default(), Rule::Always).unwrap();
    let awkward = [
        "<script>alert(1)</script>",
        "say \"hi\" \\ 'there'",
        "two words.",
        "東京",
        "line\nbreak",
        "|} . :a :b :c",
        "",
        "100%",
        "plain_1",
    ];
    for name in awkward {
        memory.observe([
            (name, "is in", "hall"),
            ("ann", name, name),
            ("ann", "is in", "hall"),
            ("ann", "is in", "hall"),
        ]);
        memory.ask(Query::Tail("ann", "is in"));
    }

    let triples: Vec<Triple> = oxttl::TurtleParser::new().for_slice(&memory.turtle()).map(Result::unwrap).collect();
    let literals: HashMap<_, _> = triples
        .iter()
        .filter_map(|triple| match &triple.object {
            Term::Literal(literal) => Some((
                (triple.subject.to_string(), triple.predicate.as_str().rsplit([':', '#']).next()?),
                literal.value(),
            )),
            _ => None,
        })
        .collect();
    let text = |iri: String| {
        let label = literals.get(&(iri.clone(), "label")).copied();
        label.unwrap_or_else(|| iri.trim_start_matches("<urn:kg-memory:name:").trim_end_matches('>')).to_owned()
    };
    let read = triples.iter().filter_map(|triple| {
        let Term::Triple(fact) = &triple.object else { return None };
        let parts = [fact.subject.to_string(), fact.predicate.to_string(), fact.object.to_string()].map(text);
        Some((
            parts,
            ["time_added", "last_accessed", "num_recalled"]
                .map(|key| literals[&(triple.subject.to_string(), key)].parse::<u64>().unwrap()),
        ))
    });
    let stored = memory.entries().map(|e| {
        (<[&str; 3]>::from(e.fact.parts()).map(String::from), [e.time_added, e.last_accessed, e.num_recalled])
    });
    assert_eq!(memory.len(), 4 * awkward.len());
    assert_eq!(read.collect::<Vec<_>>(), stored.collect::<Vec<_>>());
}
