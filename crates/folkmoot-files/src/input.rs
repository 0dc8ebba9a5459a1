//! An input that the user names, or hands over in memory.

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

    /// The value itself if it is in memory, and otherwise what `read` makes of its path.
    pub fn load<E>(&self, read: impl FnOnce(&Path) -> Result<T, E>) -> Result<Arc<T>, E> {
        match self {
            Self::Named(path) => Ok(Arc::new(read(path)?)),
            Self::Memory { value, .. } => Ok(value.clone()),
        }
    }
}

// `Clone`, `PartialEq` and `Default` are written out, since deriving them would ask the same of `T`.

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

impl<T> Serialize for Input<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.name().serialize(serializer)
    }
}

impl<'de, T> Deserialize<'de> for Input<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(String::deserialize(deserializer)?.into())
    }
}
