//! The outcomes that a series has learnt, in order, so that it can learn them again.
//!
//! A revised outcome is put right by going back to the checkpoint before it, and learning from
//! there on. Each lesson is learnt against the forecast that was really issued.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use super::error::{ForecastError, SessionError};
use super::learners::Learners;
use super::pages::{Archive, Entry, LessonPage, PageChanges};
use super::screen::Screened;
use super::timing::Clock;
use super::waiting::{Answered, Origin};

const MIN_LESSONS_PER_PAGE: usize = 32;

/// A revised outcome that has been learnt, and what was left out of its round.
pub(super) struct Relearnt {
    pub answered: Answered,
    pub origin: Origin,
    pub screened: Screened,
}

pub(super) struct Journal {
    /// The numbers of the pages that have not been read.
    unread: Range<u64>,
    /// The pages after those. There is always one.
    pages: VecDeque<LessonPage>,
    lessons_per_page: usize,
    /// The rounds whose outcomes were revised, and have yet to be learnt again.
    revised: BTreeMap<u64, Origin>,
}

impl Journal {
    pub fn new(unread: Range<u64>, last: LessonPage, agents: usize) -> Self {
        Self {
            unread,
            pages: VecDeque::from([last]),
            // On a graph a checkpoint is as large as a lesson for each agent.
            lessons_per_page: MIN_LESSONS_PER_PAGE.max(4 * agents),
            revised: BTreeMap::new(),
        }
    }

    fn last_mut(&mut self) -> &mut LessonPage {
        self.pages.back_mut().expect("there is always a page")
    }

    /// By when all that has been learnt was known.
    pub fn known_by(&self) -> Clock {
        let last = self.pages.back().expect("there is always a page");
        let dues = last.entries.iter().map(|entry| entry.answered.due);
        dues.fold(last.known_by, Clock::later)
    }

    /// Adds an outcome that the learners have just learnt, when so many rounds had been issued.
    pub fn add(
        &mut self,
        answered: Answered,
        learners: &mut Learners,
        names: &[String],
        rounds_issued: u64,
    ) -> Result<(), ForecastError> {
        let position = learners.position();
        let entries = &mut self.last_mut().entries;
        entries.push(Entry { answered, position });
        if entries.len() < self.lessons_per_page {
            return Ok(());
        }

        self.pages.push_back(LessonPage {
            start: learners.save(names)?,
            known_by: self.known_by(),
            rounds_before: rounds_issued,
            entries: Vec::new(),
        });
        Ok(())
    }

    /// Drops the oldest pages, as long as so many lessons are left.
    pub fn keep_last(&mut self, lessons: usize) {
        // The last page may be empty.
        let wanted = lessons.div_ceil(self.lessons_per_page) as u64 + 1;
        while self.unread.end - self.unread.start + self.pages.len() as u64 > wanted {
            if self.unread.is_empty() {
                // The empty range moves up, to stay at the number of the first page at hand.
                self.pages.pop_front();
                self.unread.end += 1;
            }
            self.unread.start += 1;
        }
    }

    /// The index of the last page that passes a test, which all before it pass too. Earlier pages
    /// are read as far as that needs.
    fn last_page_where(
        &mut self,
        archive: &dyn Archive,
        test: impl Fn(&LessonPage) -> bool,
    ) -> Result<Option<usize>, SessionError> {
        while !test(&self.pages[0]) && !self.unread.is_empty() {
            let page = archive.lessons(self.unread.end - 1);
            self.pages.push_front(page.map_err(SessionError::Remote)?);
            self.unread.end -= 1;
        }
        Ok(self.pages.partition_point(test).checked_sub(1))
    }

    /// Gives a round that was learnt another outcome, and says whether its lesson is still here.
    pub fn revise(
        &mut self,
        round: u64,
        outcome: f64,
        origin: Origin,
        archive: &dyn Archive,
    ) -> Result<bool, SessionError> {
        let first = self.last_page_where(archive, |page| page.rounds_before <= round)?;
        let pages = self.pages.iter_mut().skip(first.unwrap_or(0));
        let mut entries = pages.flat_map(|page| &mut page.entries);

        // A lesson whose outcome was withdrawn stays as a blank, and the round may have another.
        let is_it = |entry: &&mut Entry| {
            entry.answered.issued.round == round && !entry.answered.outcome.is_nan()
        };
        let Some(entry) = entries.find(is_it) else {
            return Ok(false);
        };
        entry.answered.outcome = outcome;
        self.revised.insert(round, origin);
        Ok(true)
    }

    /// Brings the learners to where they would be if the revised outcomes had been right at once.
    pub fn relearn(
        &mut self,
        learners: &mut Learners,
        names: &[String],
    ) -> Result<Vec<Relearnt>, ForecastError> {
        let Some((&first_round, _)) = self.revised.first_key_value() else {
            return Ok(Vec::new());
        };
        let is_before = |page: &LessonPage| page.rounds_before <= first_round;
        let first = self.pages.partition_point(is_before).saturating_sub(1);

        let position = learners.position();
        learners.restore(names, &self.pages[first].start)?;
        let mut relearnt = Vec::new();
        for (index, page) in self.pages.iter_mut().enumerate().skip(first) {
            if index > first {
                page.start = learners.save(names)?;
            }
            for entry in &page.entries {
                let screened = learn(learners, entry);
                if let Some(origin) = self.revised.remove(&entry.answered.issued.round) {
                    let answered = entry.answered.clone();
                    relearnt.push(Relearnt {
                        answered,
                        origin,
                        screened,
                    });
                }
            }
        }
        learners.set_position(position);
        Ok(relearnt)
    }

    /// Brings blank learners to where the series stood before it learnt the first outcome that was
    /// not known at some earlier point. Says whether the journal goes back so far.
    pub fn wind_back(
        &mut self,
        to: Clock,
        learners: &mut Learners,
        names: &[String],
        archive: &dyn Archive,
    ) -> Result<bool, SessionError> {
        let found = self.last_page_where(archive, |page| page.known_by.has_come_by(to))?;
        let Some(index) = found else {
            return Ok(false);
        };

        let page = &self.pages[index];
        learners.restore(names, &page.start)?;
        for entry in &page.entries {
            if !entry.answered.due.has_come_by(to) {
                break;
            }
            learn(learners, entry);
        }
        Ok(true)
    }

    /// The full pages, and the one that is being filled.
    pub fn close(mut self) -> (PageChanges<LessonPage>, LessonPage) {
        let open = self.pages.pop_back().expect("there is always a page");
        let changes = PageChanges {
            kept: self.unread.start..self.unread.end + self.pages.len() as u64,
            last: self.pages.into(),
        };
        (changes, open)
    }
}

fn learn(learners: &mut Learners, entry: &Entry) -> Screened {
    learners.set_position(entry.position);
    learners.learn(&entry.answered.issued, entry.answered.outcome)
}
