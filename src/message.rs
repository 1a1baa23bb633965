//! Text that names settings. Each front end spells them in its own way, so none rewrites a message.

/// Words, with the settings that they name kept apart.
pub type Message = Vec<Piece>;

/// A part of a [`Message`]. It prints in the spelling for a Rust caller.
#[derive(Clone, Debug)]
pub enum Piece {
    /// Text to show as it is. It may quote the user.
    Text(String),
    /// A setting's key as it is declared, such as `time-format`.
    Key(&'static str),
    /// A key with a value.
    Setting(&'static str, String),
    /// What parts two settings that are to be given together.
    Separator,
}

impl std::fmt::Display for Piece {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Text(text) => f.write_str(text),
            Self::Key(key) => write!(f, "`{}`", key.replace('-', "_")),
            Self::Setting(key, value) => write!(f, "{} = {value:?}", Self::Key(key)),
            Self::Separator => f.write_str(", "),
        }
    }
}

impl<T: Into<String>> From<T> for Piece {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

/// A [`Message`] of strings and pieces: `message!["pass ", Key("step")]`.
macro_rules! message {
    ($($piece:expr),+ $(,)?) => { vec![$($crate::Piece::from($piece)),+] };
}
pub(crate) use message;
