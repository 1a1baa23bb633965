//! Finding the candidates for a question. Every search is bounded.

use std::ops::Range;

use super::asked::{Knowledge, ResolvedQuery};
use super::candidate::{Candidate, Link, Member, MemberGroup, Path};
use crate::fact::{Fact, Name, Names, Part};
use crate::hash::FastMap;
use crate::memory::{Entry, EntryId, LongTerm, Matches};

/// This many of the newest stored answers are read, and the first of them are weighed one by one.
const STORED_READ: usize = 4096;
const STORED: usize = 128;
/// This many of the asked name's newest entries are read, for at most this many other names.
const LINKS_READ: usize = 64;
const LINKED: usize = 32;
/// Of the newest linked names, those seen most with the asked one lead on to their own newest links.
const BRIDGES_WEIGHED: usize = 16;
const BRIDGES: usize = 3;
const ONWARD_READ: usize = 32;
const ONWARD: usize = 12;
/// Of the answers in a relation's newest entries, the most seen are weighed one by one.
const COMMON_READ: usize = 256;
const COMMON: usize = 16;
/// The other stored and common answers are weighed in groups of up to this many.
const GROUP: usize = 32;
/// Marks a place among the members of groups.
const GROUPED: u32 = 1 << 31;

#[derive(Clone, Debug, Default)]
pub(super) struct Candidates {
    /// Those that are weighed one by one.
    pub list: Vec<Candidate>,
    pub groups: Vec<MemberGroup>,
    pub members: Vec<Member>,
    /// By a name's index: its place in `list` or in `members`, if it is there.
    places: Vec<u32>,
    bridges: Vec<(f32, Name, EntryId)>,
    /// The common answers of the relations asked since the memory last changed, as runs of `answers`.
    common: FastMap<(Name, bool), Range<usize>>,
    answers: Vec<Member>,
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
    pub fn invalidate(&mut self, names: &Names) {
        self.common.clear();
        self.answers.clear();
        self.answers.shrink_to(64 * COMMON_READ);
        self.places.truncate(names.bound());
        self.places.shrink_to(2 * names.bound());
    }

    #[inline]
    fn place_of(&self, name: Name) -> Option<usize> {
        let place = *self.places.get(name.index())? as usize;
        self.list.get(place).is_some_and(|candidate| candidate.name == name).then_some(place)
    }

    #[inline]
    fn member_place(&self, name: Name) -> Option<usize> {
        let place = (*self.places.get(name.index())? ^ GROUPED) as usize;
        self.members.get(place).is_some_and(|member| member.name == name).then_some(place)
    }

    /// The place of a name's value, among those of the list and then of the groups.
    pub fn value_of(&self, name: Name) -> Option<usize> {
        let group = |member| self.list.len() + self.groups.partition_point(|group| group.members.end <= member);
        self.place_of(name).or_else(|| self.member_place(name).map(group))
    }

    /// Adds a name that is not in the list to the last group, unless that is full or `is_unlike` it.
    #[inline]
    fn join(&mut self, member: Member, stored: bool, is_unlike: bool) {
        if self.member_place(member.name).is_some() {
            return;
        }
        let place = self.members.len();
        self.places[member.name.index()] = place as u32 | GROUPED;
        self.members.push(member);
        match self.groups.last_mut().filter(|group| !is_unlike && group.stored == stored && group.members.len() < GROUP)
        {
            Some(group) => (group.members.end, group.weight) = (place + 1, group.weight + member.weight),
            None => self.groups.push(MemberGroup { members: place..place + 1, weight: member.weight, stored }),
        }
    }

    #[inline]
    fn entry(&mut self, name: Name) -> &mut Candidate {
        let place = self.place_of(name).unwrap_or_else(|| {
            self.places[name.index()] = self.list.len() as u32;
            self.list.push(Candidate::new(name));
            self.list.len() - 1
        });
        &mut self.list[place]
    }

    #[inline]
    fn link(&mut self, name: Name, link: Link) {
        self.entry(name).links.iter_mut().find(|free| free.is_none()).into_iter().for_each(|free| *free = Some(link));
    }

    /// Finds the candidates.
    pub fn gather(&mut self, asked: &ResolvedQuery, known: Knowledge<'_>) {
        let (memory, pattern) = (known.memory, asked.pattern());
        self.list.clear();
        self.groups.clear();
        self.members.clear();
        self.places.resize(known.names.bound(), 0);
        let subject = pattern.part(asked.subject());
        if asked.missing == Part::Relation {
            let reversed = Fact::new(pattern.tail, pattern.relation, pattern.head).question(Part::Relation);
            for (id, entry) in memory.matches(reversed).iter().take(LINKED) {
                self.link(entry.fact.relation, Link { id, aligned: false });
            }
        } else {
            self.add_linked(asked, subject, memory);
        }
        let bridges = self.bridges(asked, known);

        let matches = memory.matches(pattern.question(asked.missing));
        let mut stored = matches.iter().take(STORED_READ).filter(|(_, entry)| !entry.outdated);
        for (id, entry) in stored.by_ref().take(STORED) {
            self.entry(entry.fact.part(asked.missing)).stored.get_or_insert(id);
        }
        let common = self.common_answers(asked, known);
        for place in common.clone().take(COMMON) {
            let Member { name, entry, .. } = self.answers[place];
            self.entry(name).example = Some(entry);
        }
        self.add_onward(asked, subject, &bridges, memory);
        self.bridges = bridges;

        self.group_stored(stored.map(|(_, entry)| entry), asked, memory.now());
        for place in common.skip(COMMON) {
            if self.place_of(self.answers[place].name).is_none() {
                self.join(self.answers[place], false, false);
            }
        }
    }

    /// A group has answers whose ages are within a factor of two.
    fn group_stored<'a>(&mut self, entries: impl Iterator<Item = &'a Entry>, asked: &ResolvedQuery, now: u64) {
        let mut last_octave = None;
        for entry in entries {
            let (name, octave) = (entry.fact.part(asked.missing), (now - entry.time_added).checked_ilog2());
            if let Some(place) = self.place_of(name) {
                self.list[place].stored.get_or_insert(entry.id);
            } else {
                let is_unlike = std::mem::replace(&mut last_octave, octave) != octave;
                self.join(Member { name, entry: entry.id, weight: 1.0 }, true, is_unlike);
            }
        }
    }

    fn add_linked(&mut self, asked: &ResolvedQuery, subject: Name, memory: &LongTerm) {
        let mut linked = 0;
        for_links(ends(memory, subject), LINKS_READ, |entry, other| {
            let name = entry.fact.part(other);
            let is_new = self.place_of(name).is_none();
            if asked.is_met_by(entry, other) {
                self.entry(name).stored.get_or_insert(entry.id);
            } else if !is_new || linked < LINKED {
                linked += usize::from(is_new);
                self.link(name, Link { id: entry.id, aligned: other == asked.missing });
            }
        });
    }

    /// The closest linked names, each with its share of the asked name's sightings and its link.
    fn bridges(&mut self, asked: &ResolvedQuery, known: Knowledge<'_>) -> Vec<(f32, Name, EntryId)> {
        let weigh = |candidate: &Candidate| {
            let link = candidate.newest_link(known.memory).filter(|_| asked.missing != Part::Relation)?;
            let pair = asked.answered(candidate.name, known.names).pair();
            Some((known.seen(pair, link).counts[1] + 0.01, candidate.name, link.id))
        };
        let mut bridges = std::mem::take(&mut self.bridges);
        bridges.clear();
        bridges.extend(self.list.iter().take(BRIDGES_WEIGHED).filter_map(weigh));
        let total: f32 = bridges.iter().map(|&(weight, ..)| weight).sum();
        bridges.sort_by(|a, b| b.0.total_cmp(&a.0));
        bridges.truncate(BRIDGES);
        bridges.iter_mut().for_each(|(weight, ..)| *weight /= total);
        bridges
    }

    fn add_onward(
        &mut self,
        asked: &ResolvedQuery,
        subject: Name,
        bridges: &[(f32, Name, EntryId)],
        memory: &LongTerm,
    ) {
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

    /// The run of `answers` with the distinct answers in the relation's newest entries, the most seen first.
    fn common_answers(&mut self, asked: &ResolvedQuery, known: Knowledge<'_>) -> Range<usize> {
        let Some(relation) = asked.relation() else { return 0..0 };
        let Self { common, answers, .. } = self;
        let run = common.entry((relation, asked.missing == Part::Tail)).or_insert_with(|| {
            let first = answers.len();
            let mut found = FastMap::with_capacity_and_hasher(COMMON_READ, Default::default());
            for (id, entry) in known.memory.with_name(Part::Relation, relation).iter().take(COMMON_READ) {
                let name = entry.fact.part(asked.missing);
                if !entry.outdated && found.insert(name, ()).is_none() {
                    let role = known.seen(asked.answered(name, known.names).role(asked.missing), entry);
                    answers.push(Member { name, entry: id, weight: role.counts[1] + 0.01 * role.counts[2] + 1e-4 });
                }
            }
            answers[first..].sort_by(|a, b| b.weight.total_cmp(&a.weight));
            first..answers.len()
        });
        run.clone()
    }
}
