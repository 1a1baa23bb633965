//! The trainers, through the public API.

use crate::common::{Folder, large, settings};
use kg_memory::agent::player;
use kg_memory::env::log::{Log, LogStep, Questions};
use kg_memory::env::room::{Preset, World};
use kg_memory::env::{Choices, Environment, Flow, Move, Purpose, Scene};
use kg_memory::experiment::Protocol;
use kg_memory::fact::{Fact, Names, Part};
use kg_memory::learn::{SavedTensor, Settings, Trainer, train};
use kg_memory::memory::Stream;
use kg_memory::policy::Transfer;
use kg_memory::{Error, Memory, Method, Policy, Rule};

fn bytes(policy: &Policy) -> Vec<u8> {
    let folder = Folder::new();
    policy.save(folder.path("policy")).unwrap();
    folder.bytes("policy")
}

fn score<E: Environment>(envs: &[E], transfer: impl Into<Transfer>, settings: &Settings) -> f64 {
    let (transfer, held_out) = (transfer.into(), Protocol::new(vec![5000], 50).unwrap());
    let score = held_out.score(envs, || player(&transfer, settings.memory));
    score.mean / score.questions
}

fn finished<'e, E: Environment>(envs: &'e [E], method: Method, changes: &str) -> Trainer<'e> {
    let mut trainer = Trainer::new(envs, method, &settings(changes), 3).unwrap();
    while !trainer.is_done() {
        trainer.step().unwrap();
    }
    trainer
}

/// Each step shows a good fact or a bad one, and asks about the good one. The sequence networks
/// must instead answer with the tail of the latest fact.
struct Sorting {
    names: Names,
    facts: [Fact; 2],
    sequence: bool,
}

/// StarE hears nothing from a tail that heads no edge, so it needs the cycle. The GCN gives both
/// nodes of a cycle one value, so it needs the shared tail.
const CYCLE: [[&str; 2]; 2] = [["wheat", "chaff"], ["chaff", "wheat"]];
const SHARED_TAIL: [[&str; 2]; 2] = [["wheat", "dust"], ["chaff", "dust"]];

impl Sorting {
    fn new(ends: [[&str; 2]; 2], sequence: bool) -> [Self; 1] {
        let mut names = Names::default();
        [Self { facts: ends.map(|[head, tail]| names.fact(head, "beats", tail)), names, sequence }]
    }
}

impl Environment for Sorting {
    /// The step, and the fact shown last.
    type State = (u32, usize);

    fn names(&self) -> &Names {
        &self.names
    }

    fn reset(&self, state: &mut Self::State, _: Purpose, stream: &mut Stream, scene: &mut Scene) {
        *state = (0, 0);
        self.step(state, Move(0), stream, scene);
    }

    fn step(&self, (step, shown): &mut Self::State, _: Move, stream: &mut Stream, scene: &mut Scene) -> Flow {
        (*step, *shown) = (*step + 1, stream.choice(2));
        scene.facts.push(self.facts[*shown]);
        scene.ask(self.facts[0].question(Part::Tail), self.facts[if self.sequence { *shown } else { 0 }].tail);
        if *step > 12 { Flow::Done } else { Flow::Continue }
    }

    fn choices(&self) -> Option<Choices> {
        Some(Choices { answers: vec!["wheat".into(), "chaff".into()], moves: 1 })
    }
}

fn self_loops(method: &str) -> &str {
    if method.starts_with("gcn") { "self-loops=true" } else { "" }
}

/// With room for one entry, the best policy keeps the good fact and drops the bad one. It is then
/// wrong only before the good fact first shows, once in twelve steps on average. The graph networks
/// see the full memory here, since a short-term view does not show what a decision changed.
#[test]
fn every_graph_network_and_both_gradient_methods_learn_what_to_keep() {
    let changes = "capacity=1 evict=oldest discount=0.5";
    let full = ["gcn-local-full", "rgcn-local-full", "stare-local-full", "gcn-global-full"];
    let budgets = full
        .map(|name| (name, "steps=3000 learning-rate=0.003 validate-every=0"))
        .into_iter()
        .chain([("gradient", "steps=400"), ("gradient-joint", "steps=400")]);
    for (name, budget) in budgets {
        let task = Sorting::new(if name.starts_with("gcn") { SHARED_TAIL } else { CYCLE }, false);
        assert!(score(&task, Rule::Always, &settings(changes)) < 0.8);
        let policy = finished(&task, name.parse().unwrap(), &format!("{changes} {budget} {}", self_loops(name))).last();
        let share = score(&task, policy, &settings(changes));
        assert!(share > 0.88, "{name}: {share}");
    }
}

/// One fact is shown once and asked about at the end. In between, each step asks about the fact of
/// the step before, so that fact must be kept too, and must then be the one to go.
#[test]
fn learned_eviction_spares_an_old_fact_that_fixed_eviction_loses() {
    let mut names = Names::default();
    let (key, notes) = (names.fact("key", "is_in", "safe"), ["a", "b", "c"].map(|head| names.fact(head, "says", "hi")));
    let step = |at: usize| {
        let questions = match at {
            0 | 1 => vec![],
            2..10 => vec![notes[(at - 1) % 3]],
            _ => vec![key],
        };
        LogStep::new(vec![if at == 0 { key } else { notes[at % 3] }], questions)
    };
    let log = [Log::new(names.clone(), (0..11).map(step).collect(), Questions::Listed).unwrap()];
    let [learned, fixed] = ["nothing", "eviction"].map(|without| {
        let settings = settings(&format!("capacity=2 evict=oldest steps=3000 without={without}"));
        score(&log, train(&log, Method::GradientJoint, &settings, 0).unwrap(), &settings)
    });
    assert!(learned == 1.0 && fixed < 0.9, "{learned} and {fixed}");
}

/// Each step shows two tails for one head, and the next asks for the one that came first.
#[test]
fn learned_ranking_beats_every_fixed_ranking_where_the_newest_answer_is_wrong() {
    let mut names = Names::default();
    let mut fact = |at: usize, tail: &str| names.fact(&format!("head{at}"), "is", &format!("{tail}{at}"));
    let step = |at: usize| LogStep::new(vec![fact(at + 1, "right"), fact(at + 1, "wrong")], vec![fact(at, "right")]);
    let steps = (0..20).map(step).collect();
    let log = [Log::new(names, steps, Questions::Listed).unwrap()];
    let learned = |changes: &str| {
        let settings = settings(&format!("capacity=50 steps=1000 {changes}"));
        score(&log, train(&log, Method::GradientJoint, &settings, 0).unwrap(), &settings)
    };
    assert_eq!(learned(""), 19.0 / 20.0);
    for answer in ["mra", "mru", "mfu"] {
        assert_eq!(score(&log, Rule::Always, &settings(&format!("answer={answer}"))), 0.0);
        // Nothing tells the two facts apart until they are stored, so transfer alone gets a half at best.
        assert!(learned(&format!("without=ranking answer={answer}")) <= 0.5);
    }
}

/// With no discount the right Q-value is the step's reward, which here shows in short-term memory.
#[test]
fn every_short_term_network_learns_the_value_of_a_step() {
    let task = Sorting::new(CYCLE, false);
    for name in ["gcn-local-stm", "rgcn-local-stm", "stare-local-stm", "gcn-global-stm"] {
        let changes = "capacity=0 steps=3000 learning-rate=0.003 discount=0 validate-every=0";
        let policy = finished(&task, name.parse().unwrap(), &format!("{changes} {}", self_loops(name))).last();
        let mut memory = Memory::with_config(policy.memory(), policy).unwrap();
        for (head, tail, reward) in [("wheat", "chaff", 1.0), ("chaff", "wheat", 0.0)] {
            let values = memory.observe([(head, "beats", tail)]).decisions[0].values.unwrap();
            assert!((values.keep - reward).abs().max((values.drop - reward).abs()) < 0.1, "{name}, {head}: {values:?}");
        }
    }
}

#[test]
fn the_budget_on_a_log_does_not_hang_on_a_burst_or_on_the_capacity() {
    let mut names = Names::default();
    let fact = names.fact("a", "b", "c");
    let budget = |burst: usize, changes| {
        let step = |at: usize| LogStep::new(vec![fact; if at / 20 == burst { 1000 } else { 1 }], vec![]);
        let log = [Log::new(names.clone(), (0..200).map(step).collect(), Questions::NextStep).unwrap()];
        Trainer::new(&log, Method::Gradient, &settings(changes), 0).unwrap().budget()
    };
    assert!((2..10).all(|burst| budget(burst, "") == budget(1, "")));
    assert_eq!(budget(1, "capacity=20000").updates, 200);
}

#[test]
fn both_sequence_networks_learn_to_answer_with_the_latest_fact() {
    let task = Sorting::new(CYCLE, true);
    for method in [Method::Lstm, Method::Transformer] {
        let trainer = finished(&task, method, "steps=4000 learning-rate=0.003 discount=0 validate-every=0");
        let [before, after] =
            [trainer.untrained(), trainer.last()].map(|policy| score(&task, policy, &Settings::default()));
        assert!(before < 0.8 && after > 0.97, "{method}: {before}, then {after}");
    }
}

#[test]
fn a_short_gradient_run_beats_the_locations_rule_at_capacity_32() {
    let small = settings("capacity=32 steps=1500");
    let rule = score(&large(), Rule::Locations, &small);
    for method in [Method::Gradient, Method::GradientJoint] {
        let learned = score(&large(), train(&large(), method, &small, 0).unwrap(), &small);
        assert!(learned > rule + 0.04, "{method}: {learned} against {rule}");
    }
}

#[test]
fn policies_are_identical_on_1_2_and_8_threads_and_differ_by_seed() {
    let worlds: Vec<World> = (10_000..10_003).map(World::generated).collect();
    for (method, changes) in [
        (Method::GCN_LOCAL_STM, "steps=600"),
        (Method::Gradient, "steps=60"),
        (Method::GradientJoint, "steps=60"),
        (Method::GradientGuess, "steps=100"),
    ] {
        let run = |threads, seed| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| train(&worlds, method, &settings(changes), seed).unwrap())
        };
        assert!([2, 8].iter().all(|&threads| bytes(&run(threads, 0)) == bytes(&run(1, 0))), "{method}");
        assert_ne!(weights(&run(1, 0)), weights(&run(1, 1)));
    }
}

fn weights(policy: &Policy) -> Vec<SavedTensor> {
    policy.weights().to_vec()
}

#[test]
fn the_final_weights_do_not_depend_on_how_often_validation_runs() {
    let world = large();
    for method in [Method::GCN_LOCAL_STM, "stare-local-stm".parse().unwrap()] {
        let [never, always, seldom] =
            [0, 1, 3].map(|every| finished(&world, method, &format!("steps=1000 validate-every={every}")));
        assert_eq!([&never, &always, &seldom].map(|trainer| trainer.curve().len()), [0, 10, 3]);
        assert!(
            [&never.policy(), &always.last(), &seldom.last()]
                .iter()
                .all(|policy| weights(policy) == weights(&never.last()))
        );
    }
}

/// The run ends in the middle of an episode, so under any seed its last weights were never validated.
#[test]
fn the_reported_weights_are_those_of_the_best_validation() {
    let world = large();
    for seed in 0..4 {
        let mut trainer = Trainer::new(&world, Method::GCN_LOCAL_STM, &settings("steps=1050"), seed).unwrap();
        let mut best_score = 0.0;
        let mut best_weights = Vec::new();
        while !trainer.is_done() {
            trainer.step().unwrap();
            let Some(point) = trainer.curve().last().filter(|point| point.update == trainer.updates()) else {
                continue;
            };
            if point.score >= best_score {
                best_score = point.score;
                best_weights = weights(&trainer.last());
            }
            assert!(weights(&trainer.policy()) == best_weights, "seed {seed}, update {}", point.update);
        }
        assert!(weights(&trainer.policy()) == best_weights && weights(&trainer.last()) != best_weights, "seed {seed}");
        let transfer = trainer.policy().into();
        let score = Protocol::new(vec![seed], 5).unwrap().score(&world, || player(&transfer, Default::default()));
        assert_eq!(score.mean, best_score, "seed {seed}");
    }
}

#[test]
fn each_setting_of_dqn_changes_the_weights() {
    let world = large();
    let run = |change| weights(&finished(&world, Method::GCN_LOCAL_STM, &format!("steps=200 {change}")).last());
    let paper = run("");
    for change in [
        "matching=shuffled",
        "self-loops=true",
        "replay=50",
        "target-every=7",
        "epsilon-end=0.5",
        "clip=0.01",
        "batch=9",
        "discount=0",
    ] {
        assert_ne!(run(change), paper, "{change}");
    }
}

#[test]
fn stopping_in_the_middle_of_an_episode_and_resuming_gives_the_same_policy_file() {
    let (world, folder) = (large(), Folder::new());
    for (name, changes, stop) in [
        ("gcn-local-stm", "steps=500 replay=150 matching=shuffled", 377),
        ("stare-local-full", "steps=250 batch=4", 163),
        ("lstm", "steps=250 batch=2", 163),
        ("transformer", "steps=250 batch=2", 11),
        ("gradient-joint", "steps=60", 5),
        ("gradient-moves", "steps=150", 2),
        ("gradient-guess", "steps=150", 4),
    ] {
        let start = || Trainer::new(&world, name.parse().unwrap(), &settings(changes), 3).unwrap();
        let (mut stopped, mut resumed) = (start(), start());
        (0..stop).for_each(|_| stopped.step().unwrap());
        stopped.save(folder.path("checkpoint")).unwrap();
        resumed.resume(folder.path("checkpoint")).unwrap();
        assert!(!resumed.is_done() && resumed.updates() == stopped.updates());
        while !resumed.is_done() {
            resumed.step().unwrap();
        }
        let unbroken = finished(&world, name.parse().unwrap(), changes);
        assert!(
            bytes(&resumed.policy()) == bytes(&unbroken.policy()) && bytes(&resumed.last()) == bytes(&unbroken.last()),
            "{name}"
        );
        assert_eq!(resumed.curve(), unbroken.curve());
    }
}

#[test]
fn a_checkpoint_is_tied_to_its_settings_and_its_source() {
    let (world, other, folder) = (large(), [World::preset(Preset::Large02Q)], Folder::new());
    Trainer::new(&world, Method::Gradient, &settings(""), 0).unwrap().save(folder.path("checkpoint")).unwrap();
    for (envs, changes, seed, words) in [
        (&world, "capacity=9", 0, "capacity 128, not 9"),
        (&world, "", 1, "seed 0, not 1"),
        (&other, "", 0, "other data"),
    ] {
        let error =
            Trainer::new(envs, Method::Gradient, &settings(changes), seed).unwrap().resume(folder.path("checkpoint"));
        assert!(error.unwrap_err().to_string().contains(words), "{words}");
    }
}

#[test]
fn a_loss_that_is_not_finite_stops_the_run() {
    for method in [Method::GCN_LOCAL_STM, Method::Gradient, Method::GradientGuess] {
        let result = train(&large(), method, &settings("steps=300 learning-rate=1e30"), 0);
        assert!(matches!(result, Err(Error::Diverged { .. })), "{method}");
    }
}

#[test]
fn runs_that_cannot_work_are_refused_at_once() {
    let refusal = |method: &str, changes| {
        train(&large(), method.parse().unwrap(), &settings(changes), 0).unwrap_err().to_string()
    };
    assert!(refusal("gcn-local-full", "steps=900000000").contains("the replay would take"));
    assert!(refusal("gradient", "width=7").contains("even"));
    let unread = refusal("gradient", "depth=16 batch=999 without=eviction");
    assert!(unread.contains("batch=999 is for gcn-*, rgcn-*, stare-*, lstm, transformer;"), "{unread}");
    assert!(unread.contains("depth=16 is for gcn-*") && unread.contains("without=eviction is for gradient-joint"));
    assert!(refusal("rgcn-local-stm", "self-loops=true").contains("self-loops=true is for gcn-*;"));
    assert!(refusal("lstm", "capacity=9").contains("capacity=9 is for methods with a memory"));
    assert!(refusal("lstm", "replay=3").contains("replay is 3"));

    let mut names = Names::default();
    let step = LogStep::new(vec![names.fact("a", "b", "c")], vec![]);
    let log = |questions| [Log::new(names.clone(), vec![step.clone(); 5], questions).unwrap()];
    let refusal = |questions, method| train(&log(questions), method, &Settings::default(), 0).unwrap_err().to_string();
    assert!(refusal(Questions::Listed, Method::Gradient).contains("no questions"));
    assert!(refusal(Questions::NextStep, Method::Lstm).contains("fixed list of answers"));
}
