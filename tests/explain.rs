//! Recordings, causes, behaviour and Turtle.

mod common;

use std::collections::HashMap;

use common::{large, settings};
use kg_memory::agent::player;
use kg_memory::env::log::{Log, LogStep, Questions};
use kg_memory::experiment::Played;
use kg_memory::explain::{Behaviour, Cause, Recording};
use kg_memory::fact::{Fact, Names};
use kg_memory::learn::train;
use kg_memory::memory::View;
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
        facts(&[("now", "a"), ("now", "b")]),
    ];
    let mut steps = shown.map(|facts| LogStep::new(facts, vec![])).to_vec();
    let asked = facts(&[
        ("unseen", "a"),
        ("dropped", "a"),
        ("evicted", "a"),
        ("moved", "b"),
        ("twice", "a"),
        ("now", "a"),
        ("twice", "b"),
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
    assert_eq!((kinds.len(), kinds[0].1.kept, kinds[0].1.dropped), (1, 6, 1));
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
