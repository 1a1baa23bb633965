//! Which column is which.

use std::str::FromStr;

use super::lines::Position;
use crate::error::{ensure, unknown};
use crate::message::Piece::{Key, Setting};
use crate::message::{Message, message};
use crate::{Error, Result};

pub(super) const ROLES: [&str; 7] = ["head", "relation", "tail", "time", "kind", "episode", "until"];
const ALIASES: [&[&str]; ROLES.len()] = [
    &["subject"],
    &["predicate"],
    &["object"],
    &["timestamp", "date"],
    &[],
    &[],
    &["valid_until", "expires", "expires_at"],
];

/// The column of each of [`ROLES`]. Only the first four must be there.
pub(super) type Places = [Option<usize>; ROLES.len()];

/// `fault`, with the mend for a header that lacks a column.
pub(super) fn name_the_columns(fault: String) -> Message {
    message![
        fault,
        " name the columns, as in ",
        Setting("columns", "head=user,relation=action,tail=item,time=day".into())
    ]
}

/// Other headers for a log's columns. It parses from `head=user,relation=action,…`; `kind=`,
/// `episode=` or `until=` says that there is no such column.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Columns([Option<String>; ROLES.len()]);

impl FromStr for Columns {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let mut columns = Self::default();
        for pair in text.split(',') {
            let Some((role, header)) = pair.split_once('=') else {
                return Err(Error::Invalid(format!("{pair:?} is not ROLE=HEADER, as in head=user")));
            };
            columns.set(role, header)?;
        }
        Ok(columns)
    }
}

impl Columns {
    /// Names the header of one role's column. An empty one says that there is no such column.
    pub fn set(&mut self, role: &str, header: &str) -> Result<()> {
        let index = ROLES.iter().position(|known| known.eq_ignore_ascii_case(role.trim()));
        let slot = &mut self.0[index.ok_or_else(|| unknown("column", role, &ROLES))?];
        ensure!(slot.is_none(), "{role} is named twice; name it once");
        *slot = Some(header.trim().to_lowercase());
        Ok(())
    }

    /// The places of the cells that could head a role's column.
    fn candidates(&self, role: usize, header: &[String]) -> Vec<usize> {
        let find = |name: &str| -> Vec<usize> {
            (0..header.len()).filter(|&i| !name.is_empty() && header[i].to_lowercase() == name).collect()
        };
        if let Some(name) = &self.0[role] {
            return find(name);
        }
        let usual = [ROLES[role]].into_iter().chain(ALIASES[role].iter().copied());
        let free = usual.filter(|name| !self.0.iter().flatten().any(|given| given == name));
        free.map(find).find(|places| !places.is_empty()).unwrap_or_default()
    }

    /// Whether the user said which column is the kind, or that none is.
    pub(super) fn settles_kind(&self) -> bool {
        self.0[4].is_some()
    }

    /// The columns that `header` must have and does not. All but the first four are needed only if named.
    pub(super) fn missing(&self, header: &[String]) -> Vec<&str> {
        let needed =
            (0..ROLES.len()).filter(|&role| role < 4 || self.0[role].as_ref().is_some_and(|name| !name.is_empty()));
        let missing = needed.filter(|&role| self.candidates(role, header).is_empty());
        missing.map(|role| self.0[role].as_deref().unwrap_or(ROLES[role])).collect()
    }

    /// The column of each of [`ROLES`] under the header at `position`.
    pub(super) fn places(&self, position: Position, header: &[String]) -> Result<Places> {
        let mut places = Places::default();
        for (role, name) in ROLES.iter().enumerate() {
            let found = self.candidates(role, header);
            ensure!(found.len() <= 1, "{position}: two columns could be the {name}; rename one");
            let Some(&place) = found.first() else { continue };
            if places.contains(&Some(place)) {
                let fault = format!(" gives {:?} two roles; give it one", header[place]);
                return Err(Error::Setting(message![Key("columns"), fault]));
            }
            places[role] = Some(place);
        }
        let place_of = |name: &str| header.iter().position(|cell| cell.eq_ignore_ascii_case(name));
        let has_both = places[3] == place_of("time") && place_of("date").is_some_and(|at| !places.contains(&Some(at)));
        if has_both && self.0[3].is_none() {
            let fault = format!("{position}: there is both a date and a time column; join them, or pick one, as in ");
            return Err(Error::Setting(message![fault, Setting("columns", "time=date".into())]));
        }
        let is_free = |place: &usize| !places.contains(&Some(*place));
        let like_episode = (0..header.len()).filter(is_free).find(|&place| is_like_episode(&header[place]));
        if let Some(place) = like_episode.filter(|_| places[5].is_none() && self.0[5].is_none()) {
            let fault = format!("{position}: the column {:?} may mark episodes; if so, pass ", header[place]);
            let [named, ignored] = [&*header[place], ""].map(|name| Setting("columns", format!("episode={name}")));
            return Err(Error::Setting(message![fault, named, ", and if not, ", ignored]));
        }
        Ok(places)
    }
}

/// Whether a header is such as `episode_id` or `Episode #`. To pass over it would merge the episodes.
fn is_like_episode(header: &str) -> bool {
    let letters = header.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
    let endings = ["", "s", "id", "idx", "index", "name", "no", "nr", "num", "number"];
    letters.strip_prefix("episode").is_some_and(|ending| endings.contains(&ending))
}
