//! From the times of a log's rows to its steps.

use super::rows::Row;
use super::time::{DateOrder, Reading, StepSize, label, possible_years};
use crate::error::ensure;
use crate::{Error, Result};

/// Turns the rows' times into steps, and holds them all to one kind and one order of day and month.
pub(super) struct Clock {
    step: Option<StepSize>,
    is_date: Option<bool>,
    /// The order, and what settled it.
    order: Option<(DateOrder, String)>,
    /// The first date that could be read both ways.
    doubt: Option<(u64, String)>,
    /// `None` if an order was given, which puts the year last.
    short_years: Option<ShortYears>,
}

/// Tells from dates such as `24/01/15` whether the year seems to come first.
#[derive(Default)]
struct ShortYears {
    first_date: Option<(u64, String)>,
    /// The values met in the first field and in the last, as bits.
    values: [u128; 2],
}

impl ShortYears {
    fn see(&mut self, line: u64, text: &str) {
        if let Some([first, last]) = possible_years(text) {
            self.first_date.get_or_insert_with(|| (line, text.to_owned()));
            self.values = [self.values[0] | 1 << first, self.values[1] | 1 << last];
        }
    }

    /// A log has fewer years than days of the month.
    fn check(&self) -> Result<()> {
        let Some((line, text)) = &self.first_date else { return Ok(()) };
        ensure!(
            self.values[0].count_ones() >= self.values[1].count_ones(),
            "line {line}: the year may come first in {text:?}; write it in full, or if it comes last, pass --dates dmy or --dates mdy"
        );
        Ok(())
    }
}

impl Clock {
    pub fn new(step: Option<StepSize>, dates: Option<DateOrder>) -> Self {
        Self {
            step,
            is_date: None,
            order: dates.map(|order| (order, "--dates".into())),
            doubt: None,
            short_years: dates.is_none().then(ShortYears::default),
        }
    }

    pub fn see(&mut self, &Row { line, time, time_text, .. }: &Row<'_>) -> Result<()> {
        let kinds = ["number", "date"];
        let is_date = *self.is_date.get_or_insert(time.is_date);
        ensure!(
            is_date == time.is_date,
            "line {line}: {time_text:?} is a {} and the times above are {}s; use one kind",
            kinds[usize::from(time.is_date)],
            kinds[usize::from(is_date)]
        );
        ensure!(
            self.step.is_none_or(|step| step.for_dates == is_date),
            "line {line}: the times are {}s, so --step takes {}",
            kinds[usize::from(is_date)],
            if is_date { "a unit, as in 1d" } else { "a plain number, in their own unit" }
        );
        self.short_years.iter_mut().for_each(|years| years.see(line, time_text));
        if let Some(proven) = time.proof() {
            let (order, source) = self.order.get_or_insert_with(|| (proven, format!("line {line}")));
            ensure!(
                *order == proven,
                "line {line}: {time_text:?} can only be {proven}, but {source} has dates as {order}; use one order"
            );
        } else if self.doubt.is_none() && time.under(None).is_none() {
            self.doubt = Some((line, time_text.to_owned()));
        }
        Ok(())
    }

    pub fn step_of(&self, time: Reading) -> Result<i128> {
        self.short_years.iter().try_for_each(ShortYears::check)?;
        let Some(time) = time.under(self.order.as_ref().map(|(order, _)| *order)) else {
            let (line, text) = self.doubt.clone().unwrap_or_default();
            return Err(Error::Invalid(format!(
                "line {line}: day and month cannot be told apart in {text:?}; pass --dates dmy or --dates mdy"
            )));
        };
        Ok(self.step.map_or(time, |step| step.floor(time)))
    }

    pub fn label(&self, step: i128) -> String {
        label(step, self.is_date == Some(true))
    }
}
