//! One value of one source.

/// The row of a reading that an earlier run handed on.
pub(super) const EARLIER_RUN: u64 = u64::MAX;

/// A number, a label's index, or one of the three constants.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Value(u64);

impl Value {
    /// There is no reading, as in an empty cell.
    pub const BLANK: Self = Self(0x7ff8_0000_0000_0000);
    /// The source says that it has no value, which ends a hold.
    pub const UNAVAILABLE: Self = Self(0x7ff8_0000_0000_0001);
    /// The cell is not a number. Every job refuses this value, and so only a source that is really
    /// used gives an error.
    pub const FAULTY: Self = Self::of(f64::INFINITY);

    /// For a number that is not NaN.
    pub const fn of(number: f64) -> Self {
        // Adding 0 turns −0 into 0, which has other bits.
        Self((number + 0.0).to_bits())
    }

    /// It is NaN if there is none.
    pub fn number(self) -> f64 {
        f64::from_bits(self.0)
    }

    pub fn is_missing(self) -> bool {
        self.number().is_nan()
    }

    /// What stands when a source has two values for one time, unless they contradict each other.
    #[inline]
    pub fn merged(self, other: Self) -> Option<Self> {
        if self == other || other == Self::BLANK {
            Some(self)
        } else if self.is_missing() {
            Some(other)
        } else if other.is_missing() {
            Some(self)
        } else {
            None
        }
    }
}

/// A value with its place, apart from its time.
#[derive(Debug, Clone, Copy)]
pub(super) struct Reading {
    pub series: u32,
    pub source: u32,
    /// Its row in the user's file.
    pub row: u64,
    pub value: Value,
}

impl Reading {
    pub const BYTES: usize = 24;

    #[inline]
    pub fn to_bytes(self) -> [u8; Self::BYTES] {
        let place = u64::from(self.series) << 32 | u64::from(self.source);
        let words = [place, self.row, self.value.0].map(u64::to_ne_bytes);
        let mut bytes = [0; Self::BYTES];
        bytes.copy_from_slice(words.as_flattened());
        bytes
    }

    #[inline]
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let (words, _) = bytes.as_chunks::<8>();
        let place = u64::from_ne_bytes(words[0]);
        Self {
            series: (place >> 32) as u32,
            source: place as u32,
            row: u64::from_ne_bytes(words[1]),
            value: Value(u64::from_ne_bytes(words[2])),
        }
    }
}
