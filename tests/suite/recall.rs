//! Recall from free text.

use kg_memory::{Details, Memory, Rule};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use crate::common::{DAY, MAY, time};

fn tails(memory: &mut Memory, text: &str) -> Vec<String> {
    memory.recall(text, 10, None).unwrap().iter().map(|entry| entry.fact.tail.to_string()).collect()
}

fn lines(memory: &mut Memory, text: &str, max_chars: Option<usize>) -> Vec<String> {
    memory.recall(text, 10, max_chars).unwrap().iter().map(ToString::to_string).collect()
}

fn accumulating(capacity: usize) -> Memory {
    Memory::builder(capacity).many(["all"]).clock(|| time(MAY)).build().unwrap()
}

#[test]
fn a_question_of_two_hops_brings_both_facts() {
    let mut memory = Memory::new(100);
    memory.observe([("tom", "born_in", "bergen")]);
    for n in 0..30 {
        memory.observe([(format!("p{n}").as_str(), "coach", "sam")]);
    }
    memory.observe([("ida", "coach", "tom")]);
    assert_eq!(tails(&mut memory, "which town does Ida's coach come from?")[..2], ["tom", "bergen"]);
}

#[test]
fn the_second_hop_is_not_buried_by_the_first_names_other_facts() {
    for others in [4, 12, 200] {
        let mut memory = accumulating(1000);
        memory.observe([("ann", "coach", "tom"), ("tom", "born_in", "bergen")]);
        (0..others).for_each(|n| _ = memory.observe([("ann", format!("r{n}").as_str(), "x")]));
        assert_eq!(tails(&mut memory, "which town does Ann's coach come from?")[..2], ["tom", "bergen"], "{others}");
    }
}

#[test]
fn a_hub_is_followed_along_the_relation_that_is_asked_for() {
    let mut memory = accumulating(1000);
    memory.observe([("ida", "coach", "tom"), ("tom", "lives_in", "bergen")]);
    for n in 0..30 {
        let name = format!("p{n}");
        memory.observe([("tom", "met", name.as_str()), (&name, "lives_in", "oslo")]);
    }
    assert_eq!(tails(&mut memory, "where does Ida's coach live?")[..2], ["tom", "bergen"]);
}

#[test]
fn case_accents_endings_and_scripts_do_not_matter() {
    for (name, text) in [
        ("Zoë", "ZOE"),
        ("allergic_to", "is she allergic?"),
        ("O’Brien", "o'brien's"),
        ("painting", "who paints"),
        ("Москва", "МОСКВА"),
        ("我住在北京", "北京怎么样"),
        ("猫が好き", "猫"),
        ("ฉันชอบกาแฟ", "กาแฟ"),
        ("The Who", "the who"),
    ] {
        let mut memory = Memory::new(10);
        memory.observe([("x", "y", name), ("bob", "likes", "jam")]);
        assert_eq!(tails(&mut memory, text), [name]);
    }
}

#[test]
fn a_head_that_is_a_stop_word_is_found() {
    let mut memory = Memory::new(10);
    memory.observe([("Will", "lives_in", "rome"), ("Ann", "lives_in", "oslo")]);
    assert_eq!(tails(&mut memory, "where does will live?"), ["rome", "oslo"]);
}

#[test]
fn the_text_is_never_a_query_language() {
    let mut memory = Memory::new(10);
    memory.observe([("ann", "likes", "tea")]);
    for text in ["NOT tea", "-tea", "\"tea", "tail:tea*", "(tea AND jam", "\0tea"] {
        assert_eq!(tails(&mut memory, text), ["tea"], "{text}");
    }
    for text in ["", "*", "te*", "jam"] {
        assert!(tails(&mut memory, text).is_empty(), "{text}");
    }
}

#[test]
fn only_current_entries_are_recalled_and_they_count_as_used() {
    let mut memory = Memory::new(10);
    memory.observe_with_source([("ann", "lives_in", "rome")], "I live in Rome");
    memory.observe_with_source([("ann", "lives_in", "oslo")], "I moved");
    assert_eq!(tails(&mut memory, "does Ann live in Rome?"), ["oslo"]);
    assert!(memory.entries().map(|entry| entry.num_recalled).eq([0, 1]));
}

#[test]
fn an_answer_comes_with_its_question_but_not_across_a_long_pause() {
    for (pause, expected) in [(20, &["1", "2"][..]), (DAY, &["1"])] {
        let mut memory = accumulating(10);
        memory
            .observe_with(
                [("bob", "said", "1")],
                Details::default().source("What is your favourite film?").at(time(MAY)),
            )
            .unwrap();
        memory
            .observe_with([("ann", "said", "2")], Details::default().source("Alien, by far.").at(time(MAY + pause)))
            .unwrap();
        assert_eq!(tails(&mut memory, "favourite film"), expected);
    }
}

#[test]
fn a_date_finds_what_was_said_then() {
    let mut memory = accumulating(10);
    for (place, days) in [("rome", 0), ("oslo", 9), ("bern", 40), ("riga", 400)] {
        memory.observe_with([("ann", "visited", place)], Details::default().at(time(MAY + days * DAY))).unwrap();
    }
    assert_eq!(tails(&mut memory, "What did Ann visit in June 2023?")[0], "bern");
    assert_eq!(tails(&mut memory, "What did Ann visit on May 8th?")[0], "rome");
}

#[test]
fn a_source_is_shown_once() {
    let mut memory = accumulating(10);
    memory.observe_with_source([("ann", "likes", "tea"), ("ann", "likes", "jam")], "For breakfast");
    memory.observe_with_source([("bob", "likes", "eggs")], "For breakfast");
    let entries = memory.recall("breakfast", 10, None).unwrap();
    assert!(entries.iter().map(|entry| entry.source.is_some()).eq([true, false, false]));
}

#[test]
fn an_entry_that_does_not_fit_is_passed_over_and_not_used() {
    let mut memory = accumulating(200);
    memory.observe([("zoë", "likes", "tea")]);
    for n in 0..100 {
        memory.observe_with_source([("ann", "said", n.to_string().as_str())], &format!("green tea {n}"));
    }
    assert_eq!(lines(&mut memory, "green tea", Some(35)), ["(zoë, likes, tea) [said 2023-05-08]"]);
    assert!(lines(&mut memory, "green tea", Some(34)).is_empty());
    assert_eq!(memory.entries().map(|entry| entry.num_recalled).sum::<u64>(), 1);
}

#[test]
fn a_long_source_does_not_hide_a_fact_that_matches_by_itself() {
    let mut memory = accumulating(10);
    memory.observe_with_source([("ann", "allergic_to", "nuts")], &"Nuts make me ill. ".repeat(20));
    assert_eq!(lines(&mut memory, "nuts", Some(200)), ["(ann, allergic_to, nuts) [said 2023-05-08]"]);
}

#[test]
fn a_source_is_erased_with_a_fact_that_has_since_been_restated_or_replaced() {
    for (later, by_name) in [("4821", false), ("9999", false), ("9999", true)] {
        let mut memory = Memory::builder(10).single(["all"]).build().unwrap();
        memory.observe_with_source([("ann", "code", "4821"), ("ann", "likes", "tea")], "four-eight-two-one, and tea");
        memory.observe_with_source([("ann", "code", later)], "my code again");
        let mut memory = Memory::from_bytes(&memory.to_bytes(), None).unwrap();
        _ = if by_name { memory.forget_name("4821") } else { memory.forget("ann", "code", "4821") };
        assert!(tails(&mut memory, "eight").is_empty() && memory.contains("ann", "likes", "tea"));
    }
}

#[test]
fn an_entry_is_one_line_whatever_its_text() {
    let mut memory = accumulating(10);
    memory.observe_with_source([("ann", "likes", "tea\r\n")], "a\"\n(b)\u{2028}\u{1b}c");
    assert_eq!(lines(&mut memory, "tea", None), [r#"(ann, likes, tea  ) [said 2023-05-08] from "a\" (b)  c""#]);
}

#[test]
fn any_limit_is_taken_but_not_a_text_over_a_mebibyte() {
    let mut memory = Memory::new(10);
    memory.observe([("ann", "likes", "tea")]);
    assert!(memory.recall("tea", 0, None).unwrap().is_empty());
    assert_eq!(memory.recall(&"tea ".repeat(1 << 18), usize::MAX, Some(usize::MAX)).unwrap().len(), 1);
    assert!(memory.recall(&"a".repeat((1 << 20) + 1), 10, None).unwrap_err().to_string().contains("1048576"));
}

#[test]
fn erased_text_cannot_be_recalled() {
    let mut memory = Memory::new(10);
    memory.observe_with_source([("ann", "password", "x"), ("ann", "lives_in", "rome")], "it is hunter2");
    memory.observe_with_source([("cat", "likes", "fish")], "Zebediah's tabby");
    assert_eq!(tails(&mut memory, "hunter2 tabby").len(), 3);
    memory.forget("ann", "password", "x");
    memory.forget_name("zebediah");
    assert!(tails(&mut memory, "hunter2 tabby").is_empty());
}

#[test]
fn a_word_in_every_entry_gives_the_newest_and_still_tells_rarer_matches_apart() {
    let mut memory = accumulating(6000);
    memory.observe([("ann", "likes", "tea"), ("bob", "likes", "tea")]);
    for n in 0..5000 {
        memory.observe([("ann", "saw", format!("t{n}").as_str())]);
    }
    assert!(tails(&mut memory, "ann").iter().all(|tail| tail.starts_with("t49")));
    assert_eq!(&*memory.recall("ann tea", 1, None).unwrap()[0].fact.head, "ann");
}

#[test]
fn a_crowd_of_earlier_tails_hides_no_current_entry() {
    let mut memory = Memory::new(6000);
    memory.observe([("ann", "likes", "tea")]);
    for n in 0..5000 {
        memory.observe([("ann", "is_in", format!("r{n}").as_str())]);
    }
    assert_eq!(tails(&mut memory, "ann"), ["tea", "r4999"]);
}

#[test]
fn an_index_kept_up_through_any_calls_ranks_as_one_built_afresh() {
    const WORDS: &[&str] = &["ann", "bob", "Will", "green tea", "rome", "likes", "the cat", "東京", "jam?", "today"];
    for seed in 0..40 {
        let rng = &mut Pcg64::seed_from_u64(seed);
        let builder = Memory::builder(*[5, 40, 300].choose(rng).unwrap()).single(["lives_in"]).many(["likes"]);
        let mut memory = if seed % 2 == 0 { builder.policy(Rule::Always) } else { builder }.build().unwrap();
        let word = |rng: &mut Pcg64| WORDS.choose(rng).unwrap().to_string();
        let text = |rng: &mut Pcg64| (0..rng.random_range(1..4)).map(|_| word(rng)).collect::<Vec<_>>().join(" ");
        let fact =
            |rng: &mut Pcg64| (word(rng), ["lives_in", "likes", "knows"].choose(rng).unwrap().to_string(), word(rng));
        for _ in 0..150 {
            let (head, relation, tail) = fact(rng);
            match rng.random_range(0..40) {
                0 => _ = memory.forget_name(&head),
                1..4 => _ = memory.forget(&head, &relation, &tail),
                4 => _ = memory.pin(&head, &relation, &tail),
                // A burst has the store repacked and its names renumbered.
                5 => {
                    _ = memory.observe(
                        (0..rng.random_range(50..1500)).map(|n| (format!("p{n}"), relation.clone(), tail.clone())),
                    )
                }
                6..15 => _ = memory.observe([(head, relation, tail)]),
                _ => _ = memory.observe_with_source([(head, relation, tail), fact(rng), fact(rng)], &text(rng)),
            }
            let mut copy = Memory::from_bytes(&memory.to_bytes(), None).unwrap();
            let asked = text(rng);
            let limit = rng.random_range(1..60);
            let max_chars = rng.random_bool(0.3).then(|| rng.random_range(0..400));
            let entries = memory.recall(&asked, limit, max_chars).unwrap();
            assert_eq!(entries, copy.recall(&asked, limit, max_chars).unwrap(), "seed {seed}");
            let chars: usize = entries.iter().map(|entry| entry.to_string().chars().count()).sum();
            assert!(entries.len() <= limit && max_chars.is_none_or(|most| chars <= most));
        }
    }
}
