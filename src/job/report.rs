//! A trained policy's held-out score, beside the baselines.

use serde_json::{Map, Value, json};

use super::comparison::{Comparison, RelationUse};
use super::watch::Meter;
use crate::env::Environment;
use crate::env::log::Log;
use crate::experiment::{Score, Task};
use crate::message::Piece::{Key, Separator, Setting};
use crate::message::message;
use crate::policy::Transfer;
use crate::report::settings_json;
use crate::{Message, Policy, Result, Rule};

/// The text lists the commonest relations, and JSON all.
const MOST_RELATIONS: usize = 20;

/// A trained policy's held-out score, beside the baselines.
#[derive(Debug)]
pub struct TrainingReport {
    policy: Policy,
    held_out_data: String,
    held_out: Score,
    rules: Vec<(Rule, Score)>,
    on_training_data: Score,
    /// On a log.
    comparison: Option<Comparison>,
}

impl TrainingReport {
    pub(super) fn new<E: Environment>(
        task: &Task<'_, E>,
        policy: Policy,
        rules: &[Rule],
        held_out_data: &str,
        meter: &Meter<'_>,
    ) -> Self {
        let score = |envs, seeds, transfer: Transfer| meter.score(envs, seeds, &transfer, policy.memory());
        let own_episodes = task.protocol.episodes_of(task.protocol.seeds()[0]);
        Self {
            held_out_data: held_out_data.to_owned(),
            held_out: score(task.test, task.fresh.clone(), policy.clone().into()),
            rules: rules.iter().map(|&rule| (rule, score(task.test, task.fresh.clone(), rule.into()))).collect(),
            on_training_data: score(task.train, own_episodes, policy.clone().into()),
            comparison: None,
            policy,
        }
    }

    /// The same report, with the baselines of a log.
    pub(super) fn compared(self, task: &Task<'_, Log>, meter: &Meter<'_>) -> Result<Self> {
        let comparison = Comparison::new(task, &self.policy, &self.held_out, meter)?;
        Ok(Self { comparison: Some(comparison), ..self })
    }

    /// Every figure.
    pub fn json(&self) -> Value {
        let mut result = json!({
            "parameters": self.policy.parameters(),
            "settings": settings_json(self.policy.settings()),
            "held_out_data": self.held_out_data,
            "held_out": self.held_out,
            "rules": self.rules.iter().map(|(rule, score)| (rule.to_string(), json!(score))).collect::<Map<_, _>>(),
            "on_training_data": self.on_training_data,
        });
        if let (Value::Object(result), Value::Object(comparison)) = (&mut result, json!(self.comparison)) {
            result.extend(comparison);
        }
        result
    }

    /// The table, and the advice that follows from it.
    pub fn text(&self) -> Message {
        let line = |name: &str, score: &Score| format!("  {name:<20} {score}\n");
        let name = self.policy.method().to_string();
        let mut text = format!("Held out: {}\n{}", self.held_out_data, line(&name, &self.held_out));
        let seen = format!("On training data, which flatters the policy\n{}", line(&name, &self.on_training_data));
        let Some(Comparison { best_fixed, keyed_lru, most_asked, ceiling, verdict, relations }) = &self.comparison
        else {
            text.extend(self.rules.iter().map(|(rule, score)| line(rule.name(), score)));
            return message![text, seen.trim_end()];
        };
        text += &line("best fixed setting", &best_fixed.score);
        text += &line("keyed LRU", keyed_lru);
        text += &line("most asked", most_asked);
        text += &line("ceiling (no bound)", ceiling);
        text += &format!("{verdict}\nThe best fixed setting on the training steps was ");
        let settings = best_fixed.settings.iter().map(|&(key, value)| message![Setting(key, value.into())]);
        let settings = settings.collect::<Vec<_>>().join(&Separator);
        [message![text], settings, message![", with your other settings.\n", seen], kept(relations)].concat()
    }
}

fn kept(relations: &[RelationUse]) -> Message {
    let shown = &relations[..relations.len().min(MOST_RELATIONS)];
    let width = shown.iter().map(|row| row.relation.chars().count()).fold("relation".len(), usize::max);
    let mut text = String::from("What it keeps of the training steps\n");
    text += &format!("  {:width$}  {:>9}  {:>9}  {:>9}  held at the end", "relation", "questions", "facts", "kept");
    for RelationUse { relation, facts, questions, kept, held, .. } in shown {
        text += &format!("\n  {relation:width$}  {questions:>9}  {facts:>9}  {kept:>9}  {held:>15}");
    }
    let mut text = message![text];
    if shown.len() < relations.len() {
        text.extend(message![format!("\n  and {} more, which ", relations.len() - shown.len()), Key("json"), " lists"]);
    }
    let lost = relations.iter().filter(|row| row.questions == 0 && row.held < row.facts && !row.pinned);
    let lost: Vec<_> = lost.take(MOST_RELATIONS).map(|row| row.relation.as_str()).collect();
    if !lost.is_empty() {
        let warning = format!("\nNever asked for, and so the first to go: {}.", lost.join(", "));
        text.extend(message![warning, " Name in ", Key("pinned"), " any that must stay."]);
    }
    text
}
