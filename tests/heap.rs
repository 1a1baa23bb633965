//! What stays off the heap. Each thread counts its own allocations.

mod common;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

#[cfg(feature = "learn")]
use common::{large, settings};
use kg_memory::fact::Fact;
use kg_memory::memory::View;
use kg_memory::{Memory, MemoryConfig, Query, Rule};
#[cfg(feature = "learn")]
use kg_memory::{
    Method,
    agent::{Episode, player},
    env::Purpose,
    learn::{Trainer, train},
};

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
    static BYTES: Cell<isize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        BYTES.set(BYTES.get() + layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        BYTES.set(BYTES.get() - layout.size() as isize);
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[cfg(feature = "learn")]
fn allocations(work: impl FnOnce()) -> u64 {
    let before = ALLOCATIONS.get();
    work();
    ALLOCATIONS.get() - before
}

/// A buffer may still double when a state larger than any before turns up, so a few allocations
/// are allowed: far fewer than one for each step, or even for each validation.
#[test]
#[cfg(feature = "learn")]
fn a_warm_trainer_does_not_allocate_for_each_step_or_update() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for (method, changes, steps) in [
        ("gcn-local-stm", "steps=20000", 10_000),
        ("rgcn-local-stm", "steps=6000", 3000),
        ("stare-local-stm", "steps=6000", 3000),
        ("gcn-global-full", "steps=6000", 3000),
        ("lstm", "steps=1000 batch=8", 500),
        ("transformer", "steps=1000 batch=2", 500),
    ] {
        let world = large();
        let mut trainer = Trainer::new(&world, method.parse().unwrap(), &settings(changes), 0).unwrap();
        let mut run = || allocations(|| (0..steps).for_each(|_| trainer.step().unwrap()));
        let [cold, warm] = pool.install(|| [run(), run()]);
        assert!(cold > 100 && warm <= steps / 150, "{method}: {cold}, then {warm}");
    }
}

#[test]
#[cfg(feature = "learn")]
fn a_warm_episode_allocates_nothing() {
    let worlds = large();
    let policy = |method| train(&large(), method, &settings("steps=10"), 0).unwrap().into();
    for transfer in
        [Rule::Always.into(), Rule::Novel.into(), policy(Method::GCN_LOCAL_STM), policy(Method::GradientJoint)]
    {
        let (mut agent, mut episode) = (player(&transfer, MemoryConfig::default()), Episode::new(&worlds));
        let mut play = || {
            episode.begin(&mut agent, 0, 0, Purpose::Score);
            episode.finish(&mut agent);
        };
        let counts = [(); 3].map(|()| allocations(&mut play));
        assert!(counts[0] > 0 && counts[2] == 0, "{}: {counts:?}", transfer.name());
    }
}

#[test]
fn the_heap_stays_flat_over_ten_million_new_names() {
    #[cfg(feature = "learn")]
    let policy = train(&large(), Method::GradientJoint, &settings("steps=10"), 0).unwrap();
    for (mut memory, rounds) in [
        (Memory::new(1000), 2_000_000),
        #[cfg(feature = "learn")]
        (Memory::with(50, policy).unwrap(), 400_000),
    ] {
        let (before, mut early) = (BYTES.get(), 0);
        for round in 0..rounds {
            let [a, b, c, d, e] = [0, 1, 2, 3, 4].map(|i| format!("{:08}", 5 * round + i));
            memory.observe([(&a, &b, &c)]);
            assert_eq!(memory.ask(Query::Tail(&d, &e)), None);
            memory.ask(Query::Head(&b, &c));
            if round == 100_000 {
                early = BYTES.get() - before;
            }
        }
        // A hash table may double once, at any time, when removals have left marks in it.
        assert!(BYTES.get() - before <= early * 3 / 2, "{} after {early}", BYTES.get() - before);
    }
}

#[test]
fn the_heap_of_a_memory_that_predicts_stays_flat_and_shrinks_after_a_burst() {
    let (before, mut early) = (BYTES.get(), 0);
    let mut memory = Memory::new(200);
    for round in 0..200_000 {
        let [a, b, c] = [0, 1, 2].map(|i| format!("{:08}", 3 * round + i));
        memory.feedback(Query::Tail(&a, &b), &c);
        memory.observe([(&a, &b, &c)]);
        assert_eq!(memory.predict(Query::Head(&b, &c), 1).len(), usize::from(memory.contains(&a, &b, &c)));
        match round {
            20_000 => early = BYTES.get() - before,
            30_000 => _ = memory.observe((0..50_000).map(|i| (format!("h{i}"), "r".into(), format!("t{i}")))),
            _ => {}
        }
    }
    assert!(early < 1_200_000 && BYTES.get() - before <= early * 5 / 4, "{} after {early}", BYTES.get() - before);
}

#[test]
fn a_small_memory_that_predicts_has_a_small_model() {
    let before = BYTES.get();
    let mut memory = Memory::new(100);
    memory.observe((0..20).map(|n| (format!("p{}", n % 7), format!("r{}", n % 3), format!("p{n}"))));
    let query = Query::Tail("p0", "r0");
    let mut sizes = vec![(BYTES.get() - before, memory.to_bytes().len())];
    memory.predict(query, 5);
    sizes.push((BYTES.get() - before, memory.to_bytes().len()));
    memory.feedback(query, "p1");
    sizes.push((BYTES.get() - before, memory.to_bytes().len()));
    assert!(sizes[1].0 < 100_000 && sizes[2].0 < 145_000 && sizes[2].1 < 45_000, "{sizes:?}");
}

#[test]
fn max_bytes_bounds_the_heap_with_the_text_index_however_many_words_pass_by() {
    const MAX_BYTES: usize = 100_000;
    // Every word is new, which is the worst case for the index.
    for (words, most) in [(0, 8), (10, 20), (2000, 40)] {
        let before = BYTES.get();
        let mut memory = Memory::builder(1_000_000).max_bytes(MAX_BYTES).build().unwrap();
        let mut peak = 0;
        for round in 0..40 * MAX_BYTES / (200 + 8 * words) {
            let text: String = (0..words).map(|word| format!("{:07} ", round * words + word)).collect();
            memory.observe_with_source([(round.to_string().as_str(), "said", "this")], &text);
            memory.recall("said", 1, None).unwrap();
            peak = peak.max(BYTES.get() - before);
        }
        assert!(peak < most * MAX_BYTES as isize, "{peak} with {words} words");
    }
}

#[test]
fn the_space_that_a_burst_of_facts_took_is_given_back() {
    let before = BYTES.get();
    let mut memory = Memory::with(12, Rule::Always).unwrap();
    memory.observe((0..50_000).map(|i| (format!("h{i}"), "r".into(), format!("t{i}"))));
    memory.observe([("a", "b", "c")]);
    assert!(BYTES.get() - before < 20_000, "{}", BYTES.get() - before);
}

#[test]
fn the_adaptive_policy_holds_some_kilobytes_and_64_bytes_for_each_place() {
    let held = |mut memory: Memory| {
        for i in 0..4 * memory.config().capacity + 1000 {
            let head = format!("{i:08}");
            memory.observe([(&*head, "r", "t")]);
            memory.ask(Query::Tail(&format!("{:08}", i + 1), "r"));
        }
        let full = BYTES.get();
        drop(memory);
        full - BYTES.get()
    };
    for capacity in [10, 1000, 30_000] {
        let extra = held(Memory::new(capacity)) - held(Memory::with(capacity, Rule::Always).unwrap());
        assert!(extra <= 27_000 + 64 * capacity as isize, "{extra} at {capacity}");
    }
}

#[test]
fn a_rule_that_unwinds_changes_nothing_and_leaks_no_names() {
    let rule = |fact: Fact, view: &View<'_>| view.names.text(fact.relation) == "r" || resume_unwind(Box::new(()));
    let mut memory = Memory::with_curator(MemoryConfig::newest_wins(5), rule).unwrap();
    memory.observe([("a", "r", "b")]);
    memory.predict(Query::Tail("a", "r"), 1);
    let (saved, before) = (memory.to_bytes(), BYTES.get());
    for i in 0..10_000 {
        let observe = || memory.observe([("a", "r", "b"), (&*i.to_string(), "bad", "b")]);
        assert!(catch_unwind(AssertUnwindSafe(observe)).is_err());
    }
    assert!(BYTES.get() - before < 10_000 && memory.to_bytes() == saved);
}
