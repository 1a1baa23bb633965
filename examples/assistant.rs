//! An assistant's memory, from the first message to erasure. `docs/assistant.md` goes through it.

use std::time::{Duration, SystemTime};

use kg_memory::{Details, Memory, Query, Result};

const DAY: Duration = Duration::from_secs(86_400);

fn main() -> Result<()> {
    let builder = Memory::builder(200).max_bytes(30_000);
    let mut memory = builder.history(["lives_in"]).many(["allergic_to", "said"]).pinned(["allergic_to"]).build()?;
    let now = SystemTime::now();

    // Your own extractor turns each message into facts.
    for (message, facts) in [
        ("I'm in Leeds. Nuts make me ill.", [("ann", "lives_in", "Leeds"), ("ann", "allergic_to", "nuts")]),
        ("Tom coaches me. He's from Bergen.", [("ann", "coach", "Tom"), ("Tom", "born_in", "Bergen")]),
    ] {
        memory.observe_with_source(facts, message);
    }

    // An update.
    let step = memory.observe_with_source([("ann", "lives_in", "Oslo")], "We have moved to Oslo!");
    println!("Replaced: {}", step.replaced[0]);

    // A correction.
    memory.observe_with_source([("ann", "lives_in", "Rome")], "Rome would be a fine place to live.");
    memory.forget("ann", "lives_in", "Rome");
    assert_eq!(memory.ask(Query::Tail("ann", "lives_in")), Some("Oslo"));

    // A temporary fact. A clock of our own lets the example skip ahead.
    memory.observe_with([("ann", "is_visiting", "Paris")], Details::default().until(now + 3 * DAY))?;
    assert_eq!(memory.ask(Query::Tail("ann", "is_visiting")), Some("Paris"));
    memory.set_clock(move || now + 3 * DAY);
    assert_eq!(memory.ask(Query::Tail("ann", "is_visiting")), None);

    // The past.
    memory.observe_with([("ann", "lives_in", "York")], Details::default().at(now - 2000 * DAY))?;
    println!("Ann's homes:");
    memory.history("ann", "lives_in").iter().for_each(|entry| println!("  {entry}"));

    // Far more chatter than it can hold, and a prompt of bounded size.
    for turn in 0..2000 {
        memory.observe_with_source([("ann", "said", turn.to_string().as_str())], "OK, thanks!");
    }
    let prompt = memory.recall("Which town does Ann's coach come from?", 10, Some(130))?;
    println!("For the prompt:");
    prompt.iter().for_each(|entry| println!("  {entry}"));
    assert!(&*prompt[1].fact.tail == "Bergen" && memory.contains("ann", "allergic_to", "nuts"));

    // Erasure. These are the bytes that `save` writes.
    memory.forget_name("Tom");
    assert!(!String::from_utf8_lossy(&memory.to_bytes()).contains("Bergen"));
    Ok(())
}
