//! What a `Memory` promises under every rule, policy and eviction.

use crate::common::{Decider, Folder, time};
use kg_memory::memory::Eviction;
use kg_memory::{Details, Memory, MemoryConfig, Query, Rule, Step, Stored};

fn every_memory(capacity: usize) -> impl Iterator<Item = (&'static Decider, kg_memory::MemoryBuilder)> {
    Decider::all().iter().flat_map(move |decider| {
        Eviction::ALL.iter().map(move |&evict| {
            (decider, decider.builder(capacity).config(MemoryConfig { evict, ..MemoryConfig::newest_wins(capacity) }))
        })
    })
}

fn tails(entries: Vec<Stored>) -> Vec<String> {
    entries.iter().map(|entry| entry.fact.tail.to_string()).collect()
}

fn chatter(memory: &mut Memory, day: usize, facts: usize) -> Step {
    memory.observe((0..facts).map(|i| (format!("visitor{day}-{i}"), "said".into(), format!("word{i}"))))
}

#[test]
fn a_learned_policy_drops_no_update_while_there_is_room() {
    let mut unwanted = 0;
    for (_, builder) in every_memory(1000).filter(|(decider, _)| decider.is_learned()) {
        let mut memory = builder.build().unwrap();
        memory.observe([("ann", "is_in", "kitchen"), ("keys", "is_in", "hall")]);
        let step = memory.observe([("ann", "is_in", "garden"), ("den", "north", "wall")]);
        assert_eq!((step.kept().count(), memory.ask(Query::Tail("ann", "is_in"))), (2, Some("garden")));
        unwanted += step.decisions.iter().filter(|decided| decided.values.is_some_and(|v| v.keep < v.drop)).count();
    }
    // The adaptive policy wishes to drop nothing while there is room.
    assert!(unwanted > 0 || !cfg!(feature = "learn"), "no policy wished to drop anything");
}

#[test]
fn a_replaced_home_never_comes_back_and_takes_no_place() {
    for (decider, builder) in every_memory(2) {
        let mut memory = builder.single(["at_location"]).build().unwrap();
        memory.observe([("bob", "at_location", "oslo"), ("ann", "at_location", "paris")]);
        let had_paris = memory.contains("ann", "at_location", "paris");
        let step = memory.observe([("ann", "at_location", "rome")]);
        assert!(step.evicted.is_empty() && step.replaced.len() == usize::from(had_paris), "{decider:?}");
        assert_eq!(memory.ask(Query::Head("at_location", "paris")), None);
        memory.forget("ann", "at_location", "rome");
        assert_eq!(memory.ask(Query::Tail("ann", "at_location")), None);
    }
}

#[test]
fn evicting_an_undeclared_tail_takes_the_older_ones_first() {
    for evict in [Eviction::Lru, Eviction::Lfu] {
        let config = MemoryConfig { evict, ..MemoryConfig::newest_wins(2) };
        let mut memory = Memory::with_config(config, Rule::Always).unwrap();
        memory.observe([("ann", "lives_in", "paris")]);
        memory.observe([("ann", "lives_in", "rome")]);
        assert_eq!(memory.answers(Query::Head("lives_in", "paris"), 1).len(), 1);
        assert_eq!(chatter(&mut memory, 0, 1).evicted[0].entry.fact.parts(), ("ann", "lives_in", "paris"));
        assert_eq!(memory.ask(Query::Tail("ann", "lives_in")), Some("rome"));
    }
}

#[test]
fn a_reverse_question_never_gives_a_head_that_has_moved_on() {
    let mut memory = Memory::new(10);
    memory.observe([("bob", "is_in", "hall"), ("ann", "is_in", "hall"), ("ann", "is_in", "den")]);
    assert_eq!(memory.ask(Query::Head("is_in", "hall")), Some("bob"));
    let heads = memory.answers(Query::Head("is_in", "hall"), 5);
    assert!(heads.iter().map(|entry| (&*entry.fact.head, entry.current)).eq([("bob", true), ("ann", false)]));
    memory.observe([("bob", "is_in", "attic")]);
    assert_eq!(memory.ask(Query::Head("is_in", "hall")), None);
    assert_eq!(memory.ask(Query::Relation("bob", "hall")), None);
}

#[test]
fn an_allergy_that_is_asked_for_daily_outlasts_any_chatter_and_a_pinned_one_needs_no_asking() {
    for (capacity, daily) in [(100, 20), (10, 3), (10, 200), (1000, 300)] {
        let mut memory = Memory::builder(capacity).pinned(["blood_type"]).build().unwrap();
        memory.observe([("ann", "allergic_to", "nuts"), ("ann", "blood_type", "o")]);
        for day in 0..200 {
            assert_eq!(memory.ask(Query::Tail("ann", "allergic_to")), Some("nuts"), "{capacity}, day {day}");
            chatter(&mut memory, day, daily);
        }
        assert!(memory.contains("ann", "blood_type", "o"));
    }
}

#[test]
fn both_allergies_can_be_asked_for_and_that_counts_as_use() {
    let mut memory = Memory::builder(10).many(["allergic_to"]).build().unwrap();
    memory.observe([("ann", "allergic_to", "nuts"), ("ann", "allergic_to", "dust"), ("bob", "knows", "cat")]);
    for day in 0..50 {
        assert_eq!(tails(memory.answers(Query::Tail("ann", "allergic_to"), 5)), ["dust", "nuts"]);
        assert_eq!(memory.about("cat", 5).len(), 1);
        chatter(&mut memory, day, 8);
    }
    assert!(memory.matches(Query::Tail("ann", "allergic_to")).iter().all(|entry| entry.num_recalled == 50));
    assert_eq!(tails(memory.answers(Query::Tail("ann", "allergic_to"), 1)), ["dust"]);
}

#[test]
fn about_leads_with_pins_and_with_what_is_asked_for_however_much_else_there_is() {
    let mut memory = Memory::builder(5000).many(["said"]).build().unwrap();
    memory.observe([("ann", "lives_in", "rome"), ("bob", "married", "ann")]);
    memory.pin("bob", "married", "ann").unwrap();
    for day in 0..30 {
        memory.ask(Query::Tail("ann", "lives_in"));
        memory.observe((0..100).map(|i| ("ann".into(), "said".into(), format!("word{day}-{i}"))));
    }
    assert_eq!(tails(memory.about("ann", 3)), ["ann", "rome", "word29-99"]);
}

#[test]
fn pins_that_would_pass_the_capacity_are_refused_and_none_is_lost() {
    let mut memory = Memory::builder(2).single(["lives_in"]).pinned(["allergic_to"]).build().unwrap();
    memory.pin("ann", "lives_in", "paris").unwrap();
    let step =
        memory.observe([("ann", "allergic_to", "nuts"), ("bob", "allergic_to", "dust"), ("ann", "lives_in", "rome")]);
    assert!(step.refused.iter().map(|fact| fact.parts()).eq([("bob", "allergic_to", "dust")]));
    assert!(memory.pin("cat", "likes", "fish").unwrap_err().to_string().contains("pins fill all 2 places"));
    assert!(memory.entries().all(|entry| entry.pinned));
    assert_eq!(tails(memory.entries().collect()), ["nuts", "rome"]);

    assert!(memory.unpin("ann", "lives_in", "rome") && !memory.unpin("ann", "lives_in", "rome"));
    assert_eq!(memory.pin("cat", "likes", "fish").unwrap().evicted[0].entry.fact.parts(), ("ann", "lives_in", "rome"));
}

#[test]
fn the_tail_that_follows_a_pinned_one_is_held_for_as_long_as_the_pin() {
    for (decider, builder) in every_memory(4) {
        let (mut memory, allergy) = (builder.build().unwrap(), Query::Tail("ann", "allergic_to"));
        memory.pin("ann", "allergic_to", "nuts").unwrap();
        memory.observe([("ann", "allergic_to", "dust")]);
        (0..9).for_each(|day| _ = chatter(&mut memory, day, 5));
        assert_eq!(tails(memory.matches(allergy)), ["dust", "nuts"], "{decider:?}");
        assert_eq!(memory.ask(allergy), Some("dust"));

        memory.unpin("ann", "allergic_to", "nuts");
        (0..4).for_each(|i| _ = memory.pin("bob", "owns", &i.to_string()).unwrap());
        assert_eq!(memory.ask(allergy), None);
    }
}

#[test]
fn a_pinned_tail_answers_no_more_if_there_is_no_room_for_the_next_until_it_is_pinned_again() {
    let (mut memory, home) = (Memory::new(1), Query::Tail("ann", "lives_in"));
    memory.pin("ann", "lives_in", "paris").unwrap();
    assert_eq!(memory.observe([("ann", "lives_in", "rome")]).refused.len(), 1);
    assert!(memory.contains("ann", "lives_in", "paris") && memory.ask(home).is_none());
    assert!(memory.answers(home, 9).is_empty() && memory.ask(Query::Head("lives_in", "paris")).is_none());
    memory.pin("ann", "lives_in", "paris").unwrap();
    assert_eq!(memory.ask(home), Some("paris"));
}

#[test]
fn pinning_an_older_tail_makes_it_the_answer() {
    let mut memory = Memory::new(10);
    memory.observe([("ann", "lives_in", "rome"), ("ann", "lives_in", "oslo")]);
    memory.pin("ann", "lives_in", "rome").unwrap();
    assert_eq!(memory.ask(Query::Tail("ann", "lives_in")), Some("rome"));
}

#[test]
fn about_never_loses_sight_of_a_fact_that_is_often_asked_for() {
    for period in [1, 20] {
        let mut memory = Memory::builder(10_000).many(["mentioned"]).build().unwrap();
        memory.observe([("ann", "lives_in", "rome")]);
        for round in 0..1000 {
            if round % period == 0 {
                memory.ask(Query::Tail("ann", "lives_in"));
            }
            memory.observe([("ann", "mentioned", &*round.to_string())]);
            assert!(tails(memory.about("ann", 20)).contains(&"rome".into()), "round {round} of period {period}");
        }
    }
}

#[test]
fn about_puts_a_superseded_tail_last_however_often_it_was_asked_for() {
    let mut memory = Memory::new(10);
    memory.observe([("ann", "is_in", "kitchen")]);
    (0..9).for_each(|_| _ = memory.ask(Query::Head("is_in", "kitchen")));
    memory.observe([("ann", "is_in", "garden")]);
    assert_eq!(tails(memory.about("ann", 2)), ["garden", "kitchen"]);
}

#[test]
fn a_source_goes_if_it_has_all_the_words_of_a_forgotten_name() {
    for (name, source, stays) in [
        ("Anna", "ANNAS Freund", false),
        ("5551234", "call tel5551234", false),
        ("ann", "see 2ann2024.pdf", false),
        ("ann smith", "ann\n smith said", false),
        ("ann", "in planning", true),
        ("ann", "Anne's annual leave", true),
        ("al", "I am allergic", true),
        ("al", "Al’s allergy", false),
        ("universe", "at university", true),
        ("bob_smith", "Smith, Bob", false),
        ("bob_smith", "bob.smith@x.com", false),
        ("bob_smith", "Bob Jones", true),
        ("O'Brien", "O’Brien's", false),
        ("James", "James' hat", false),
        ("Zoë", "chez ZOE", false),
        ("Anna", "le chat d'Anna", false),
        ("田中", "昨日田中さんに会った", false),
        ("田中", "中国の田んぼ", true),
        (":-)", "fine :-)", false),
        (":-)", "fine", true),
        ("", "fine", true),
    ] {
        let mut memory = Memory::new(10);
        memory.observe_with_source([("bob", "likes", "jam")], source);
        memory.forget_name(name);
        assert_eq!(memory.entries().next().unwrap().source.is_some(), stays, "{source}");
    }
}

#[test]
fn a_forgotten_facts_source_goes_from_every_entry_that_has_it() {
    let mut memory = Memory::new(10);
    let text = "my password is hunter2; I live in Rome";
    memory.observe_with_source([("ann", "password", "hunter2"), ("ann", "lives_in", "rome")], text);
    memory.observe_with_source([("ann", "speaks", "italian")], text);
    memory.observe_with_source([("ann", "likes", "tea")], "I like tea");
    assert_eq!(memory.forget("ann", "password", "hunter2"), 1);
    assert!(memory.entries().map(|entry| entry.source).eq([None, None, Some("I like tea".into())]));
    assert!(!String::from_utf8_lossy(&memory.to_bytes()).contains("hunter2"));
}

#[test]
fn a_forgotten_facts_earlier_sources_go_too_however_they_were_shared() {
    let text = "my password is hunter2; I live in Rome";
    let secret = ("ann", "password", "hunter2");
    for others in [0, 1, 100] {
        let mut memory = Memory::new(200);
        let heads: Vec<_> = (0..others).map(|n| n.to_string()).collect();
        memory.observe_with_source(heads.iter().map(|head| (head.as_str(), "is", "here")).chain([secret]), text);
        memory.observe_with_source([("bob", "likes", "tea")], "I like tea");
        memory.observe_with_source([("ann", "lives_in", "rome")], text);
        memory.observe_with_source([secret], "it is still hunter2");
        memory.observe_with_source([secret], "Cy knows that it is hunter2");
        memory.forget_name("Cy");
        let mut memory = Memory::from_bytes(&memory.to_bytes(), None).unwrap();
        assert_eq!(memory.forget("ann", "password", "hunter2"), 1);
        assert!(memory.entries().filter_map(|entry| entry.source).eq(["I like tea".into()]));
    }
}

#[test]
fn no_order_of_restatements_hides_a_source_from_erasure() {
    const TEXT: &str = "my pin is 1234, and I like tea";
    let [pin, other_pin, tea] = [("ann", "pin", "1234"), ("ann", "pin", "9"), ("ann", "likes", "tea")];
    let by_turns = (0..70).map(|turn| (vec![pin], ["a", "b"][turn % 2], 2));
    let cases = [
        (
            "single",
            vec![(vec![tea], "first", 1), (vec![tea], TEXT, 1), (vec![pin, tea], TEXT, 1), (vec![other_pin], "", 1)],
        ),
        ("single", vec![(vec![pin], TEXT, 1), (vec![tea], TEXT, 1), (vec![other_pin], "", 1)]),
        ("single", vec![(vec![tea], TEXT, 1), (vec![pin], TEXT, 1), (vec![other_pin], "", 1)]),
        (
            "single",
            vec![
                (vec![("bob", "likes", "jam")], TEXT, 1),
                ([vec![tea; 63], vec![pin]].concat(), TEXT, 1),
                (vec![other_pin], "", 1),
            ],
        ),
        ("backdated", vec![(vec![pin], "x", 2), (vec![pin], TEXT, 1), (vec![tea], TEXT, 1)]),
        (
            "redated",
            vec![
                (vec![pin], TEXT, 1),
                (vec![tea], TEXT, 1),
                (vec![other_pin], "", 4),
                (vec![("ann", "pin", "5")], "", 2),
                (vec![pin], "again", 3),
            ],
        ),
        ("repeated", [(vec![pin], TEXT, 1), (vec![tea], TEXT, 1)].into_iter().chain(by_turns).collect()),
    ];
    for (case, steps) in cases {
        let mut memory = Memory::builder(10).single((case == "single").then_some("pin")).build().unwrap();
        for (facts, source, at) in steps {
            memory.observe_with(facts, Details::default().source(source).at(time(at))).unwrap();
        }
        assert!(memory.entries().any(|entry| entry.source.as_deref() == Some(TEXT)));
        memory.forget("ann", "pin", "1234");
        assert!(memory.entries().all(|entry| entry.source.as_deref() != Some(TEXT)), "{case}");
    }
}

#[test]
fn a_forgotten_name_is_nowhere_in_the_file() {
    let (mut memory, folder) = (Memory::new(20), Folder::new());
    memory.observe_with_source([("zebediah", "knows", "bob"), ("bob", "likes", "tea")], "He knows Bob, who likes tea.");
    memory.observe_with_source([("cat", "likes", "fish")], "Zebediah's cat likes fish.");
    memory.observe_with_source([("dog", "fears", "zebediah"), ("a", "zebediah", "b")], "x");
    memory.observe_with_source([("dog", "likes", "bones")], "The dog likes bones.");
    memory.ask(Query::Tail("zebediah", "knows"));
    assert_eq!(memory.forget_name("zebediah"), 3);
    memory.save(folder.path("memory")).unwrap();
    assert!(!String::from_utf8_lossy(&folder.bytes("memory")).contains("ebediah"));
    let sources: Vec<_> = Memory::load(folder.path("memory")).unwrap().entries().map(|entry| entry.source).collect();
    assert_eq!(sources, [None, None, Some("The dog likes bones.".into())]);
}

#[test]
fn a_relation_declared_both_ways_is_refused_but_a_name_overrides_all() {
    let refusal = Memory::builder(5).single(["a", "b"]).many(["b"]).build().unwrap_err();
    assert!(refusal.to_string().contains("\"b\" is declared both single and many"));
    let mut memory = Memory::builder(5).single(["all"]).many(["b"]).build().unwrap();
    memory.observe([("x", "a", "1"), ("x", "a", "2"), ("x", "b", "3"), ("x", "b", "4")]);
    assert_eq!(tails(memory.entries().collect()), ["2", "3", "4"]);
}
