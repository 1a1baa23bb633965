//! The CSV that we write.

use crate::memory::Decision;

/// The columns of `filter` and of `decisions.csv`.
pub(crate) const DECISION_COLUMNS: [&str; 8] =
    ["step", "time", "head", "relation", "tail", "decision", "keep_value", "drop_value"];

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

/// Rows as CSV. A cell that a spreadsheet would run as a formula gets an apostrophe in front.
pub(crate) fn csv_text<S: AsRef<str>>(rows: impl IntoIterator<Item = impl IntoIterator<Item = S>>) -> String {
    let defuse = |cell: S| {
        let cell = cell.as_ref();
        let formula =
            cell.starts_with(['=', '+', '-', '@', '\t', '\r']) && !cell.parse::<f64>().is_ok_and(f64::is_finite);
        if formula { format!("'{cell}") } else { cell.to_owned() }
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        writer.write_record(row.into_iter().map(defuse)).expect("rows are of one length");
    }
    String::from_utf8(writer.into_inner().expect("a Vec takes any bytes")).expect("the cells were text")
}
