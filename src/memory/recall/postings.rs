//! The documents that have one term.

/// A record's place in the index.
pub(super) type Slot = u32;

/// An entry, as postings name it. Entries are in the order of their serial numbers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Holder {
    pub serial: u64,
    pub slot: Slot,
}

/// A term's occurrence in a document.
#[derive(Clone, Copy)]
pub(super) struct Posting {
    pub holder: Holder,
    /// How often the document has the term. 0 marks a tombstone.
    pub count: u32,
    /// The document's length in words.
    pub length: u32,
}

/// A posting list, oldest first. A removal leaves a tombstone, until half the list is tombstones.
#[derive(Default)]
pub(super) struct Postings {
    list: Vec<Posting>,
    tombstones: usize,
}

impl Postings {
    pub fn len(&self) -> usize {
        self.list.len() - self.tombstones
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &Posting> {
        self.list.iter().rev().filter(|posting| posting.count > 0)
    }

    pub fn insert(&mut self, posting: Posting) {
        // Most words are in one document.
        self.list.reserve_exact(usize::from(self.list.is_empty()));
        if self.list.last().is_none_or(|last| last.holder < posting.holder) {
            return self.list.push(posting);
        }
        // It goes before any tombstone of the same holder, where `remove` will find it first.
        self.list.insert(self.place_of(posting.holder), posting);
    }

    pub fn remove(&mut self, holder: Holder) {
        let place = self.place_of(holder);
        self.list[place].count = 0;
        self.tombstones += 1;
        if 2 * self.tombstones > self.list.len() {
            self.list.retain(|posting| posting.count > 0);
            self.list.shrink_to(2 * self.list.len());
            self.tombstones = 0;
        }
    }

    fn place_of(&self, holder: Holder) -> usize {
        self.list.partition_point(|posting| posting.holder < holder)
    }
}
