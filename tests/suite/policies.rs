//! Trained policies inside a `Memory`.

use std::sync::OnceLock;

use crate::common::{large, settings};
use kg_memory::learn::train;
use kg_memory::{Memory, Method, Policy};

pub fn policies() -> &'static [Policy] {
    static POLICIES: OnceLock<Vec<Policy>> = OnceLock::new();
    let with_memory = || Method::all().filter(|&method| method.has_memory() && method != Method::Adaptive);
    POLICIES.get_or_init(|| {
        with_memory().map(|method| train(&large(), method, &settings("steps=40"), 0).unwrap()).collect()
    })
}

/// `kitchen` takes the index that a stranger has just given up, and must not get its embedding.
#[test]
fn unseen_names_share_a_fallback_and_a_reused_index_does_not() {
    for policy in policies() {
        let values = |memory: &mut Memory, head| {
            memory.observe([(head, "unheard of", "wall"), ("wall", "north", head)]).decisions[0].values.unwrap()
        };
        let [mut busy, mut idle] = [(); 2].map(|()| Memory::with(0, policy.clone()).unwrap());
        assert_eq!(values(&mut busy, "stranger"), values(&mut idle, "other stranger"));
        values(&mut idle, "kitchen");
        values(&mut busy, "stranger");
        assert_eq!(values(&mut busy, "kitchen"), values(&mut idle, "kitchen"), "{}", policy.method());
        assert_ne!(values(&mut busy, "kitchen"), values(&mut idle, "stranger"), "{}", policy.method());
        assert!(busy.observe::<&str>([]).decisions.is_empty());
    }
}

#[test]
fn one_policy_serves_memories_on_many_threads() {
    let policy = &policies()[0];
    let spawn = |mut memory: Memory| std::thread::spawn(move || memory.observe([("agent", "at_location", "den")]));
    let threads: Vec<_> = (0..4).map(|_| spawn(Memory::with(4, policy.clone()).unwrap())).collect();
    let steps: Vec<_> = threads.into_iter().map(|thread| thread.join().unwrap()).collect();
    assert!(steps.iter().all(|step| *step == steps[0] && step.decisions[0].values.is_some()));
}
