//! The CSV that we write.

use crate::memory::Decision;

/// The columns of `filter` and of `decisions.csv`.
pub(crate) const DECISION_COLUMNS: [&str; 8] =
    ["step", "time", "head", "relation", "tail", "decision", "keep_value", "drop_value"];

/// The other words that `filter` puts in the column `decision`.
pub(super) const EVENTS: [&str; 5] = ["answer", "evict", "expire", "replace", "retract"];

/// One row under [`DECISION_COLUMNS`].
pub(crate) fn decision_cells(
    step: u64,
    time: &str,
    fact: [&str; 3],
    Decision { keep, values }: Decision,
) -> Vec<String> {
    let mut cells = vec![step.to_string(), time.to_owned()];
    cells.extend(fact.into_iter().chain([if keep { "keep" } else { "drop" }]).map(String::from));
    cells.extend(
        values.map_or_else(Default::default, |values| [values.keep, values.drop].map(|value| value.to_string())),
    );
    cells
}

/// Whether a spreadsheet would run `cell` as a formula, were it not for any apostrophes in front.
fn is_formula(cell: &str) -> bool {
    let cell = cell.trim_start_matches('\'');
    cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && !cell.parse::<f64>().is_ok_and(f64::is_finite)
}

/// The text that [`csv_text`] wrote as `cell`.
pub(super) fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(cell)
}

/// Rows as CSV. A cell that a spreadsheet would run as a formula gets an apostrophe in front.
pub(crate) fn csv_text<S: AsRef<str>>(rows: impl IntoIterator<Item = impl IntoIterator<Item = S>>) -> String {
    let (mut text, mut record) = (Vec::new(), csv::ByteRecord::new());
    for row in rows {
        let mut style = csv::QuoteStyle::Necessary;
        record.clear();
        for cell in row {
            let cell = cell.as_ref();
            // Spaces around a name are read back only if it is in quotes.
            if cell.starts_with(char::is_whitespace) || cell.ends_with(char::is_whitespace) {
                style = csv::QuoteStyle::Always;
            }
            let guarded = if is_formula(cell) { &format!("'{cell}") } else { cell };
            record.push_field(guarded.as_bytes());
        }
        let mut writer = csv::WriterBuilder::new().quote_style(style).buffer_capacity(256).from_writer(&mut text);
        writer.write_byte_record(&record).expect("a Vec takes any bytes");
    }
    String::from_utf8(text).expect("the cells were text")
}
