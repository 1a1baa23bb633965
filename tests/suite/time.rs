//! Dates, expiry, histories, and telling which entries are true.

use kg_memory::memory::Relations;
use kg_memory::{Details, Memory, MemoryBuilder, Query, Stored};
use oxttl::TurtleParser;

use crate::common::{DAY, MAY, TestClock, time};

const HOME: Query<'_> = Query::Tail("ann", "lives_in");

fn timed(builder: MemoryBuilder) -> (Memory, TestClock) {
    let clock = TestClock::default();
    (builder.clock(clock.reader()).build().unwrap(), clock)
}

fn move_to(memory: &mut Memory, town: &str, details: Details<'_>) {
    memory.observe_with([("ann", "lives_in", town)], details).unwrap();
}

fn on(day: i64) -> Details<'static> {
    Details::default().at(time(MAY + day * DAY))
}

fn until(day: i64) -> Details<'static> {
    Details::default().until(time(MAY + day * DAY))
}

fn tails(entries: &[Stored]) -> Vec<(&str, bool)> {
    entries.iter().map(|entry| (&*entry.fact.tail, entry.current)).collect()
}

#[test]
fn an_expired_fact_answers_no_kind_of_question_and_uncovers_no_older_tail() {
    let (mut memory, clock) = timed(Memory::builder(10));
    move_to(&mut memory, "rome", Details::default());
    move_to(&mut memory, "oslo", until(3));
    assert_eq!(memory.ask(HOME), Some("oslo"));
    clock.wait(3 * DAY);
    // Looking shows it, even before a question has.
    assert_eq!(tails(&memory.history("ann", "lives_in")), [("oslo", false), ("rome", false)]);
    for query in
        [HOME, Query::Head("lives_in", "oslo"), Query::Head("lives_in", "rome"), Query::Relation("ann", "oslo")]
    {
        assert!(
            memory.ask(query).is_none() && memory.answers(query, 9).is_empty() && memory.predict(query, 9).is_empty()
        );
    }
    assert!(memory.about("ann", 9).is_empty() && memory.recall("ann", 9, None).unwrap().is_empty());
    assert_eq!(memory.touch([("ann", "lives_in", "oslo")]), 0);
}

#[test]
fn expired_facts_go_first_even_if_pinned_and_then_the_oldest_earlier_tails() {
    let (mut memory, clock) = timed(Memory::builder(5).history(["lives_in"]).pinned(["is_in"]));
    memory.observe([("bob", "likes", "tea")]);
    ["rome", "bern", "oslo"].into_iter().for_each(|town| move_to(&mut memory, town, Details::default()));
    memory.observe_with([("ann", "is_in", "hospital")], until(1)).unwrap();
    clock.wait(DAY);
    let evicted = ["x", "y", "z"].map(|head| memory.observe([(head, "likes", "jam")]).evicted.remove(0).entry);
    assert_eq!(tails(&evicted), [("hospital", false), ("rome", false), ("bern", false)]);
}

#[test]
fn saying_an_expired_fact_again_revives_its_entry() {
    let (mut memory, clock) = timed(Memory::builder(10).many(["lives_in"]));
    move_to(&mut memory, "oslo", until(1));
    let id = memory.entries().next().unwrap().id;
    clock.wait(2 * DAY);
    move_to(&mut memory, "oslo", Details::default());
    assert!(memory.len() == 1 && memory.get(id).is_some_and(|entry| entry.current && entry.until.is_none()));
}

#[test]
fn a_history_is_the_same_in_whatever_order_its_dated_facts_come() {
    let moves = [("rome", 1), ("oslo", 5), ("rome", 9)];
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let (mut memory, _) = timed(Memory::builder(10).history(["lives_in"]));
        order.into_iter().chain(order).for_each(|place| move_to(&mut memory, moves[place].0, on(moves[place].1)));
        let history = memory.history("ann", "lives_in");
        if order == [0, 2, 1] {
            // Rome said twice in a row is one entry, which a date between the two does not split.
            assert_eq!(tails(&history), [("rome", true), ("oslo", false)]);
            assert_eq!(history[1].until, history[0].at);
        } else {
            assert_eq!(tails(&history), [("rome", true), ("oslo", false), ("rome", false)], "{order:?}");
            assert!(history.windows(2).all(|pair| pair[1].until == pair[0].at));
        }
    }
}

#[test]
fn a_single_relation_drops_a_fact_that_is_dated_before_its_tail() {
    let (mut memory, _) = timed(Memory::builder(10).single(["lives_in"]));
    move_to(&mut memory, "oslo", on(5));
    assert_eq!(memory.observe_with([("ann", "lives_in", "rome")], on(1)).unwrap().dropped().count(), 1);
    assert_eq!((memory.len(), memory.ask(HOME)), (1, Some("oslo")));
}

#[test]
fn a_clock_that_steps_back_changes_no_answer() {
    let (mut memory, clock) = timed(Memory::builder(10).history(["lives_in"]));
    memory.observe_with([("ann", "is_in", "hospital")], until(1)).unwrap();
    clock.wait(2 * DAY);
    move_to(&mut memory, "rome", Details::default());
    clock.wait(-9 * DAY);
    move_to(&mut memory, "oslo", Details::default());
    assert_eq!(memory.ask(HOME), Some("oslo"));
    assert_eq!(memory.ask(Query::Tail("ann", "is_in")), None);
}

#[test]
fn forgetting_the_newest_tail_restores_the_one_before_with_its_pin_and_source() {
    let (mut memory, _) = timed(Memory::builder(10).history(["lives_in"]));
    move_to(&mut memory, "rome", on(1).source("I live in Rome"));
    memory.pin("ann", "lives_in", "rome").unwrap();
    move_to(&mut memory, "oslo", on(2));
    assert_eq!(memory.forget("ann", "lives_in", "oslo"), 1);
    let rome = memory.recall("where does Ann live?", 9, None).unwrap().remove(0);
    assert!(rome.pinned && rome.current);
    assert_eq!(rome.to_string(), r#"(ann, lives_in, rome) [said 2023-05-09] from "I live in Rome""#);
}

#[test]
fn a_tail_whose_successor_was_lost_is_not_restored() {
    let too_long = "x".repeat(1000);
    let moves = [("oslo", on(2).source(&*too_long)), ("bern", on(3))];
    for order in [moves, [moves[1], moves[0]]] {
        let (mut memory, _) = timed(Memory::builder(10).history(["lives_in"]).max_bytes(1000));
        move_to(&mut memory, "rome", on(1));
        order.into_iter().for_each(|(town, details)| move_to(&mut memory, town, details));
        memory.forget("ann", "lives_in", "bern");
        assert_eq!(memory.ask(HOME), None);
        assert_eq!(memory.history("ann", "lives_in")[0].until, Some(time(MAY + 2 * DAY)));
    }
}

#[test]
fn a_pinned_tail_that_a_newer_has_followed_is_marked_everywhere() {
    let (mut memory, clock) = timed(Memory::builder(10));
    memory.pin("ann", "lives_in", "rome").unwrap();
    clock.wait(DAY);
    move_to(&mut memory, "oslo", Details::default());
    for entries in [memory.about("ann", 9), memory.answers(HOME, 9)] {
        assert_eq!(tails(&entries), [("oslo", true), ("rome", false)]);
        assert_eq!(entries[1].to_string(), "(ann, lives_in, rome) [no longer true, said 2023-05-08, until 2023-05-09]");
    }
    let turtle = memory.turtle();
    let triples: Vec<_> = TurtleParser::new().for_slice(&turtle).map(Result::unwrap).collect();
    let asserted = triples.iter().filter(|triple| triple.predicate.as_str().ends_with(":lives_in"));
    assert!(asserted.map(|triple| triple.object.to_string()).eq(["<urn:kg-memory:name:oslo>"]));
    assert!(turtle.contains("<< :ann :lives_in :rome >>"));
}

#[test]
fn declaring_holds_stored_facts_to_the_new_kind() {
    let (mut memory, _) = timed(Memory::builder(10));
    memory.observe([("ann", "allergic_to", "nuts"), ("ann", "allergic_to", "dust")]);
    memory.pin("ann", "lives_in", "rome").unwrap();
    move_to(&mut memory, "oslo", Details::default());
    let relations = Relations::new(&[], &["allergic_to"], &["allergic_to"]).unwrap().with_history(&["lives_in"]);
    assert_eq!(tails(&memory.declare(&relations.unwrap()).replaced), [("rome", false)]);
    let entries: Vec<_> = memory.entries().collect();
    assert_eq!(tails(&entries), [("nuts", true), ("dust", true), ("rome", false), ("oslo", true)]);
    assert!(entries.iter().all(|entry| entry.pinned == entry.current));
    assert!(Relations::new(&[], &["r"], &[]).unwrap().with_history(&["r"]).is_err());
}

#[test]
fn bad_details_are_refused_and_change_nothing() {
    let (mut memory, _) = timed(Memory::builder(10));
    move_to(&mut memory, "rome", Details::default());
    let before = memory.to_bytes();
    let long = "x".repeat((64 << 20) + 1);
    for (town, details, words) in [
        ("oslo", on(2).until(time(MAY + DAY)), "`until` is 2023-05-09"),
        ("oslo", until(-1), "before the facts were said"),
        ("oslo", Details::default().at(time(1000 * MAY)), "years 1 to 9999"),
        ("oslo", Details::default().importance(-1.0), "importance is -1"),
        ("oslo", Details::default().importance(f32::NAN), "importance is NaN"),
        ("oslo", Details::default().source(&*long), "may have 67108864"),
        (&long[..(1 << 20) + 1], Details::default(), "may have 1048576"),
    ] {
        let error = memory.observe_with([("ann", "lives_in", town)], details).unwrap_err().to_string();
        assert!(error.contains(words) && memory.to_bytes() == before, "{error}");
    }
    assert_eq!(memory.observe_with_source([("ann", "lives_in", "oslo")], &long).refused.len(), 1);
    assert!(memory.to_bytes() == before);
}
