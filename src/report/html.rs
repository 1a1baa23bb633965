//! Building HTML in which users' text stays text.

use super::charts::Chart;

pub(super) const STYLE: &str = include_str!("web/style.css");

pub(super) fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// Replaces each `{{key}}` of the template. What goes in is never searched for keys itself.
pub(super) fn fill(template: &str, values: &[(&str, &str)]) -> String {
    let mut parts = template.split("{{");
    let mut page = parts.next().unwrap_or_default().to_owned();
    for (key, rest) in parts.map(|part| part.split_once("}}").expect("the template closes its keys")) {
        page += values.iter().find(|(known, _)| *known == key).expect("each key has a value").1;
        page += rest;
    }
    page
}

/// A table whose first column names the rows, and whose others hold figures. Each cell carries its
/// column's title, which a narrow screen shows in place of the header.
pub(super) fn table<S: AsRef<str>>(
    header: &[&str],
    rows: impl IntoIterator<Item = impl IntoIterator<Item = S>>,
) -> String {
    let head: String = header.iter().map(|title| format!("<th>{}</th>", escape(title))).collect();
    let cell =
        |(text, title): (S, &&str)| format!("<td data-title=\"{}\">{}</td>", escape(title), escape(text.as_ref()));
    let rows =
        rows.into_iter().map(|row| format!("<tr>{}</tr>\n", row.into_iter().zip(header).map(cell).collect::<String>()));
    let body: String = rows.collect();
    format!(
        "<div class=\"scroll\"><table class=\"figures\"><thead><tr>{head}</tr></thead><tbody>\n{body}</tbody></table></div>\n"
    )
}

/// A list of terms with their meanings.
pub(super) fn definitions<'a>(terms: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let items = terms.map(|(term, meaning)| format!("<dt>{}</dt><dd>{}</dd>\n", escape(term), escape(meaning)));
    format!("<dl>{}</dl>\n", items.collect::<String>())
}

/// Each chart in both its layouts. The style sheet shows the one that fits, so text is never scaled down.
pub(super) fn figures(charts: &[Chart]) -> String {
    let figure = |Chart { title, width, wide, narrow, .. }: &Chart| {
        let size = match width {
            ..=640 => "small",
            641..=960 => "medium",
            _ => "large",
        };
        format!(
            "<figure class=\"{size}\"><div class=\"wide\">{wide}</div><div class=\"narrow\"><h3>{}</h3>{}</div></figure>\n",
            escape(title),
            narrow.concat()
        )
    };
    format!("<div class=\"charts\">{}</div>", charts.iter().map(figure).collect::<String>())
}
