//! Users' words: settings that they write as text, and lists and names shown back to them.

use std::fmt::Display;

use crate::message::{Message, error_with_message};

/// The items that [`short_list`] shows.
const SHORT_LIST_ITEMS: usize = 12;

/// A word that names no setting, or a number in one that is out of range.
#[derive(Debug, Clone, PartialEq, Eq)]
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

    /// What to tell the user.
    pub fn message(&self) -> Message {
        format!("`{}` is not {}", self.given, self.expected).into()
    }
}

error_with_message!(ParseError);

/// Joins items with commas, and ends a list of more than twelve with a count of the rest.
pub fn short_list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    list_of_at_most(SHORT_LIST_ITEMS, items)
}

/// Joins up to `limit` items with commas, and counts the rest.
pub fn list_of_at_most<T: Display>(limit: usize, items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let mut shown = Vec::new();
    for item in items.by_ref().take(limit) {
        shown.push(item.to_string());
    }

    let list = shown.join(", ");
    match items.count() {
        0 => list,
        rest => format!("{list} and {rest} more"),
    }
}

/// Users' text with its control characters spelt out, so that it cannot drive a terminal.
pub fn harmless(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for letter in text.chars() {
        if letter.is_control() {
            escaped.extend(letter.escape_default());
        } else {
            escaped.push(letter);
        }
    }
    escaped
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
                let text = String::deserialize(deserializer)?;
                text.parse().map_err(serde::de::Error::custom)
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
            type Err = $crate::text::ParseError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                match text.to_lowercase().as_str() {
                    $($word => Ok(Self::$variant),)+
                    _ => {
                        let expected = format!("one of {}", [$($word),+].join(", "));
                        Err($crate::text::ParseError::new(text, expected))
                    }
                }
            }
        }

        $crate::text::serde_as_text!($name);
    };
}

pub(crate) use {keywords, serde_as_text};
