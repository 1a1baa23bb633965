//! Text as words, in which case, accents and apostrophes do not matter.

use std::borrow::Cow;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;
use unicode_segmentation::UnicodeSegmentation;

/// Text in lower case, with no accents and with one kind of apostrophe.
fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut folded = String::with_capacity(text.len());
    for c in text.chars().map(|c| if "’‘ʼ´".contains(c) { '\'' } else { c }).nfkd().flat_map(char::to_lowercase) {
        match c {
            // Accents, the optional vowels of Hebrew and Arabic, the soft hyphen and variation selectors.
            '\u{300}'..='\u{36f}' | '\u{5b0}'..='\u{5bd}' | '\u{64b}'..='\u{652}' | '\u{ad}' => {}
            '\u{fe00}'..='\u{fe0f}' => {}
            // Letters that Unicode does not take apart.
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            'ı' => folded.push('i'),
            'ς' => folded.push('σ'),
            _ => folded.push(c),
        }
    }
    folded.nfc().collect()
}

fn is_ideograph(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}')
}

/// Chinese, Thai, Lao, Burmese, Khmer and Japanese, and Korean, whose particles join their words.
fn is_unspaced(c: char) -> bool {
    is_ideograph(c)
        || matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}')
        || matches!(c, '\u{3005}'..='\u{30ff}' | '\u{ac00}'..='\u{d7af}')
}

/// The longest stretches of `text` whose characters are all of one class, other than `None`.
fn runs(text: &str, class: impl Fn(char) -> Option<bool>) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c| class(c).is_none());
        let first = class(rest.chars().next()?);
        let run;
        (run, rest) = rest.split_at(rest.find(|c| class(c) != first).unwrap_or(rest.len()));
        Some(run)
    })
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || !c.is_ascii() && is_combining_mark(c)
}

/// Visits each folded word in order. "Ida's" is `ida`, "O'Brien" is `obrien`, and `lives_in` is two words.
///
/// In a script without spaces, each pair of neighbouring characters is a word, and so is each ideograph.
pub(super) fn split(text: &str, mut visit: impl FnMut(&str)) {
    for run in runs(&fold(text), |c| (is_in_word(c) || c == '\'').then(|| is_unspaced(c))) {
        if run.starts_with(is_unspaced) {
            let mut previous = None;
            for (start, character) in run.grapheme_indices(true) {
                if character == run || character.starts_with(is_ideograph) {
                    visit(character);
                }
                if let Some(previous) = previous.replace(start) {
                    visit(&run[previous..start + character.len()]);
                }
            }
        } else if !run.contains('\'') {
            visit(run);
        } else if run.contains(is_in_word) {
            let run = run.trim_matches('\'');
            let clitics = ["'s", "'d", "'m", "'ll", "'re", "'ve"];
            visit(&clitics.iter().find_map(|clitic| run.strip_suffix(clitic)).unwrap_or(run).replace('\'', ""));
        }
    }
}

/// No English word is longer, and the stemmer is slow on what is much longer.
const LONGEST_STEMMED: usize = 40;

/// A folded word without its English ending, by Snowball's rules.
pub(super) fn stem(word: &str) -> Cow<'_, str> {
    let is_english = word.len() <= LONGEST_STEMMED && word.bytes().all(|byte| byte.is_ascii_lowercase());
    if is_english { Stemmer::create(Algorithm::English).stem(regular(word)) } else { word.into() }
}

/// The plain form of a common irregular word. A question has "did she buy", where its answer has "I bought".
#[rustfmt::skip]
fn regular(word: &str) -> &str {
    match word {
        "ate" | "eaten" => "eat", "became" => "become", "began" | "begun" => "begin", "bought" => "buy",
        "broke" | "broken" => "break", "brought" => "bring", "built" => "build", "came" => "come", "caught" => "catch",
        "children" => "child", "chose" | "chosen" => "choose", "drank" => "drink", "drew" | "drawn" => "draw",
        "drove" | "driven" => "drive", "feet" => "foot", "felt" => "feel", "flew" | "flown" => "fly",
        "forgot" | "forgotten" => "forget", "found" => "find", "gave" | "given" => "give", "got" | "gotten" => "get",
        "grew" | "grown" => "grow", "heard" => "hear", "held" => "hold", "kept" => "keep", "knew" | "known" => "know",
        "lost" => "lose", "made" => "make", "men" => "man", "met" => "meet", "paid" => "pay", "ran" => "run",
        "rode" | "ridden" => "ride", "said" => "say", "sang" | "sung" => "sing", "saw" | "seen" => "see",
        "sent" => "send", "slept" => "sleep", "sold" => "sell", "spent" => "spend", "spoke" | "spoken" => "speak",
        "swam" => "swim", "taught" => "teach", "teeth" => "tooth", "thought" => "think", "told" => "tell",
        "took" | "taken" => "take", "went" | "gone" | "goes" => "go", "women" => "woman", "won" => "win",
        "wore" | "worn" => "wear", "wrote" | "written" => "write",
        _ => word,
    }
}

/// Whether a folded word is English grammar, which says nothing of a text's subject.
#[rustfmt::skip]
pub(super) fn is_stop_word(word: &str) -> bool {
    matches!(word,
        "a" | "about" | "after" | "all" | "also" | "am" | "an" | "and" | "any" | "are" | "as" | "at" | "be" | "been"
        | "before" | "being" | "both" | "but" | "by" | "can" | "could" | "did" | "didnt" | "do" | "does" | "doesnt"
        | "doing" | "dont" | "during" | "each" | "ever" | "for" | "from" | "had" | "has" | "have" | "having" | "he"
        | "her" | "here" | "him" | "his" | "how" | "i" | "if" | "in" | "into" | "is" | "it" | "its" | "just" | "many"
        | "me" | "might" | "more" | "most" | "much" | "my" | "no" | "not" | "of" | "on" | "only" | "or" | "other"
        | "our" | "out" | "over" | "she" | "should" | "so" | "some" | "such" | "than" | "that" | "the" | "their"
        | "them" | "then" | "there" | "these" | "they" | "this" | "those" | "through" | "to" | "too" | "up" | "us"
        | "very" | "was" | "we" | "were" | "what" | "when" | "where" | "which" | "while" | "who" | "whom" | "whose"
        | "why" | "will" | "with" | "would" | "you" | "your")
}

/// Tells which texts mention a name, for erasure. It compares whole words and not stems, by which "Ann" is "Anne".
pub(crate) struct NamePattern {
    folded: String,
    words: Vec<String>,
}

impl NamePattern {
    pub fn new(name: &str) -> Self {
        let mut words = Vec::new();
        split(name, |word| words.push(word.to_owned()));
        words.sort_unstable();
        words.dedup();
        Self { folded: fold(name.trim()), words }
    }

    /// Whether `text` has all the name's words, in any order. A name with no words, such as ":-)", must be there whole.
    pub fn is_in(&self, text: &str) -> bool {
        if self.words.is_empty() {
            return !self.folded.is_empty() && fold(text).contains(&self.folded);
        }
        // Few texts even have the letters, and those need not be split.
        let folded = fold(text);
        let letters = if folded.contains('\'') { &folded.replace('\'', "") } else { &folded };
        if !self.words.iter().all(|word| letters.contains(word)) {
            return false;
        }
        let mut found = vec![false; self.words.len()];
        let mut note = |word: &str| {
            // "Annas" is Anna's, but "his" is not Hi's.
            let owner = word.strip_suffix('s').filter(|owner| owner.len() > 2);
            for form in [word].into_iter().chain(owner) {
                if let Ok(place) = self.words.binary_search_by(|word| word.as_str().cmp(form)) {
                    found[place] = true;
                }
            }
        };
        split(text, &mut note);
        // Erasure must not miss a name that is joined to something else, as in "d'Anna" and "anna1990".
        runs(&folded, |c| is_in_word(c).then(|| c.is_numeric())).for_each(&mut note);
        folded.matches(is_unspaced).for_each(&mut note);
        !found.contains(&false)
    }
}
