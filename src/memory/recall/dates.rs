//! Dates as words.

#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
];

/// Days since 1970.
pub(super) fn day_number(seconds: i64) -> i64 {
    seconds.div_euclid(86_400)
}

/// The month, the year and the [day](day_word) of a time in seconds since 1970, in UTC.
pub(super) fn date_words(seconds: i64) -> [String; 3] {
    // Hinnant's `civil_from_days`. An era is 400 years, and years begin in March so that leap days come last.
    let days = day_number(seconds) + 719_468;
    let day_of_era = days.rem_euclid(146_097);
    let year_of_era = (day_of_era - day_of_era / 1460 + day_of_era / 36_524 - day_of_era / 146_096) / 365;
    let day_of_year = day_of_era - (365 * year_of_era + year_of_era / 4 - year_of_era / 100);
    let months_since_march = (5 * day_of_year + 2) / 153;
    let day = day_of_year - (153 * months_since_march + 2) / 5 + 1;
    let year = 400 * days.div_euclid(146_097) + year_of_era + i64::from(months_since_march >= 10);
    let month = MONTHS[(months_since_march as usize + 2) % 12];
    [month.to_owned(), year.to_string(), format!("{month} {day}")]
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
