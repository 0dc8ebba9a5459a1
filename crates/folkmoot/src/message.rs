//! Text for a user that refers to settings without spelling them.
//!
//! One setting is `--loss-bound` on the command line and `loss_bound=` in Python. So a
//! [`Message`] keeps its settings apart from its text, and each front spells them with a
//! [`Wording`] of its own.
//!
//! ```
//! use folkmoot::{Setting, message};
//!
//! let rows = 3;
//! let advice = message!("{rows} rows are short; give ", Setting::switch("pad_short_rows"));
//! let as_flag = |setting: &Setting| format!("--{}", setting.name.replace('_', "-"));
//! assert_eq!(advice.worded(as_flag), "3 rows are short; give --pad-short-rows");
//! ```

use std::fmt;

/// How a front spells a setting.
pub type Wording = fn(&Setting) -> String;

/// A setting that a message refers to.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Setting {
    /// The name of its field, such as `loss_bound`.
    pub name: &'static str,
    /// What the message says of its value.
    pub value: SettingValue,
}

/// What a message says of a setting's value.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SettingValue {
    /// Nothing.
    Any,
    /// It is a switch, and it is on.
    On,
    /// It is this text.
    Text(String),
    /// It is this number.
    Number(String),
}

impl Setting {
    /// A setting by its name alone.
    pub fn named(name: &'static str) -> Self {
        let value = SettingValue::Any;
        Self { name, value }
    }

    /// A switch that is on.
    pub fn switch(name: &'static str) -> Self {
        let value = SettingValue::On;
        Self { name, value }
    }

    /// A setting with a value that is text, such as a rule or a path.
    pub fn text(name: &'static str, value: impl fmt::Display) -> Self {
        let value = SettingValue::Text(value.to_string());
        Self { name, value }
    }

    /// A setting with a value that is a number.
    pub fn number(name: &'static str, value: impl fmt::Display) -> Self {
        let value = SettingValue::Number(value.to_string());
        Self { name, value }
    }

    /// The [`Wording`] for a Rust program or a TOML file, where a setting is a field or a key.
    pub fn as_field(&self) -> String {
        let name = self.name;
        match &self.value {
            SettingValue::Any | SettingValue::On => format!("`{name}`"),
            SettingValue::Text(text) => format!("`{name} = {text:?}`"),
            SettingValue::Number(number) => format!("`{name} = {number}`"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Part {
    Text(String),
    Setting(Setting),
}

/// Text with settings in it. [`message!`](crate::message) builds one.
///
/// It has no `Display`, so that `format!` cannot fix its wording by accident.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Message {
    parts: Vec<Part>,
}

impl Message {
    /// Adds text, a setting or another message at the end.
    pub fn push(&mut self, more: impl Into<Self>) {
        self.parts.extend(more.into().parts);
    }

    /// The messages one after another, with a separator between them.
    pub fn join(messages: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        let mut joined = Self::default();
        for (index, message) in messages.into_iter().enumerate() {
            if index > 0 {
                joined.push(separator);
            }
            joined.push(message);
        }
        joined
    }

    /// The text, with each setting spelt as a front spells it.
    pub fn worded(&self, wording: Wording) -> String {
        let mut worded = String::new();
        for part in &self.parts {
            match part {
                Part::Text(text) => worded.push_str(text),
                Part::Setting(setting) => worded.push_str(&wording(setting)),
            }
        }
        worded
    }
}

impl From<String> for Message {
    fn from(text: String) -> Self {
        let parts = vec![Part::Text(text)];
        Self { parts }
    }
}

impl From<&str> for Message {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Setting> for Message {
    fn from(setting: Setting) -> Self {
        let parts = vec![Part::Setting(setting)];
        Self { parts }
    }
}

/// Builds a [`Message`] from its parts, in order.
///
/// A string literal may name variables in braces, as in `format!`. Any other part is a
/// [`Setting`], a `String`, another message, or an error of this crate.
#[macro_export]
macro_rules! message {
    ($($parts:tt)+) => {{
        let mut message = $crate::Message::default();
        $crate::push_message_parts!(message; $($parts)+);
        message
    }};
}

#[doc(hidden)]
#[macro_export]
macro_rules! push_message_parts {
    ($message:ident;) => {};
    ($message:ident; $text:literal $(, $($rest:tt)*)?) => {
        $message.push(format!($text));
        $crate::push_message_parts!($message; $($($rest)*)?);
    };
    ($message:ident; $part:expr $(, $($rest:tt)*)?) => {
        $message.push($part);
        $crate::push_message_parts!($message; $($($rest)*)?);
    };
}

/// Makes a type with a method `message(&self) -> Message` an error that converts to one.
macro_rules! error_with_message {
    ($name:ident) => {
        impl std::error::Error for $name {}

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str(&self.message().worded($crate::message::Setting::as_field))
            }
        }

        impl From<$name> for $crate::message::Message {
            fn from(error: $name) -> Self {
                error.message()
            }
        }
    };
}

pub(crate) use error_with_message;
