//! The names that could answer a question, and the entries that suggest each. Every search is bounded.

use std::ops::Range;

use super::super::sightings::{Digests, Seen, Sightings};
use crate::fact::{Fact, Name, Names, Part};
use crate::hash::FastMap;
use crate::memory::{Entry, EntryId, LongTerm, Matches, Query};

/// At least this many of the newest stored answers are candidates.
pub(super) const STORED: usize = 128;
/// This many of the asked name's newest entries are read, for at most this many other names.
const LINKS_READ: usize = 64;
const LINKED: usize = 32;
/// The newest of the entries between two names that describe them.
pub(super) const LINKS_EACH: usize = 4;
/// Of the newest linked names, those seen most with the asked one lead on to their own newest links.
const BRIDGES_WEIGHED: usize = 16;
const BRIDGES: usize = 3;
const ONWARD_READ: usize = 32;
const ONWARD: usize = 12;
/// Of the answers in a relation's newest entries, the most seen are candidates whoever is asked about.
const COMMON_READ: usize = 256;
const COMMON: usize = 16;

/// A question, whose names the memory may lack.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Asked {
    pub(super) missing: Part,
    /// By part.
    names: [Option<Name>; 3],
    pub(super) digests: Digests,
}

impl Asked {
    pub fn new(query: Query<'_>, names: &Names) -> Self {
        let found = query.parts().map(|text| text.map_or((None, 0), |text| names.find(text)));
        let digests = Digests(found.map(|(_, digest)| digest as u32));
        Self { missing: query.missing(), names: found.map(|(name, _)| name), digests }
    }

    /// The part that holds the name asked about.
    pub(super) fn subject(&self) -> Part {
        if self.missing == Part::Head { Part::Tail } else { Part::Head }
    }

    /// The fact that `answer` asserts.
    #[inline]
    pub(super) fn answered(&self, answer: Name, names: &Names) -> Digests {
        let mut fact = self.digests;
        fact.0[self.missing as usize] = names.digest(answer) as u32;
        fact
    }

    /// Whether `entry` has the asked relation, and `part` is the missing one.
    #[inline]
    fn is_met_by(&self, entry: &Entry, part: Part) -> bool {
        (part == self.missing) & (Some(entry.fact.relation) == self.names[Part::Relation as usize])
    }

    fn pattern(&self) -> Fact {
        let [head, relation, tail] = self.names.map(|name| name.unwrap_or(Name::BLANK));
        Fact::new(head, relation, tail)
    }
}

/// An entry that has the asked name at one end.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub id: EntryId,
    /// Whether the asked name is at the same end of it as of the question.
    pub aligned: bool,
}

/// How a name is reached through the asked name's closest ones.
#[derive(Clone, Copy, Debug)]
pub(super) struct Path {
    /// The first two entries that led to it.
    pub entries: [EntryId; 2],
    /// The probability of a walk of two links ending there, and of doing so by the asked relation.
    pub weight: f32,
    pub weight_as_asked: f32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Candidate {
    pub name: Name,
    /// The entry that gives this very answer.
    pub stored: Option<EntryId>,
    /// Other entries between it and the asked name, newest first.
    pub links: [Option<Link>; LINKS_EACH],
    pub path: Option<Path>,
    /// An entry that gives this answer of another name.
    pub example: Option<EntryId>,
}

impl Candidate {
    /// The entries behind it, the most direct first.
    pub fn evidence(&self) -> Vec<EntryId> {
        let direct: Vec<_> = self.stored.into_iter().chain(self.links.iter().flatten().map(|link| link.id)).collect();
        if !direct.is_empty() {
            return direct;
        }
        let mut entries = self.path.map_or_else(Vec::new, |path| path.entries.to_vec());
        entries.extend(self.example.filter(|example| !entries.contains(example)));
        entries
    }

    /// The newest entry between it and the asked name, of those found.
    #[inline]
    pub fn newest_link<'a>(&self, memory: &'a LongTerm) -> Option<&'a Entry> {
        let ids = [self.stored, self.links[0].map(|link| link.id)];
        ids.into_iter().filter_map(|id| memory.get(id?)).max_by_key(|entry| entry.serial)
    }
}

/// What the candidates are looked for in.
#[derive(Clone, Copy)]
pub(super) struct Ground<'a> {
    pub memory: &'a LongTerm,
    pub names: &'a Names,
    pub sightings: &'a Sightings,
}

impl Ground<'_> {
    /// The counts of a key that `entry` has.
    #[inline(always)]
    pub fn seen(&self, key: u32, entry: &Entry) -> Seen {
        let now = self.memory.now();
        self.sightings.at_least(key, (now - entry.time_added) as f32, now)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Candidates {
    pub list: Vec<Candidate>,
    /// By a name's index: its place in `list`, if it is there.
    places: Vec<u32>,
    weighed: Vec<(f32, Name, EntryId)>,
    /// The common answers of the relations asked since the memory last changed, as runs of `answers`.
    common: FastMap<(Name, bool), Range<usize>>,
    answers: Vec<(Name, EntryId)>,
}

/// Visits the newest `most` entries of a name's two [`ends`], newest first, each with the part at the other end.
#[inline(always)]
fn for_links<'a>(ends: [Matches<'a>; 2], most: usize, mut visit: impl FnMut(&'a Entry, Part)) {
    let mut walks = ends.map(Matches::iter);
    let mut next = walks.each_mut().map(|walk| walk.next().map(|(_, entry)| entry));
    for _ in 0..most {
        let serials = next.map(|entry| entry.map_or(0, |entry| entry.serial + 1));
        let end = usize::from(serials[1] > serials[0]);
        let Some(entry) = next[end] else { return };
        next[end] = walks[end].next().map(|(_, entry)| entry);
        // An outdated tail is held by its pin, and is known to be wrong.
        if !entry.outdated {
            visit(entry, [Part::Tail, Part::Head][end]);
        }
    }
}

/// The entries with `name` as their head, and those with it as their tail.
#[inline]
fn ends(memory: &LongTerm, name: Name) -> [Matches<'_>; 2] {
    [Part::Head, Part::Tail].map(|part| memory.with_name(part, name))
}

impl Candidates {
    /// Forgets what held of the memory as it was.
    pub fn outdate(&mut self, names: &Names) {
        self.common.clear();
        self.answers.clear();
        self.places.truncate(names.bound());
        self.places.shrink_to(2 * names.bound());
    }

    #[inline]
    pub fn place_of(&self, name: Name) -> Option<usize> {
        let place = *self.places.get(name.index())? as usize;
        self.list.get(place).is_some_and(|candidate| candidate.name == name).then_some(place)
    }

    #[inline]
    fn entry(&mut self, name: Name) -> &mut Candidate {
        let place = self.place_of(name).unwrap_or_else(|| {
            self.places[name.index()] = self.list.len() as u32;
            self.list.push(Candidate { name, stored: None, links: [None; LINKS_EACH], path: None, example: None });
            self.list.len() - 1
        });
        &mut self.list[place]
    }

    #[inline]
    fn link(&mut self, name: Name, link: Link) {
        self.entry(name).links.iter_mut().find(|free| free.is_none()).into_iter().for_each(|free| *free = Some(link));
    }

    /// Finds the candidates, with up to `stored` of the answers that are stored.
    pub fn gather(&mut self, asked: &Asked, ground: Ground<'_>, stored: usize) {
        let (memory, pattern) = (ground.memory, asked.pattern());
        self.list.clear();
        self.places.resize(ground.names.bound(), 0);
        if asked.missing == Part::Relation {
            let reversed = Fact::new(pattern.tail, pattern.relation, pattern.head).question(Part::Relation);
            for (id, entry) in memory.matches(reversed).iter().take(LINKED) {
                self.link(entry.fact.relation, Link { id, aligned: false });
            }
            return self.add_stored(asked, memory, stored);
        }
        let subject = pattern.part(asked.subject());
        self.add_linked(asked, subject, memory);
        self.weigh_bridges(asked, ground);
        self.add_stored(asked, memory, stored);
        let bridges = std::mem::take(&mut self.weighed);
        self.add_common(asked, ground);
        self.add_onward(asked, subject, &bridges, memory);
        self.weighed = bridges;
    }

    fn add_stored(&mut self, asked: &Asked, memory: &LongTerm, most: usize) {
        for (id, entry) in memory.matches(asked.pattern().question(asked.missing)).iter().take(most) {
            if !entry.outdated {
                self.entry(entry.fact.part(asked.missing)).stored.get_or_insert(id);
            }
        }
    }

    fn add_linked(&mut self, asked: &Asked, subject: Name, memory: &LongTerm) {
        for_links(ends(memory, subject), LINKS_READ, |entry, other| {
            let (name, aligned) = (entry.fact.part(other), other == asked.missing);
            if asked.is_met_by(entry, other) {
                self.entry(name).stored.get_or_insert(entry.id);
            } else if self.list.len() < LINKED || self.place_of(name).is_some() {
                self.link(name, Link { id: entry.id, aligned });
            }
        });
    }

    /// Leaves in `weighed` the closest linked names, each with its share of the asked name's sightings.
    fn weigh_bridges(&mut self, asked: &Asked, ground @ Ground { memory, names, .. }: Ground<'_>) {
        let weigh = |candidate: &Candidate| {
            let (link, pair) = (candidate.newest_link(memory)?, asked.answered(candidate.name, names).pair());
            Some((ground.seen(pair, link).counts[1] + 0.01, candidate.name, link.id))
        };
        self.weighed.clear();
        self.weighed.extend(self.list.iter().take(BRIDGES_WEIGHED).filter_map(weigh));
        let total: f32 = self.weighed.iter().map(|&(weight, ..)| weight).sum();
        self.weighed.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.weighed.truncate(BRIDGES);
        self.weighed.iter_mut().for_each(|(weight, ..)| *weight /= total);
    }

    fn add_onward(&mut self, asked: &Asked, subject: Name, bridges: &[(f32, Name, EntryId)], memory: &LongTerm) {
        let known = self.list.len();
        for &(share, bridge, first) in bridges {
            let ends = ends(memory, bridge);
            let weight = share / ((ends[0].len() + ends[1].len()).min(ONWARD_READ) + 2) as f32;
            for_links(ends, ONWARD_READ, |entry, other| {
                if entry.fact.part(other) != subject {
                    let unused = Path { entries: [first, entry.id], weight: 0.0, weight_as_asked: 0.0 };
                    let path = self.entry(entry.fact.part(other)).path.get_or_insert(unused);
                    path.weight += weight;
                    path.weight_as_asked += weight * f32::from(asked.is_met_by(entry, other));
                }
            });
        }
        if self.list.len() > known + ONWARD {
            // Strengths are positive, and so in the order of their bits. Of equal ones, the first found stays.
            let strength = |path: Path| (path.weight + 3.0 * path.weight_as_asked).to_bits();
            let mut order = [0; BRIDGES * ONWARD_READ];
            let order = &mut order[..self.list.len() - known];
            for (place, (key, candidate)) in order.iter_mut().zip(&self.list[known..]).enumerate() {
                *key = u64::from(!candidate.path.map_or(0, strength)) << 32 | place as u64;
            }
            let (strongest, ..) = order.select_nth_unstable(ONWARD);
            strongest.sort_unstable_by_key(|&key| key as u32);
            for (place, &key) in (known..).zip(&*strongest) {
                self.list[place] = self.list[known + key as u32 as usize];
                self.places[self.list[place].name.index()] = place as u32;
            }
            self.list.truncate(known + ONWARD);
        }
    }

    fn add_common(&mut self, asked: &Asked, ground @ Ground { memory, names, .. }: Ground<'_>) {
        let Some(relation) = asked.names[Part::Relation as usize] else { return };
        let run = self.common.entry((relation, asked.missing == Part::Tail)).or_insert_with(|| {
            let newest = memory.with_name(Part::Relation, relation).iter().take(COMMON_READ);
            let weigh = |(id, entry): (_, &Entry)| {
                let name = entry.fact.part(asked.missing);
                let role = asked.answered(name, names).role(asked.missing);
                (ground.seen(role, entry).counts[1], name, id)
            };
            let mut weighed: Vec<_> = newest.filter(|(_, entry)| !entry.outdated).map(weigh).collect();
            weighed.sort_by(|a, b| b.0.total_cmp(&a.0));
            let first = self.answers.len();
            for (_, name, id) in weighed {
                if self.answers.len() < first + COMMON && self.answers[first..].iter().all(|&(other, _)| other != name)
                {
                    self.answers.push((name, id));
                }
            }
            first..self.answers.len()
        });
        for place in run.clone() {
            let (name, example) = self.answers[place];
            self.entry(name).example = Some(example);
        }
    }
}
