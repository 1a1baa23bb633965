//! Parity with `tests/data/networks.json`: float64 outputs of the authors' implementation, and
//! gradients and updates computed from the same formulas with PyTorch.

use serde_json::Value;

use super::{OwnedTransition, QDesign, Situation, q_values, world};
use crate::Method;
use crate::env::Environment;
use crate::fact::{Fact, Name, Question};
use crate::learning::network::q::Pass;
use crate::memory::{LongTerm, MemoryConfig, SavedEntry, SavedStore};
use crate::nn::{Layout, Params, Real, SimdLevel};

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn numbers(value: &Value) -> Vec<f64> {
    value.as_f64().map_or_else(|| list(value).iter().flat_map(numbers).collect(), |number| vec![number])
}

/// Where our `index`th value lies in the recorded tensor, whose layers are mostly `[out, in]`.
fn recorded_index(recorded: &Value, [rows, columns]: [usize; 2], index: usize) -> usize {
    let name = recorded["name"].as_str().unwrap();
    let as_ours =
        list(&recorded["shape"]).len() != 2 || ["_emb", ".w_", "root", "comp"].iter().any(|part| name.contains(part));
    if as_ours { index } else { index % columns * rows + index / columns }
}

/// The recorded tensors in our order, which has a GCN layer's bias after its weights.
fn tensors(network: &Value) -> Vec<&Value> {
    let mut tensors: Vec<&Value> = list(&network["tensors"]).iter().collect();
    for i in 0..tensors.len() {
        if tensors[i]["name"].as_str().unwrap().ends_with(".lin.weight") {
            tensors.swap(i - 1, i);
        }
    }
    tensors
}

fn weights<T: Real>(layout: &Layout, network: &Value, shift: u64) -> Params<T> {
    let mut ours = layout.export(&layout.zeros::<T>());
    assert_eq!(ours.len(), tensors(network).len());
    for (tensor, recorded) in ours.iter_mut().zip(tensors(network)) {
        assert_eq!(tensor.values.len() as f64, numbers(&recorded["shape"]).iter().product::<f64>());
        let k = recorded["k"].as_u64().unwrap() + shift;
        for (index, value) in tensor.values.iter_mut().enumerate() {
            let i = recorded_index(recorded, tensor.shape, index) as u64;
            let u = (3571 * i * i + (1013 * k + 131) * i + 577 * k * k + 2003) % 10007;
            let unit = 2.0 * u as f64 / 10007.0 - 1.0;
            *value = T::of(recorded["offset"].as_f64().unwrap() + recorded["scale"].as_f64().unwrap() * unit);
        }
    }
    layout.import(&ours).unwrap()
}

fn steps(data: &Value, design: &QDesign, case: &Value) -> Vec<OwnedTransition> {
    let world = world();
    let name = |text: &Value| world.names().get(text.as_str().unwrap()).unwrap();
    let fact = |parts: &Value| Fact::new(name(&parts[0]), name(&parts[1]), name(&parts[2]));
    let facts = |all: &Value| list(all).iter().map(fact).collect::<Vec<_>>();
    let situation = |state: &Value| {
        let config = MemoryConfig::default();
        if matches!(design, QDesign::Sequence(_)) {
            let question = Some(Question::tail(name(&state["question"]), name(&"at_location".into())));
            return Situation { memory: LongTerm::new(config), facts: facts(&state["history"]), question };
        }
        let entries = list(&state["long"]).iter().zip(0..).map(|(e, position): (_, u32)| {
            let [time_added, last_accessed, num_recalled] = [3, 4, 5].map(|i| e[i].as_u64().unwrap());
            let names = fact(e).parts().map(|name| name.index() as u32);
            SavedEntry { names, time_added, last_accessed, num_recalled, serial: position.into(), position, flags: 0 }
        });
        let now = state["now"].as_u64().unwrap();
        let saved = SavedStore { now, next_serial: 1000, entries: entries.collect(), free_positions: Vec::new() };
        let mut memory = LongTerm::new(config);
        memory.restore(saved, &mut Default::default(), |index| Some(Name::at(index))).unwrap();
        Situation { memory, facts: facts(&state["short"]), question: None }
    };
    let write = |state: &Value| design.states(vec![situation(state)]).remove(0);
    let step = |index: f64| {
        if matches!(design, QDesign::Sequence(_)) {
            let state = write(&data["sequence_states"][index as usize]);
            return OwnedTransition { state, actions: Vec::new(), reward: 0.0, next: Vec::new(), done: true };
        }
        let t = &data["graph_transitions"][index as usize];
        let actions = numbers(&t["actions"]).iter().map(|&action| action as u32).collect();
        let (reward, done) = (t["reward"].as_f64().unwrap() as f32, t["done"] == true);
        OwnedTransition { state: write(&t["state"]), actions, reward, next: write(&t["next_state"]), done }
    };
    numbers(&case["batch"]).into_iter().map(step).collect()
}

#[track_caller]
fn assert_matches(ours: &[f64], recorded: &Value, tolerance: f64, what: &str) {
    let recorded = numbers(recorded);
    assert_eq!(ours.len(), recorded.len(), "{what}");
    for (ours, recorded) in ours.iter().zip(recorded) {
        assert!((ours - recorded).abs() <= tolerance * recorded.abs().max(1.0), "{what}: {ours} is not {recorded}");
    }
}

fn check_outputs_and_gradients<T: Real>(
    method: Method,
    network: &Value,
    case: &Value,
    steps: &[OwnedTransition],
    tolerance: f64,
) {
    let mut layout = Layout::default();
    let mut ours = QDesign::of(method, Default::default()).network::<T>(&mut layout);
    let (params, mut grads) = (weights::<T>(&layout, network, 0), layout.zeros());
    let states: Vec<&[u32]> = steps.iter().map(|step| &step.state[..]).collect();
    let q = q_values(&mut *ours, &params, &states, Pass::Train, Some(&mut grads));
    assert_matches(&q, &case["q"], tolerance, &format!("{method} q"));
    let q = q_values(&mut *ours, &params, &states, Pass::Evaluate, None);
    assert_matches(&q, case.get("q_eval").unwrap_or(&case["q"]), tolerance, &format!("{method} q_eval"));

    for (tensor, recorded) in layout.export(&grads).iter().zip(tensors(network)).filter(|(_, t)| t["trainable"] == true)
    {
        let (expected, what) =
            (&case["grads"][recorded["name"].as_str().unwrap()], format!("{method} {}", tensor.name));
        let mut values = vec![0.0; tensor.values.len()];
        tensor
            .values
            .iter()
            .enumerate()
            .for_each(|(i, value)| values[recorded_index(recorded, tensor.shape, i)] = value.wide());
        assert_matches(&[values.iter().sum()], &expected["sum"], tolerance, &what);
        assert_matches(
            &[values.iter().map(|value| value * value).sum::<f64>().sqrt()],
            &expected["l2"],
            tolerance,
            &what,
        );
        for pair in list(&expected["first"]) {
            assert_matches(&[values[pair[0].as_u64().unwrap() as usize]], &pair[1], tolerance, &what);
        }
    }
}

fn check_ten_updates(method: Method, network: &Value, case: &Value, steps: &[OwnedTransition]) {
    let design = QDesign::of(method, Default::default());
    let [mut online, target] = [0, 100].map(|shift| weights::<f64>(&design.layout(), network, shift));
    let (losses, norms) = design.ten_updates(steps, &mut online, &target);
    assert_matches(&losses, &case["td_losses"], 1e-8, &format!("{method} losses"));
    assert_matches(&norms, &case["td_grad_norms"], 1e-8, &format!("{method} norms"));
}

fn check(name: &str, parameters: usize) {
    let data: Value = serde_json::from_str(include_str!("../../../../../tests/data/networks.json")).unwrap();
    let network = &data["networks"][name];
    for case in list(&network["cases"]) {
        let method: Method =
            case["mode"].as_str().map_or(name.to_owned(), |mode| format!("{name}-{mode}")).parse().unwrap();
        let design = QDesign::of(method, Default::default());
        assert_eq!(design.layout().parameters(), parameters);
        let steps = steps(&data, &design, case);
        check_outputs_and_gradients::<f64>(method, network, case, &steps, 1e-8);
        for level in SimdLevel::available() {
            level.run(|| check_outputs_and_gradients::<f32>(method, network, case, &steps, 1e-4));
        }
        if method.to_string().contains("local") {
            check_ten_updates(method, network, case, &steps);
        }
    }
}

#[test]
fn the_gcn_matches_the_authors() {
    check("gcn", 8_339);
}

#[test]
fn the_rgcn_matches_the_authors() {
    check("rgcn", 19_179);
}

#[test]
fn stare_matches_the_authors() {
    check("stare", 10_483);
}

#[test]
fn the_lstm_matches_the_authors() {
    check("lstm", 11_573);
}

#[test]
fn the_transformer_matches_the_authors() {
    check("transformer", 13_781);
}
