//! The word that a user may have meant.

/// ` (did you mean "sofa"?)` if one of `known` is close to `typed`, and nothing otherwise.
pub(crate) fn suggestion<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let typed = typed.to_lowercase();
    known
        .into_iter()
        .map(|name| (strsim::osa_distance(&typed, &name.to_lowercase()), name))
        .min()
        .filter(|&(distance, name)| distance <= (name.len() / 2).min(3))
        .map_or_else(String::new, |(_, name)| format!(" (did you mean {name:?}?)"))
}
