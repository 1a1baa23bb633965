//! Finding the one spelling that a column of times has.

use std::ops::Range;

use super::lines::Position;
use super::options::LogOptions;
use super::spelling::{NUMBER, ORDERED, PLAIN, SECONDS, USUAL, is_date, needs_century, read};
use super::time::{UNIT, label};
use crate::learning::env::log::Time;
use crate::message::Piece::{self, Key, Setting};
use crate::message::{Message, message};
use crate::{Error, Result};

/// The years 1900 to 2099. Only in these is a number such as 11.2023 suspected of being a date.
const LIKELY: Range<i128> = -2_208_988_800 * UNIT..4_102_444_800 * UNIT;

const FORMAT: Piece = Key("time-format");
const DATES: Piece = Key("dates");
const STEP: Piece = Key("step");

/// The spellings that fit every time read so far.
pub(super) struct TimeReader<'a> {
    options: &'a LogOptions,
    pub spellings: Vec<&'a str>,
}

impl<'a> TimeReader<'a> {
    pub fn new(options: &'a LogOptions) -> Result<Self> {
        let mut spellings = match (&options.time_format, options.dates) {
            (Some(_), Some(_)) => return Err(Error::Setting(message![FORMAT, " replaces ", DATES, "; give one"])),
            (Some(format), None) => vec![&*format.0],
            (None, Some(order)) => vec![PLAIN, ORDERED[order as usize]],
            (None, None) => USUAL.to_vec(),
        };
        spellings.retain(|&spelling| options.step.is_none_or(|step| step.for_dates == is_date(spelling)));
        if spellings.is_empty() {
            return Err(Error::Setting(message![
                STEP,
                " takes a unit for dates, as in 1d, and a plain number for numbers"
            ]));
        }
        Ok(Self { options, spellings })
    }

    /// Reads times, each given with its position, unless the spellings that fit them all disagree.
    pub fn read(&mut self, texts: &[(Position, String)]) -> Result<Vec<Time>> {
        let column = |spelling: &'a str| -> (&str, Vec<Time>) {
            let time = |(billionths, _)| Time { billionths, is_date: is_date(spelling) };
            (spelling, texts.iter().map_while(|(_, text)| read(spelling, text).map(time)).collect())
        };
        let mut columns: Vec<_> = self.spellings.iter().copied().map(column).collect();
        if let Some((position, text)) = texts.get(columns.iter().map(|(_, times)| times.len()).max().unwrap_or(0)) {
            return Err(Error::Setting([message![format!("{position}: {text:?} ")], self.misfit(text)].concat()));
        }
        columns.retain(|(_, times)| times.len() == texts.len());
        if columns[0].0 == NUMBER {
            columns.retain(|(_, times)| times.iter().all(|time| !time.is_date || LIKELY.contains(&time.billionths)));
        }
        if let Some(at) = columns[1..].iter().find_map(|(_, rival)| disagreement(&columns[0].1, rival)) {
            let (position, text) = &texts[at];
            let choice = |(spelling, times): &(&str, Vec<Time>)| {
                let format = read(spelling, text)?.1;
                Some(message![Setting("time-format", format.into()), " for ", label(times[at])])
            };
            let mut message = message![format!("{position}: {text:?} is ambiguous; pass ")];
            message.extend(columns.iter().filter_map(choice).collect::<Vec<_>>().join(&Piece::from(" or ")));
            if columns.iter().any(|(spelling, _)| ORDERED.contains(spelling)) {
                message.extend(message![", or ", Setting("dates", "dmy".into()), " or mdy"]);
            }
            return Err(Error::Setting(message));
        }
        self.spellings = columns.iter().map(|(spelling, _)| *spelling).collect();
        Ok(columns.swap_remove(0).1)
    }

    /// Reads a time that rows yet to come will be compared with, so that its order must not be in doubt.
    pub fn read_ahead(&mut self, position: Position, text: &str) -> Result<Time> {
        let time = self.read(&[(position, text.to_owned())])?[0];
        if self.spellings[0] == NUMBER && self.spellings.iter().any(|spelling| ORDERED.contains(spelling)) {
            let fault = format!("{position}: {text:?} may be a number or a date; pass ");
            return Err(Error::Setting(message![fault, Setting("time-format", NUMBER.into()), " or ", DATES]));
        }
        Ok(time)
    }

    fn misfit(&self, text: &str) -> Message {
        let LogOptions { step, dates, time_format, .. } = self.options;
        let fits = |spellings: &[&str]| spellings.iter().any(|spelling| read(spelling, text).is_some());
        let spellings = time_format.as_ref().map_or(USUAL.to_vec(), |format| vec![&*format.0]);
        match time_format {
            _ if !fits(&spellings) && spellings.iter().any(|spelling| needs_century(spelling, text)) => {
                message![
                    "has a year that could be in two centuries; two digits stand for 1970 to 2049, so write it in full"
                ]
            }
            Some(format) if format.0 == SECONDS => {
                message!["is not in seconds; leave ", FORMAT, " out, and any unit of ", STEP]
            }
            Some(_) => message!["does not fit ", FORMAT, "; correct one or the other"],
            None if !fits(&USUAL) => {
                message!["is not a time; write it as 17 or 2024-01-31 10:00-05:00, or pass ", FORMAT]
            }
            None if Self::new(self.options).is_ok_and(|clock| fits(&clock.spellings)) => {
                message!["is not spelled like the times before it; write them all in one way"]
            }
            None if fits(&[NUMBER]) => {
                let fault = message!["is a number, which takes no ", DATES, " and no unit in ", STEP];
                let mend = message!["; if it is in seconds since 1970, pass ", Setting("time-format", SECONDS.into())];
                [fault, mend].concat()
            }
            None if dates.is_some() || step.is_none() => message!["does not fit ", DATES, "; leave that out"],
            None => message!["is a date, so ", STEP, " takes a unit, as in 1d"],
        }
    }
}

/// Where two readings of a column differ. Numbers stay numbers if as dates they have the same order.
fn disagreement(first: &[Time], rival: &[Time]) -> Option<usize> {
    let mut places: Vec<usize> = (0..first.len()).collect();
    if first.iter().all(|time| time.is_date) {
        return places.into_iter().find(|&at| first[at] != rival[at]);
    }
    places.sort_by_key(|&at| first[at].billionths);
    let order = |times: &[Time], pair: &[usize]| times[pair[0]].partial_cmp(&times[pair[1]]);
    places.windows(2).find(|pair| order(first, pair) != order(rival, pair)).map(|pair| pair[0])
}
