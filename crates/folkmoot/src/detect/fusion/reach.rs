//! Which entries each agent of a [recorded](super::recorded) relay holds, and where they are kept.

/// Which entries each agent holds.
#[derive(Debug)]
pub(super) enum Reach {
    /// Its own.
    Alone,
    /// Everyone's newest, so that one sum serves them all.
    AtOnce,
    /// By holder and then maker, the rows by which an entry is late.
    Late(Vec<u16>),
}

impl Reach {
    /// The number of agents, from the first, that have a sum of their own.
    #[inline(always)]
    pub fn holders(&self, agents: usize) -> usize {
        match self {
            Self::AtOnce => 1,
            _ => agents,
        }
    }
}

/// Where the entry that is so many rows old starts in its maker's memory.
#[inline(always)]
pub(super) fn start_of(rows_old: usize, hypotheses: usize) -> usize {
    hypotheses + rows_old * (hypotheses + 1)
}
