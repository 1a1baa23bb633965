//! Enums that users spell as one word.

/// Declares an enum with `ALL`, `name`, `Display` and a `FromStr` whose error lists the choices.
macro_rules! keywords {
    (
        $(#[$meta:meta])*
        $vis:vis enum $name:ident as $what:literal { $($(#[$doc:meta])* $variant:ident = $word:literal,)+ }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
        $vis enum $name {
            $($(#[$doc])* #[serde(rename = $word)] $variant,)+
        }

        #[allow(dead_code, reason = "a private enum may need only some of this")]
        impl $name {
            /// Every choice, in order.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The word that stands for this choice.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::Error;

            fn from_str(text: &str) -> $crate::Result<Self> {
                let found = Self::ALL.iter().find(|x| x.name().eq_ignore_ascii_case(text.trim()));
                found.copied().ok_or_else(|| $crate::error::unknown($what, text, &[$($word),+]))
            }
        }
    };
}
pub(crate) use keywords;
