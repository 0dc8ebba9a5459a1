//! Settings that users write as words.

/// A word that names no setting, or a number in one that is out of range.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{given}` is not {expected}")]
pub struct ParseError {
    /// The text that was read.
    pub given: String,
    /// What would have been accepted.
    pub expected: String,
}

impl ParseError {
    pub(crate) fn new(given: &str, expected: impl Into<String>) -> Self {
        Self {
            given: given.to_owned(),
            expected: expected.into(),
        }
    }
}

/// Joins items with commas, and ends a list of more than twelve with a count of the rest.
pub fn short_list<T: std::fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    list_of_at_most(12, items)
}

/// Joins up to `most` items with commas, and counts the rest.
pub fn list_of_at_most<T: std::fmt::Display>(
    most: usize,
    items: impl IntoIterator<Item = T>,
) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items
        .by_ref()
        .take(most)
        .map(|item| item.to_string())
        .collect();
    match items.count() {
        0 => shown.join(", "),
        rest => format!("{} and {rest} more", shown.join(", ")),
    }
}

/// Serialises a type through its `Display` and `FromStr`.
macro_rules! serde_as_text {
    ($name:ident) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?
                    .parse()
                    .map_err(serde::de::Error::custom)
            }
        }
    };
}

/// Gives each variant of a plain enum the word by which it is parsed, shown and serialised.
macro_rules! keywords {
    ($name:ident { $($variant:ident => $word:literal),+ $(,)? }) => {
        impl $name {
            /// Every choice.
            pub const ALL: &[Self] = &[$(Self::$variant),+];
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str(match self { $(Self::$variant => $word),+ })
            }
        }

        impl std::str::FromStr for $name {
            type Err = $crate::ParseError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                match text.to_lowercase().as_str() {
                    $($word => Ok(Self::$variant),)+
                    _ => Err($crate::ParseError::new(text, format!("one of {}", [$($word),+].join(", ")))),
                }
            }
        }

        $crate::text::serde_as_text!($name);
    };
}

pub(crate) use {keywords, serde_as_text};

/// Users' text with its control characters spelt out, so that it cannot drive a terminal.
pub fn harmless(text: &str) -> String {
    let spelt = |letter: char| {
        if letter.is_control() {
            letter.escape_default().to_string()
        } else {
            letter.into()
        }
    };
    text.chars().map(spelt).collect()
}
