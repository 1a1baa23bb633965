//! What the model is told of a candidate.

use std::array::from_fn;

use super::asked::{Knowledge, ResolvedQuery};
use super::candidate::{Candidate, LINKS_EACH};
use crate::fact::Part;
use crate::hash::mix;
use crate::memory::adaptive::model::{FeatureBatch, ModelDesign, Section};
use crate::memory::adaptive::sightings::Seen;

/// Each quantity, with the power of two at which its levels begin. There are two levels for each doubling.
/// A share is of the slow counts, unless it says otherwise.
const QUANTITIES: [(Section, i16); 25] = [
    (("fact-age", 32), 0),
    (("fact-fast", 24), -5),
    (("fact-slow", 28), -4),
    (("fact-lasting", 24), -1),
    (("fact-share", 22), -10),
    (("pair-age", 32), 0),
    (("pair-fast", 26), -5),
    (("pair-slow", 30), -4),
    (("pair-lasting", 28), -1),
    (("pair-share", 24), -11),
    (("pair-fast-share", 24), -11),
    (("role-slow", 28), -3),
    (("role-share-of-name", 24), -11),
    (("role-share-of-relation", 28), -13),
    (("name-slow", 32), -3),
    (("name-fast", 28), -4),
    (("name-age", 24), 0),
    (("path", 22), -10),
    (("path-as-asked", 22), -10),
    (("reverse-age", 32), 0),
    (("asked-slow", 32), -3),
    (("asked-fast", 28), -4),
    (("asked-role-slow", 28), -3),
    (("asked-age", 28), 0),
    (("candidates", 18), 0),
];
const COUNT: usize = QUANTITIES.len();
/// For each missing part, the kinds of candidate: by its links and whether it is stored; then an answer that is current
/// in an undeclared relation and in a single one, the asked name itself, and none.
const CURRENT: usize = 2 * (LINKS_EACH + 1);
const ITSELF: usize = CURRENT + 2;
const NONE: usize = ITSELF + 1;
const KINDS: usize = NONE + 1;
const GRADED: [Section; COUNT + 1] = {
    let (mut sections, mut i) = ([("kind", 3 * KINDS); COUNT + 1], 0);
    while i < COUNT {
        sections[i] = QUANTITIES[i].0;
        i += 1;
    }
    sections
};
/// The asked relation; a link's relation with its age; and the two relations together.
const HASHED: [Section; 3] = [("asked", 512), ("link", 1024), ("asked-and-link", 1024)];

pub(super) const DESIGN: ModelDesign = ModelDesign { name: "predictor", graded: &GRADED, hashed: &HASHED };
pub(super) const TERMS: usize = 12;

/// The first row of each section, the graded and then the hashed.
const STARTS: [usize; COUNT + 1 + HASHED.len()] = {
    let (mut starts, mut i) = ([0; _], 1);
    while i < starts.len() {
        starts[i] = starts[i - 1] + if i <= GRADED.len() { GRADED[i - 1].1 } else { HASHED[i - 1 - GRADED.len()].1 };
        i += 1;
    }
    starts
};

/// For each quantity: what turns its leading bits into a row, and its first and last row.
const GRADING: [[i16; COUNT]; 3] = {
    let (mut grading, mut i) = ([[0; COUNT]; 3], 0);
    while i < COUNT {
        let (((_, rows), least), start) = (QUANTITIES[i], STARTS[i] as i16);
        (grading[0][i], grading[1][i], grading[2][i]) = (start + 1 - 2 * (127 + least), start, start + rows as i16 - 1);
        i += 1;
    }
    grading
};

/// The row of a section of [`HASHED`] for these words.
#[inline(always)]
fn hashed(section: usize, high: u32, low: u32) -> u16 {
    (STARTS[GRADED.len() + section] + mix(u64::from(high) << 32 | u64::from(low)) as usize % HASHED[section].1) as u16
}

/// What holds for every candidate of one question.
pub(super) struct Context<'a> {
    asked: &'a ResolvedQuery,
    known: Knowledge<'a>,
    /// The counts of the asked name, of it in the asked role, and of the relation.
    subject: Seen,
    role: Seen,
    relation: Seen,
    candidates: usize,
    /// Whether the relation is declared `single`.
    single: bool,
}

impl<'a> Context<'a> {
    pub fn new(asked: &'a ResolvedQuery, known: Knowledge<'a>, candidates: usize) -> Self {
        let (digests, part) = (asked.digests, asked.subject());
        let keys = [digests.name(part), digests.role(part), digests.name(Part::Relation)];
        let [subject, role, relation] = keys.map(|key| known.sightings.get(key, known.memory.now()));
        let single = asked.relation().is_some_and(|relation| known.memory.declared(known.names, relation).single);
        Self { asked, known, subject, role: role.at_most(subject).at_most(relation), relation, candidates, single }
    }

    /// The asked relation with its direction.
    #[inline]
    fn asked_word(&self) -> u32 {
        self.asked.digests.0[Part::Relation as usize] ^ self.asked.missing as u32
    }

    /// `own` has all of the quantities but the question's.
    #[inline(always)]
    fn push(&self, batch: &mut FeatureBatch<f32, TERMS>, own: [f32; COUNT - 5], kind: usize, terms: [f32; TERMS]) {
        let Self { subject, role, .. } = self;
        let shared = [subject.counts[1], subject.counts[0], role.counts[1], subject.idle, self.candidates as f32];
        let mut quantities = [0.0; COUNT];
        quantities[..own.len()].copy_from_slice(&own);
        quantities[own.len()..].copy_from_slice(&shared);
        let ([offsets, firsts, lasts], mut rows) = (&GRADING, [0; COUNT + 2]);
        for i in 0..COUNT {
            rows[i] = ((quantities[i].to_bits() >> 22) as i16 + offsets[i]).max(firsts[i]).min(lasts[i]) as u16;
        }
        rows[COUNT] = (STARTS[COUNT] + self.asked.missing as usize * KINDS + kind) as u16;
        rows[COUNT + 1] = hashed(0, self.asked_word(), 0);
        batch.push(&rows, terms);
    }

    /// Describes the answer being none of the candidates.
    pub fn describe_none(&self, batch: &mut FeatureBatch<f32, TERMS>) {
        self.push(batch, [0.0; COUNT - 5], NONE, from_fn(|i| if i == TERMS - 1 { 0.5 } else { 0.0 }));
    }

    /// Describes a candidate that stands for `count` like it. The counts of a fact and of a pair are used only while
    /// an entry bears them out.
    #[inline]
    pub fn describe(&self, candidate: &Candidate, count: f32, batch: &mut FeatureBatch<f32, TERMS>) {
        let (Knowledge { memory, names, sightings }, missing) = (self.known, self.asked.missing);
        let (answered, now) = (self.asked.answered(candidate.name, names), memory.now());
        let stored = candidate.stored.and_then(|id| memory.get(id));
        let fact = stored.map_or(Seen::NONE, |entry| self.known.seen(answered.fact(), entry));
        let pair = candidate.newest_link(memory).map_or(Seen::NONE, |link| self.known.seen(answered.pair(), link));
        let name = sightings.get(answered.name(missing), now);
        let role = sightings.get(answered.role(missing), now).at_most(name);
        let [path, path_as_asked] = candidate.path.map_or([0.0; 2], |path| [path.weight, path.weight_as_asked]);

        let (mut link_rows, mut links, mut reverse_age) = ([0; 2 * LINKS_EACH], 0, f32::INFINITY);
        for (link, entry) in candidate.links.iter().map_while(|link| Some(((*link)?, memory.get((*link)?.id)?))) {
            let (relation, age) = (names.digest(entry.fact.relation) as u32, now - entry.time_added);
            let word = relation ^ u32::from(link.aligned == (missing == Part::Tail));
            link_rows[2 * links] = hashed(1, word, [1, 4, 24].into_iter().filter(|&limit| age > limit).count() as u32);
            link_rows[2 * links + 1] = hashed(2, word, self.asked_word());
            links += 1;
            if relation == answered.0[Part::Relation as usize] {
                reverse_age = reverse_age.min(age as f32);
            }
        }

        let ([fact_fast, fact_slow, fact_lasting], [pair_fast, pair_slow, pair_lasting]) = (fact.counts, pair.counts);
        let popularity = role.counts[1] / (self.relation.counts[1] + 1.0);
        // How much of what is known of the name is in this role.
        let fit = (role.counts[2] + 0.3) / (name.counts[2] + 2.0);
        let own = [
            fact.idle,
            fact_fast,
            fact_slow,
            fact_lasting,
            fact_slow / (self.role.counts[1] + 0.5),
            pair.idle,
            pair_fast,
            pair_slow,
            pair_lasting,
            pair_slow / (self.subject.counts[1] + 0.5),
            pair_fast / (self.subject.counts[0] + 0.5),
            role.counts[1],
            fit,
            popularity,
            name.counts[1],
            name.counts[0],
            name.idle,
            path,
            path_as_asked,
            reverse_age,
        ];
        let is_loop = answered.0[Part::Head as usize] == answered.0[Part::Tail as usize];
        let kind = match stored {
            Some(entry) if !entry.many && memory.is_current(entry) => CURRENT + usize::from(self.single),
            None if is_loop => ITSELF,
            _ => 2 * links + usize::from(stored.is_some()),
        };
        // This is as much as the counts could give any other, so what `ask` would say leads until feedback says otherwise.
        let lead = 1.0 + self.subject.counts[0] + 0.3 * self.subject.counts[1] + 0.03 * self.subject.counts[2];
        let terms = [
            fact_fast,
            0.3 * fact_slow,
            0.03 * fact_lasting,
            0.1 * f32::from(stored.is_some()),
            2.0 * lead * f32::from(kind == CURRENT),
            6.0 * lead * f32::from(kind == CURRENT + 1),
            0.5 * fit * pair_fast,
            0.15 * fit * pair_slow,
            0.3 * popularity,
            0.1 * path,
            0.001,
            0.0,
        ];
        self.push(batch, own, kind, terms.map(|term| count * term));
        batch.bags.extend_last(link_rows[..2 * links].iter().copied());
    }
}
