//! An input that the user names, or hands over in memory.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A table, graph, model or study for a job. Options show it by its [`name`](Self::name).
#[derive(Debug)]
pub enum Input<T> {
    /// A file's path. A graph or weights can also be a known name, such as `ring`.
    Named(PathBuf),
    /// A value that needs no reading.
    Memory {
        /// What messages and summaries call it, such as `<table>`.
        name: PathBuf,
        /// The value.
        value: Arc<T>,
    },
}

impl<T> Input<T> {
    /// A value in memory, with the name that messages and summaries will give it.
    pub fn memory(name: impl Into<PathBuf>, value: T) -> Self {
        Self::Memory {
            name: name.into(),
            value: Arc::new(value),
        }
    }

    /// What messages and summaries call it.
    pub fn name(&self) -> &Path {
        match self {
            Self::Named(name) | Self::Memory { name, .. } => name,
        }
    }

    /// The path that may be read, unless it is in memory.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Named(path) => Some(path),
            Self::Memory { .. } => None,
        }
    }

    /// The name as text, unless it is in memory. It may be a known name, such as `ring`.
    pub fn word(&self) -> Option<&str> {
        self.path()?.to_str()
    }

    /// Whether it is this known name, in any letter case.
    pub fn is_word(&self, known: &str) -> bool {
        self.word()
            .is_some_and(|word| word.eq_ignore_ascii_case(known))
    }

    /// The same input, with a relative path taken to start in this folder.
    pub fn within(&self, folder: &Path) -> Self {
        match self {
            Self::Named(path) => Self::Named(folder.join(path)),
            Self::Memory { .. } => self.clone(),
        }
    }

    /// The value itself if it is in memory, and otherwise what `read` makes of its path.
    pub fn load<E>(&self, read: impl FnOnce(&Path) -> Result<T, E>) -> Result<Arc<T>, E> {
        match self {
            Self::Named(path) => Ok(Arc::new(read(path)?)),
            Self::Memory { value, .. } => Ok(value.clone()),
        }
    }

    /// The same, and from then on the input holds the value, under the name that it had.
    pub fn keep<E>(&mut self, read: impl FnOnce(&Path) -> Result<T, E>) -> Result<Arc<T>, E> {
        let value = self.load(read)?;
        *self = Self::Memory {
            name: self.name().to_owned(),
            value: value.clone(),
        };
        Ok(value)
    }
}

// `Clone`, `PartialEq` and `Default` are written out, since deriving them would ask the same of
// `T`.

impl<T> Clone for Input<T> {
    fn clone(&self) -> Self {
        match self {
            Self::Named(path) => Self::Named(path.clone()),
            Self::Memory { name, value } => Self::Memory {
                name: name.clone(),
                value: value.clone(),
            },
        }
    }
}

impl<T> PartialEq for Input<T> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Named(path), Self::Named(other)) => path == other,
            (Self::Memory { value, .. }, Self::Memory { value: other, .. }) => {
                Arc::ptr_eq(value, other)
            }
            _ => false,
        }
    }
}

impl<T> Default for Input<T> {
    fn default() -> Self {
        Self::Named(PathBuf::new())
    }
}

impl<T, Name: Into<PathBuf>> From<Name> for Input<T> {
    fn from(name: Name) -> Self {
        Self::Named(name.into())
    }
}

impl<T> fmt::Display for Input<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.name().display().fmt(formatter)
    }
}

impl<T> Serialize for Input<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de, T> Deserialize<'de> for Input<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(String::deserialize(deserializer)?.into())
    }
}

/// In the published schema of a study, an input is a string.
#[cfg(test)]
impl<T> schemars::JsonSchema for Input<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        String::json_schema(generator)
    }
}
