//! Calls that are interleaved on several handles to one database, each with a copy of its own, as processes have.

use kg_memory::{Database, Memory, MemoryBuilder, Rule, SharedMemory, Stored};
use proptest::prelude::*;
use proptest::sample::select;

use super::{Call, Kind, RELATIONS, Said, apply, calls, capacity, declaring, kind, max_bytes};
use crate::common::{Folder, TestClock};

const HANDLES: usize = 3;

/// What happens around a call.
#[derive(Clone, Copy, Debug)]
enum Event {
    Nothing,
    /// Its handle closes first, and opens again.
    Reopen,
    /// A write is made first, and rolled back.
    RollBack,
}

/// Counts of use reach other handles only later.
fn without_uses(entries: Vec<Stored>) -> Vec<Stored> {
    let clear = |mut entry: Stored| {
        (entry.num_recalled, entry.last_accessed) = (0, 0);
        entry
    };
    entries.into_iter().map(clear).collect()
}

fn changes_facts(call: &Call) -> bool {
    use Call::{Ask, Feedback, List, Predict, Recall, SaveAndLoad, Wait};
    !matches!(call, Ask(_) | List(_) | Recall(_) | Predict(_) | Feedback(_) | Wait(_) | SaveAndLoad)
}

/// Makes each call on one of the handles, and on a plain memory if that is to be compared.
fn play(
    builder: impl Fn() -> MemoryBuilder,
    is_exact: bool,
    kinds: [Kind; 3],
    calls: Vec<Call>,
    turns: &[(usize, Event)],
) {
    let (folder, clock) = (Folder::new(), TestClock::default());
    let declared = RELATIONS.iter().zip(kinds).map(|(relation, kind)| declaring(relation, kind));
    let builder = || declared.clone().fold(builder(), |builder, kind| builder.relations(&kind)).clock(clock.reader());
    let mut plain = builder().build().unwrap();
    Database::open(folder.path("db")).unwrap().memory_with("m", builder()).unwrap();
    let open = || {
        let mut handle = Database::open(folder.path("db")).unwrap().handle("m").unwrap();
        handle.set_clock(clock.reader());
        handle
    };
    let mut handles: [SharedMemory; HANDLES] = std::array::from_fn(|_| open());

    for (mut call, &(turn, event)) in calls.into_iter().zip(turns) {
        match &mut call {
            Call::Observe(_, Said { at, until, .. }) => {
                *at = at.map(|offset| clock.now() + offset);
                *until = until.map(|lasts| at.unwrap_or(clock.now()) + lasts);
            }
            Call::Wait(seconds) => clock.wait(seconds.abs()),
            // Which entries these use depends on the counts.
            &mut (Call::List(fact) | Call::Recall(fact)) if is_exact => call = Call::Ask(fact),
            _ => {}
        }
        match event {
            Event::Nothing => {}
            Event::Reopen => handles[turn] = open(),
            Event::RollBack => {
                let _dropped = handles[turn].database().begin().unwrap();
                handles[turn].observe([("john", "north", "nowhere")]).unwrap();
                handles[turn].forget_name("den").unwrap();
            }
        }
        let work = |memory: &mut Memory| Ok(apply(memory, &call).0);
        let said = if changes_facts(&call) { handles[turn].write(work) } else { handles[turn].read(work) }.unwrap();
        let expected = apply(&mut plain, &call).0;
        assert!(!is_exact || matches!(call, Call::Predict(_)) || said == expected, "{said} and {expected}");

        // One of the others looks, so that the third falls behind.
        let look = |handle: &SharedMemory| {
            let contents = |memory: &mut Memory| {
                memory.touch::<&str>([]);
                let found: Vec<_> = memory.duplicate()?.recall("john's secret", 9, None)?;
                Ok((without_uses(memory.entries().collect()), without_uses(found), memory.nbytes(), memory.steps()))
            };
            handle.read(contents).unwrap()
        };
        let seen = look(&handles[turn]);
        assert_eq!(look(&handles[(turn + 1) % HANDLES]), seen);
        assert!(!is_exact || seen.0 == without_uses(plain.entries().collect()) && seen.2 == plain.nbytes());
    }

    drop(handles);
    let counts = |entries: Vec<Stored>| entries.iter().map(|entry| (entry.id, entry.num_recalled)).collect::<Vec<_>>();
    assert!(!is_exact || counts(open().entries().unwrap()) == counts(plain.entries().collect()));
}

fn turns() -> impl Strategy<Value = Vec<(usize, Event)>> {
    let event = prop_oneof![12 => Just(Event::Nothing), 1 => Just(Event::Reopen), 1 => Just(Event::RollBack)];
    prop::collection::vec((0..HANDLES, event), 60)
}

proptest! {
    #![proptest_config(crate::common::seeded(150))]

    #[test]
    fn under_a_rule_several_handles_are_one_plain_memory_and_add_up_their_uses(
        (capacity, max_bytes) in (capacity(), max_bytes()),
        rule in select(&[Rule::Always, Rule::Novel, Rule::Random]),
        window in 0..4usize,
        kinds in [kind(), kind(), kind()],
        calls in calls(),
        turns in turns(),
    ) {
        let builder = || Memory::builder(capacity).policy(rule).window(window).max_bytes(max_bytes.unwrap_or(usize::MAX));
        play(builder, true, kinds, calls, &turns);
    }

    /// Each copy's policy has heard of other questions, so only the handles can be compared.
    #[test]
    fn under_the_adaptive_policy_several_handles_agree(
        capacity in capacity(),
        kinds in [kind(), kind(), kind()],
        calls in calls(),
        turns in turns(),
    ) {
        play(|| Memory::builder(capacity), false, kinds, calls, &turns);
    }
}
