//! The crate's messages name the command's flags. Here they name keywords.

/// What messages call things in the command or in Rust, and what they are called here. The first to fit counts.
const WORDS: [(&str, &str); 20] = [
    ("--transfer RULE or --policy FILE", "a rule or a policy"),
    ("add --transfer always", "use the rule \"always\""),
    ("with --world", "with a world"),
    ("the memory flags", "the memory's settings"),
    ("a curator of your own; pass that to `Memory::load_with`", "a function as its rule; pass that as `rule`"),
    ("only `filter` reads standard input", "standard input cannot be read here"),
    ("--columns head=user,relation=action,tail=item,time=day", "columns={\"head\": \"user\", \"time\": \"day\"}"),
    ("--columns time=date", "columns={\"time\": \"date\"}"),
    ("--columns kind=", "columns={\"kind\": None}"),
    ("--columns", "`columns`"),
    ("--step", "`step`"),
    ("--dates", "`dates`"),
    ("--time-format", "`time_format`"),
    ("--single", "`single`"),
    ("--many", "`many`"),
    ("--pinned", "`pinned`"),
    ("--short-term", "`short_term`"),
    ("--capacity", "`capacity`"),
    ("--evict", "`evict`"),
    ("--out", "`out`"),
];

/// The length of the quotation that `text` begins with, as `{:?}` writes one.
fn quotation(text: &str) -> Option<usize> {
    let mut escaped = false;
    let closes = |letter| {
        let closes = letter == '"' && !escaped;
        escaped = letter == '\\' && !escaped;
        closes
    };
    text.strip_prefix('"')?.find(closes).map(|inside| inside + 2)
}

/// A message in the words of Python's keywords. Only whole words change, and none in quotes, which are the user's.
pub fn reworded(message: &str) -> String {
    let (mut done, mut rest) = (String::new(), message);
    while let Some(letter) = rest.chars().next() {
        let ends_word = |after: &str| after.is_empty() || after.starts_with([' ', ',', ';']) || after == ".";
        let fitting = WORDS.iter().find(|(theirs, _)| rest.strip_prefix(theirs).is_some_and(ends_word));
        let kept = &rest[..quotation(rest).unwrap_or(letter.len_utf8())];
        let (theirs, ours) =
            fitting.filter(|_| done.is_empty() || done.ends_with(' ')).map_or((kept, kept), |&pair| pair);
        done += ours;
        rest = &rest[theirs.len()..];
    }
    done
}

/// The flags that a report names, such as `--evict lru --single all`, as keywords.
pub fn as_keywords(flags: &str) -> String {
    let keyword = |flag: &str| match flag.trim().split_once(' ') {
        None if flag == "json" => "`figures`".into(),
        None => format!("`{flag}`"),
        Some(("transfer", rule)) => format!("{rule:?}"),
        Some((key, "false")) => format!("{key}=False"),
        Some((key, value)) => format!("{key}={value:?}"),
    };
    flags.split("--").skip(1).map(|flag| keyword(&flag.replace('-', "_"))).collect::<Vec<_>>().join(", ")
}
