//! The inverted index. Its documents are each entry's fact, with its date, and each distinct source.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;

use super::dates::{date_words, tells_time};
use super::lexicon::{Bag, Field, Lexicon, Term};
use super::postings::{Holder, Slot};
use super::rank::PARAGRAPH;
use super::search::Tally;
use super::slab::{Slab, is_sparse};
use super::words::{is_stop_word, split, stem};
use crate::memory::{Entry, EntryId, Time};

/// Room for this many words spares most documents a reallocation.
const USUAL_WORDS: usize = 32;

/// An entry, with what the memory holds beside it.
pub(crate) struct Described<'a> {
    pub entry: &'a Entry,
    pub names: [&'a str; 3],
    pub source: Option<&'a Arc<str>>,
}

/// What the index knows of an entry.
pub(super) struct Record {
    pub id: EntryId,
    pub serial: u64,
    pub step: u64,
    pub at: Time,
    /// The terms of its date.
    pub date: Option<[Term; 3]>,
    pub fact: Bag,
    /// The head's terms, less stop words unless it has no others.
    pub head: Box<[Term]>,
    head_is_stop_words: bool,
    /// The relation's terms, likewise.
    pub relation: Box<[Term]>,
    pub tells_time: bool,
    pub source: Option<u32>,
    /// The entries that came just before and after it.
    pub previous: Option<Slot>,
    pub next: Option<Slot>,
}

pub(super) struct Source {
    text: Arc<str>,
    pub bag: Bag,
    pub tells_time: bool,
    /// Whether it has a question, which the next step may answer.
    pub asks: bool,
    /// Its entries, oldest first.
    pub holders: VecDeque<Holder>,
    /// The entry that its postings name. Once [settled](TextIndex::settle), that is the newest.
    pub posted: Holder,
}

/// Where each word occurs. It holds no [`Name`](crate::fact::Name), since those are renumbered.
#[derive(Default)]
pub(crate) struct TextIndex {
    pub(super) lexicon: Lexicon,
    pub(super) records: Slab<Record>,
    pub(super) slots: HashMap<EntryId, Slot>,
    newest: Option<Slot>,
    pub(super) sources: Slab<Source>,
    sources_by_text: HashMap<Arc<str>, u32>,
    /// The sources whose holders have changed since [`Self::settle`].
    unsettled: Vec<u32>,
    /// The source that was added last, which a step's other entries find without reading its text.
    latest_source: Option<(Arc<str>, u32)>,
    /// For each [`Field`], the sum of its documents' lengths.
    pub(super) lengths: [u64; 2],
    /// How many entries have a head that is made of stop words. Mostly none has.
    pub(super) stop_word_heads: usize,
    /// Room for a search's scores, by slot. All are zero between searches.
    pub(super) tallies: Vec<Tally>,
}

impl TextIndex {
    /// An index of these entries, which come oldest first.
    pub fn new<'a>(entries: impl Iterator<Item = Described<'a>>) -> Self {
        let mut index = Self::default();
        index.lexicon.cache = Some(HashMap::default());
        entries.for_each(|entry| index.push(entry));
        index.lexicon.cache = None;
        index.settle();
        index
    }

    /// Adds an entry as the newest.
    pub fn push(&mut self, Described { entry, names: [head, relation, tail], source }: Described<'_>) {
        let mut terms = Vec::with_capacity(USUAL_WORDS);
        let (head, head_is_stop_words) = self.read_name(head, &mut terms);
        let (relation, _) = self.read_name(relation, &mut terms);
        let tells_time = self.read(tail, &mut terms);
        let length = terms.len();
        let date = self.read_date(entry.at);
        terms.extend(date.iter().flatten());
        if head_is_stop_words {
            self.stop_word_heads += 1;
            head.iter().for_each(|&term| self.lexicon.stems[term].heads += 1);
        }
        let record = Record {
            id: entry.id,
            serial: entry.serial,
            step: entry.time_added,
            at: entry.at,
            date,
            fact: Bag::new(terms, length),
            head,
            head_is_stop_words,
            relation,
            tells_time,
            source: None,
            previous: self.newest,
            next: None,
        };
        let slot = self.records.insert(record);
        self.slots.insert(entry.id, slot);
        if let Some(previous) = self.newest.replace(slot) {
            self.records[previous].next = Some(slot);
        }
        self.lengths[Field::Fact as usize] += length as u64;
        let holder = Holder { serial: entry.serial, slot };
        self.lexicon.post(&self.records[slot].fact, Field::Fact, holder);
        self.records[slot].source = source.map(|text| self.hold_source(text, holder));
    }

    /// Appends a text's terms, and says whether it tells a time.
    fn read(&mut self, text: &str, terms: &mut Vec<Term>) -> bool {
        let mut has_time = false;
        split(text, |word| {
            has_time |= tells_time(word);
            terms.push(self.lexicon.intern(word));
        });
        has_time
    }

    /// The terms of a time's date in UTC, which are mostly those of the entry before.
    fn read_date(&mut self, at: Time) -> Option<[Term; 3]> {
        let date = |time: Time| time.utc().map(|time| time.date_naive());
        match self.newest.map(|slot| &self.records[slot]) {
            Some(newest) if date(newest.at) == date(at) => newest.date,
            _ => Some(date_words(date(at)?).map(|word| self.lexicon.intern(&word))),
        }
    }

    /// Appends a name's terms. It gives those that stand for the name, and whether they are stop words.
    fn read_name(&mut self, name: &str, terms: &mut Vec<Term>) -> (Box<[Term]>, bool) {
        let start = terms.len();
        let mut telling = Vec::new();
        split(name, |word| {
            let term = self.lexicon.intern(word);
            terms.push(term);
            telling.extend((!is_stop_word(word)).then_some(term));
        });
        if telling.is_empty() { (terms[start..].into(), true) } else { (telling[..].into(), false) }
    }

    /// Gives an entry a source, which is read only if no other entry has the same text.
    fn hold_source(&mut self, text: &Arc<str>, holder: Holder) -> u32 {
        let latest = self.latest_source.take().filter(|(latest, _)| Arc::ptr_eq(latest, text));
        let known = latest.map(|(_, source)| source).or_else(|| self.sources_by_text.get(text).copied());
        self.unsettled.extend(known);
        let source = known.unwrap_or_else(|| self.add_source(text, holder));
        self.sources[source].holders.push_back(holder);
        self.latest_source = Some((text.clone(), source));
        source
    }

    fn add_source(&mut self, text: &Arc<str>, posted: Holder) -> u32 {
        let mut terms = Vec::with_capacity(USUAL_WORDS);
        let tells_time = self.read(text, &mut terms);
        let length = terms.len();
        let bag = Bag::new(terms, length);
        self.lexicon.post(&bag, Field::Source, posted);
        self.lengths[Field::Source as usize] += length as u64;
        let asks = text.contains(['?', '？', '؟']);
        let holders = VecDeque::with_capacity(1);
        let source = self.sources.insert(Source { text: text.clone(), bag, tells_time, asks, holders, posted });
        self.sources_by_text.insert(text.clone(), source);
        source
    }

    /// Removes an entry, if it is there.
    pub fn remove(&mut self, id: EntryId) {
        self.remove_source(id);
        let Some(slot) = self.slots.remove(&id) else { return };
        let record = self.records.remove(slot);
        if let Some(previous) = record.previous {
            self.records[previous].next = record.next;
        }
        match record.next {
            Some(next) => self.records[next].previous = record.previous,
            None => self.newest = record.previous,
        }
        if record.head_is_stop_words {
            self.stop_word_heads -= 1;
            record.head.iter().for_each(|&term| self.lexicon.stems[term].heads -= 1);
        }
        self.lengths[Field::Fact as usize] -= u64::from(record.fact.length);
        self.lexicon.withdraw(&record.fact, Field::Fact, Holder { serial: record.serial, slot });
    }

    /// Takes an entry's source from it.
    pub fn remove_source(&mut self, id: EntryId) {
        let Some(&slot) = self.slots.get(&id) else { return };
        let Some(source) = self.records[slot].source.take() else { return };
        let holders = &mut self.sources[source].holders;
        holders.remove(holders.partition_point(|holder| holder.serial < self.records[slot].serial));
        self.unsettled.push(source);
    }

    /// Ends a run of changes: posts each source under its newest entry, and drops those that have none.
    pub fn settle(&mut self) {
        self.latest_source = None;
        let mut unsettled = std::mem::take(&mut self.unsettled);
        // In this order, postings are mostly appended.
        unsettled.sort_unstable_by_key(|&number| (self.sources[number].holders.back().copied(), number));
        unsettled.dedup();
        for number in unsettled {
            let source = &mut self.sources[number];
            if source.holders.capacity() > 4 * source.holders.len() {
                source.holders.shrink_to_fit();
            }
            match source.holders.back() {
                Some(&newest) if newest == source.posted => {}
                Some(&newest) => {
                    self.lexicon.post(&source.bag, Field::Source, newest);
                    self.lexicon.withdraw(&source.bag, Field::Source, std::mem::replace(&mut source.posted, newest));
                }
                None => {
                    let source = self.sources.remove(number);
                    self.sources_by_text.remove(&source.text);
                    self.lengths[Field::Source as usize] -= u64::from(source.bag.length);
                    self.lexicon.withdraw(&source.bag, Field::Source, source.posted);
                }
            }
        }
    }

    /// Whether most of its space is vacant. Building it afresh then costs less than vacating that did.
    pub fn is_sparse(&self) -> bool {
        let stems = &self.lexicon.stems;
        is_sparse(self.records.len() + stems.len(), self.records.bound() + stems.bound())
    }

    /// How much a text would add: over its distinct stems but for stop words, `Σ ln((n + 2) / (df + 1)) / ln(n + 2)`,
    /// where `df` of the `n` entries have the stem. A new stem adds 1, and one that is everywhere next to nothing.
    ///
    /// A text that is there already adds nothing. A long one has its sum divided by the root of its [`PARAGRAPH`]s, since
    /// any long text has rare words, and few of them are what it will be wanted for.
    pub fn novelty(&self, text: &str) -> f32 {
        if self.sources_by_text.contains_key(text) {
            return 0.0;
        }
        let entries = self.records.len() as f32;
        let mut seen = foldhash::HashSet::default();
        let mut words = 0.0;
        let mut sum = 0.0;
        split(text, |word| {
            words += 1.0;
            if !is_stop_word(word) && seen.insert(stem(word).into_owned()) {
                let documents = self.lexicon.get(word).map_or(0, |term| self.lexicon.stems[term].documents());
                sum += libm::logf((entries + 2.0) / ((documents as f32).min(entries) + 1.0));
            }
        });
        sum / libm::logf(entries + 2.0) / f32::max(words / PARAGRAPH, 1.0).sqrt()
    }
}
