//! Building HTML in which users' text stays text.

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

/// A table whose first column names the rows, and whose others hold figures.
pub(super) fn table<S: AsRef<str>>(
    header: &[&str],
    rows: impl IntoIterator<Item = impl IntoIterator<Item = S>>,
) -> String {
    let tagged = |tag: &str, cell: &str| format!("<{tag}>{}</{tag}>", escape(cell));
    let head: String = header.iter().map(|cell| tagged("th", cell)).collect();
    let rows = rows.into_iter().map(|row| {
        format!("<tr>{}</tr>\n", row.into_iter().map(|cell| tagged("td", cell.as_ref())).collect::<String>())
    });
    let body: String = rows.collect();
    format!(
        "<div class=\"scroll\"><table class=\"figures\"><thead><tr>{head}</tr></thead><tbody>\n{body}</tbody></table></div>\n"
    )
}

/// A chart, as its file's name and its SVG.
pub(super) type Chart = (String, String);

pub(super) fn figures(charts: &[Chart]) -> String {
    format!(
        "<div class=\"charts\">{}</div>",
        charts.iter().map(|(_, svg)| format!("<figure>{svg}</figure>\n")).collect::<String>()
    )
}
