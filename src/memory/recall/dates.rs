//! Dates as words.

use chrono::{Datelike, NaiveDate};

#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
];

/// The month, the year and the [day](day_word) of a date.
pub(super) fn date_words(date: NaiveDate) -> [String; 3] {
    let month = MONTHS[date.month0() as usize];
    [month.to_owned(), date.year().to_string(), format!("{month} {}", date.day())]
}

/// One word for a day that two words name, as "8 May" and "May 8th" do. No other word has a space.
pub(super) fn day_word(first: &str, second: &str) -> Option<String> {
    [(first, second), (second, first)].into_iter().find_map(|(month, day)| {
        let day: u8 = day.trim_end_matches(char::is_alphabetic).parse().ok()?;
        MONTHS.contains(&month).then(|| format!("{month} {day}"))
    })
}

/// Whether a folded word places an event in time, as an answer to "when?" does.
#[rustfmt::skip]
pub(super) fn tells_time(word: &str) -> bool {
    MONTHS.contains(&word) || matches!(word.strip_suffix('s').unwrap_or(word),
        "yesterday" | "today" | "tonight" | "tomorrow" | "ago" | "recently" | "last" | "next" | "week" | "weekend"
        | "month" | "year" | "monday" | "tuesday" | "wednesday" | "thursday" | "friday" | "saturday" | "sunday")
}
