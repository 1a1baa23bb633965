//! What the words and numbers on an episode's page mean.

use super::html;
use crate::policy::{Method, Transfer};

/// What a policy's keep and drop values are, or `None` for a rule, which has none.
fn decision_values(transfer: &Transfer) -> Option<&'static str> {
    const ADAPTIVE: &str = "Keep is the number of requests that the fact is expected to meet for each tick that it is \
        held, where a tick is one request or one fact. Drop is 0, unless the fact lost its place at once: then it is the \
        least value that was enough to stay.";
    match transfer {
        Transfer::Rule(_) => None,
        Transfer::Adaptive => Some(ADAPTIVE),
        Transfer::Policy(policy) => Some(match policy.method() {
            Method::Adaptive => ADAPTIVE,
            Method::Graph(..) => "Q-values: the discounted number of right answers expected after each choice.",
            Method::Own(_) => "The values that the policy gives each choice.",
            _ => "Keep is the network's score, the log-odds of keeping the fact in training. Drop is always 0.",
        }),
    }
}

/// The terms of the tables. `guarded` says that the memory gives the guarantees of a `Memory`, as on a log.
pub(super) fn terms(transfer: &Transfer, guarded: bool) -> String {
    let mut terms = Vec::new();
    if let Some(values) = decision_values(transfer) {
        let outcome = if guarded {
            "Nothing is dropped while there is room, and a pinned or stored fact is not dropped for its value, so a \
             fact can be kept with the lower one."
        } else {
            "The higher wins, and a tie keeps."
        };
        terms.push(("Keep, Drop", format!("{values} {outcome}")));
        let evicted = if transfer.is_adaptive() {
            "What Keep was for an evicted entry, when it went. Of the entries compared, the lowest go."
        } else {
            "The policy's score for keeping an evicted entry. Of the entries compared, the lowest go."
        };
        terms.push((
            "Value of a removed entry",
            format!("{evicted} An entry that the memory's own rules removed has none."),
        ));
    } else {
        terms.push(("Decision", "A fixed rule keeps or drops each fact, and gives no values.".into()));
    }
    if matches!(transfer, Transfer::Policy(policy) if policy.method().moves()) {
        let meaning = "The network's score for making it, and the highest is made. In training, the difference between two \
            is the log-odds of the one against the other. It is no expected number of right answers.";
        terms.push(("Value of a move", meaning.into()));
    }
    let recalled = if guarded {
        "How often it has answered."
    } else {
        "How often it has been used, to answer or to plan a route."
    };
    let always = [
        ("Added", "When the entry was kept or, as a repeat, last refreshed."),
        ("Last accessed", "When it was last kept, refreshed or used."),
        ("Recalled", recalled),
        ("in the window", "One of the newest facts, which cannot be dropped or evicted yet."),
        ("used, missed", "In a history: it was recalled; it would have answered a question rightly."),
        ("evicted", "Removed because the memory was over its capacity."),
    ];
    let guarantees = [
        ("replaced", "Removed because another tail arrived for its head and relation."),
        ("retracted", "Removed because the log took the fact back."),
        ("earlier tail", "Still stored, but a newer tail of its head and relation has taken its place."),
        ("expired", "Its until has passed. It answers nothing, and is the first to go when room is needed."),
        ("pinned", "Never dropped or evicted."),
        ("refused", "A pinned fact that was not stored, because pins filled the memory."),
        ("not scored", "A question whose truth the log does not give. It uses the memory like any other."),
        (
            "in a list",
            "A question with several true tails gets one list of answers. A truth is right if nothing false stands \
             before it; otherwise the first false answer is shown.",
        ),
    ];
    let fixed = always.into_iter().chain(guarantees.into_iter().filter(|_| guarded));
    html::definitions(terms.iter().map(|(term, meaning)| (*term, meaning.as_str())).chain(fixed))
}
