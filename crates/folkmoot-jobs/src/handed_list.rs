//! A list that one thread fills and another reads.
//!
//! Its memory was usually last read on the other core. To write there item by item is to wait for
//! that core each time, which is slow where the two share no cache. So items go there in groups.

/// So many items stay in the nearest cache.
const GROUP: usize = 64;

pub(crate) struct HandedList<T> {
    earlier: Vec<T>,
    latest: Vec<T>,
}

impl<T> HandedList<T> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self {
            earlier: Vec::with_capacity(capacity),
            latest: Vec::with_capacity(capacity.min(GROUP)),
        }
    }

    pub fn len(&self) -> usize {
        self.earlier.len() + self.latest.len()
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        self.latest.push(item);
        if self.latest.len() == GROUP {
            self.earlier.append(&mut self.latest);
        }
    }

    pub fn into_vec(mut self) -> Vec<T> {
        self.earlier.append(&mut self.latest);
        self.earlier
    }
}
