//! Times as people write them: numbers, and dates in their common spellings.

use std::str::FromStr;

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, NaiveTime};

use crate::keyword::keywords;
use crate::{Error, Result};

/// Times are counted in billionths: of 1 for numbers, and of a second since 1970 for dates.
const UNIT: i128 = 1_000_000_000;
const DAY: i128 = 86_400 * UNIT;

keywords! {
    /// How to read a date such as 01/02/2024.
    pub enum DateOrder as "date order" {
        /// The 1st of February.
        DayFirst = "dmy",
        /// The 2nd of January.
        MonthFirst = "mdy",
    }
}

/// What the text of a time can mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Reading {
    pub is_date: bool,
    /// The time if days come first, and if months do. They are equal unless the order matters.
    by_order: [Option<i128>; 2],
}

impl Reading {
    pub fn parse(text: &str) -> Option<Self> {
        number(text).map(|number| Self { is_date: false, by_order: [Some(number); 2] }).or_else(|| Self::of_date(text))
    }

    pub fn of_date(text: &str) -> Option<Self> {
        let by_order = date(text);
        by_order.iter().any(Option::is_some).then_some(Self { is_date: true, by_order })
    }

    /// The order that this date proves, as 31/01/2024 does.
    pub fn proof(self) -> Option<DateOrder> {
        match self.by_order {
            [Some(_), None] => Some(DateOrder::DayFirst),
            [None, Some(_)] => Some(DateOrder::MonthFirst),
            _ => None,
        }
    }

    /// The time under `order`. With no order, only if both orders agree.
    pub fn under(self, order: Option<DateOrder>) -> Option<i128> {
        order.map_or(self.by_order[0].filter(|_| self.by_order[0] == self.by_order[1]), |order| {
            self.by_order[order as usize]
        })
    }
}

/// The first and the last field of a date such as `24/01/15`, either of which could be its year.
pub(super) fn possible_years(text: &str) -> Option<[u8; 2]> {
    let fields: Vec<&str> = text.split([' ', 'T', ',']).next()?.split(['/', '.']).collect();
    let [first, _, last] = fields[..] else { return None };
    fields.iter().all(|field| field.len() == 2).then_some([first.parse().ok()?, last.parse().ok()?])
}

fn number(text: &str) -> Option<i128> {
    if let Ok(whole) = text.parse::<i128>() {
        return whole.checked_mul(UNIT);
    }
    let value = text.parse::<f64>().ok().filter(|value| value.abs() < 1e27)?;
    Some(value.trunc() as i128 * UNIT + (value.fract() * UNIT as f64).round() as i128)
}

fn date(text: &str) -> [Option<i128>; 2] {
    let first_of = |formats: &[&str]| formats.iter().find_map(|format| moment(text, format));
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let unordered = if digits >= 4 {
        first_of(&["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y-%B-%d", "%Y%m%d", "%Y年%m月%d日"])
            .or_else(|| moment(&format!("{text}-01"), "%Y-%m-%d"))
    } else {
        let named = [
            "%d %B %Y",
            "%d %B, %Y",
            "%d-%B-%Y",
            "%d/%B/%Y",
            "%d. %B %Y",
            "%B %d, %Y",
            "%B %d %Y",
            "%B. %d, %Y",
            "%A, %B %d, %Y",
            "%A, %d %B %Y",
        ];
        // "31st" and its like lose their ending, which no format has.
        let plain = ["st ", "nd ", "rd ", "th ", "st,", "nd,", "rd,", "th,"].iter().find_map(|ending| {
            let (at, _) =
                text.match_indices(ending).find(|&(at, _)| text[..at].ends_with(|c: char| c.is_ascii_digit()))?;
            Some([&text[..at], &text[at + 2..]].concat())
        });
        named.iter().find_map(|format| moment(plain.as_deref().unwrap_or(text), format)).or_else(|| {
            moment(&format!("1 {text}"), "%d %B %Y").filter(|_| text.bytes().filter(u8::is_ascii_digit).count() == 4)
        })
    };
    if unordered.is_some() || digits > 2 {
        return [unordered; 2];
    }
    // With dashes and a short year, the year could be first as well.
    let dashes =
        text.split([' ', 'T']).next().is_some_and(|day| day.rsplit('-').next().is_some_and(|year| year.len() == 4));
    [["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y"], ["%m/%d/%Y", "%m.%d.%Y", "%m-%d-%Y"]]
        .map(|formats| first_of(&formats[..2 + usize::from(dashes)]))
}

/// A date in this format, then perhaps a time of day, then perhaps a zone. No zone means UTC.
fn moment(text: &str, format: &str) -> Option<i128> {
    let (mut day, rest) = NaiveDate::parse_and_remainder(text, format).ok()?;
    if (0..100).contains(&day.year()) && !format.starts_with("%Y") {
        // Formats let spaces be absent, so "March 2024" would otherwise be the 20th of March '24.
        if text.bytes().rev().skip(rest.len()).take_while(u8::is_ascii_digit).count() != 2 {
            return None;
        }
        day = day.with_year(day.year() + if day.year() < 69 { 2000 } else { 1900 })?;
    }
    // ISO 8601 and Python's logging may put a comma before the fraction of a second.
    let rest = &*rest.trim_start_matches(['T', 't', ' ', ',', '_']).replace(',', ".");
    let clocks = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M", "%H%M%S"];
    let (clock, zone) = clocks
        .iter()
        .find_map(|format| NaiveTime::parse_and_remainder(rest, format).ok())
        .unwrap_or((NaiveTime::MIN, rest));
    let offset = match zone.trim().trim_start_matches("UTC").trim_start_matches("GMT") {
        "" | "Z" | "z" => 0,
        zone if zone.len() == 3 => format!("{zone}:00").parse::<FixedOffset>().ok()?.local_minus_utc(),
        zone if zone.len() <= 6 => zone.parse::<FixedOffset>().ok()?.local_minus_utc(),
        _ => return None,
    };
    let utc = day.and_time(clock).and_utc();
    Some(i128::from(utc.timestamp() - i64::from(offset)) * UNIT + i128::from(utc.timestamp_subsec_nanos()))
}

/// A time in one spelling, whatever the file's was.
pub(super) fn label(time: i128, is_date: bool) -> String {
    let moment = i64::try_from(time.div_euclid(UNIT))
        .ok()
        .and_then(|s| DateTime::from_timestamp(s, time.rem_euclid(UNIT) as u32));
    match moment.filter(|_| is_date) {
        Some(moment) if time % DAY == 0 => moment.date_naive().to_string(),
        Some(moment) => moment.naive_utc().to_string(),
        None if time % UNIT == 0 => (time / UNIT).to_string(),
        None => (time as f64 / UNIT as f64).to_string(),
    }
}

/// The span of time that makes one step. It parses from `30s`, `15m`, `6h`, `1d` or `1w` for
/// dates, and from a plain number for times that are numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StepSize {
    span: i128,
    pub(super) for_dates: bool,
}

impl StepSize {
    /// The start of the step that `time` is in. Days start at midnight UTC, and weeks on Monday.
    pub(super) fn floor(self, time: i128) -> i128 {
        let monday = if self.for_dates && self.span % (7 * DAY) == 0 { 4 * DAY } else { 0 };
        time - (time - monday).rem_euclid(self.span)
    }
}

impl FromStr for StepSize {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let count = text.trim_end_matches(char::is_alphabetic);
        let seconds = match &text[count.len()..] {
            "" | "s" | "S" => Some(1),
            "m" | "min" => Some(60),
            "h" | "H" => Some(3600),
            "d" | "D" => Some(86_400),
            "w" | "W" => Some(7 * 86_400),
            _ => None,
        };
        let span = number(count.trim()).zip(seconds).and_then(|(count, seconds)| count.checked_mul(seconds));
        span.filter(|span| (1..1 << 100).contains(span)).map(|span| Self { span, for_dates: count != text }).ok_or_else(
            || {
                Error::Invalid(format!(
                    "{text:?} is not a step; write a positive number, with s, m, h, d or w after it if times are dates"
                ))
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, order: Option<DateOrder>) -> Option<String> {
        let reading = Reading::parse(text)?;
        Some(label(reading.under(order.or(reading.proof()))?, reading.is_date))
    }

    #[test]
    fn common_spellings_of_a_date_agree() {
        for text in [
            "2024-01-31",
            "2024/1/31",
            "2024.01.31",
            "31/01/2024",
            "1/31/2024",
            "1/31/24",
            "31.01.2024",
            "31-01-2024",
            "31 Jan 2024",
            "31-Jan-24",
            "January 31, 2024",
            "Jan 31st, 2024",
            "31st January 2024",
            "Wednesday, January 31, 2024",
            "2024-01-31T00:00:00Z",
            "2024-01-31 00:00",
            "2024-01-31 00:00:00,000",
            "1/31/2024 12:00 AM",
            "2024-01-31T02:00:00+02:00",
            "2024-01-30 19:00:00-05",
            "Wed, 31 Jan 2024 00:00:00 GMT",
            "20240131T000000Z",
        ] {
            assert_eq!(read(text, None).as_deref(), Some("2024-01-31"), "{text}");
        }
        assert_eq!(["2024-02", "February 2024"].map(|text| read(text, None).unwrap()), ["2024-02-01"; 2]);
        assert_eq!(read("2024-01-31 1:05:09 pm", None).unwrap(), "2024-01-31 13:05:09");
    }

    #[test]
    fn what_could_be_two_dates_or_is_none_is_not_read() {
        for text in
            ["01/02/2024", "24-01-15", "2024-02-30", "2024-01-31 noon", "2024-01-31 10:00 EST", "NaN", "inf", "1,5", ""]
        {
            assert_eq!(read(text, None), None, "{text}");
        }
        assert_eq!(read("01/02/2024", Some(DateOrder::DayFirst)).unwrap(), "2024-02-01");
    }

    #[test]
    fn numbers_keep_every_digit_and_weeks_start_on_monday() {
        assert_eq!(read("1700000000000000001", None).unwrap(), "1700000000000000001");
        assert_eq!(read("1700000000.0", None), read("1.7e9", None));
        let wednesday = Reading::parse("2024-01-31 09:00").unwrap().under(None).unwrap();
        assert_eq!(label("1w".parse::<StepSize>().unwrap().floor(wednesday), true), "2024-01-29");
    }
}
