//! Cutting a time's text into its numbers, its words and its clock.
//!
//! One pass reads any spelling, so no list of formats is tried in turn, and a column may change its
//! spelling, as a spreadsheet's does at midnight.

use jiff::SignedDuration;
use jiff::tz::Offset;

use super::value::is_of_a_zone;
use super::vocabulary::{Unit, Word};

/// A date and a time have no more, even with no colons in the time.
const MAX_NUMBERS: usize = 6;
/// As in 20240610.
const MAX_DIGITS: usize = 8;
/// Stands for any word before a number.
pub const AFTER_WORD: char = 'w';

/// A run of digits.
#[derive(Debug, Clone, Copy, Default)]
pub struct Number {
    pub value: i32,
    pub digits: usize,
    /// What last stood before it, apart from spaces.
    pub mark: char,
}

/// What a text is made of.
#[derive(Debug, Default)]
pub struct Parts {
    numbers: [Number; MAX_NUMBERS],
    count: usize,
    /// A month that was given by its name.
    pub month: Option<i16>,
    pub unit: Option<Unit>,
    pub clock: Option<SignedDuration>,
    pub offset: Option<Offset>,
}

impl Parts {
    /// `None` if the text has anything that no time has.
    pub fn of(text: &str) -> Option<Self> {
        if !text.starts_with(char::is_alphanumeric) {
            return None;
        }
        let mut scanner = Scanner {
            rest: text,
            mark: ' ',
            parts: Self::default(),
        };
        while let Some(next) = scanner.rest.chars().next() {
            scanner.take(next)?;
        }
        Some(scanner.parts)
    }

    /// Those outside the clock and the offset.
    pub fn numbers(&self) -> &[Number] {
        &self.numbers[..self.count]
    }
}

struct Scanner<'a> {
    rest: &'a str,
    mark: char,
    parts: Parts,
}

impl Scanner<'_> {
    /// Takes the part that starts with this character.
    fn take(&mut self, next: char) -> Option<()> {
        let is_after_clock = self.parts.clock.is_some();
        let after_next = &self.rest[next.len_utf8()..];
        match next {
            '0'..='9' => return self.take_number(),
            '+' | '-'
                if is_after_clock && starts_with_digit(after_next) && self.may_be_offset() =>
            {
                self.rest = after_next;
                return self.take_offset(if next == '-' { -1 } else { 1 });
            }
            // The zone's name, after its offset.
            '(' | '[' if self.parts.offset.is_some() => {
                self.rest = "";
                return Some(());
            }
            '-' | '/' | '.' | ',' | '_' | ':' | '\'' => self.mark = next,
            _ if next.is_whitespace() => {}
            _ if next.is_alphabetic() => return self.take_word(),
            _ => return None,
        }
        self.rest = after_next;
        Some(())
    }

    /// Where the date follows the clock, a dash is one of the date's.
    fn may_be_offset(&self) -> bool {
        self.mark == ':'
    }

    fn take_number(&mut self) -> Option<()> {
        let number = self.digits()?;
        let is_first = self.parts.count == 0 && self.parts.month.is_none();
        let may_be_hours = self.parts.clock.is_none() && (number.digits <= 2 || is_first);
        if may_be_hours && self.skip_before_digit(&[':', 'h']) {
            return self.take_clock(number.value);
        }

        *self.parts.numbers.get_mut(self.parts.count)? = number;
        self.parts.count += 1;
        self.mark = ' ';
        Some(())
    }

    /// From the minutes on.
    fn take_clock(&mut self, hours: i32) -> Option<()> {
        let minutes = self.digits()?.value;
        let mut clock = clock(hours, minutes, 0)?;
        if self.skip_before_digit(&[':']) {
            let seconds = self.digits()?.value;
            clock = self::clock(hours, minutes, seconds)? + self.fraction();
        }
        self.set_clock(clock)
    }

    fn set_clock(&mut self, clock: SignedDuration) -> Option<()> {
        self.parts.clock = Some(clock);
        self.mark = ':';
        Some(())
    }

    /// The fraction of a second, which may be none.
    fn fraction(&mut self) -> SignedDuration {
        if !self.skip_before_digit(&['.', ',', ':']) {
            return SignedDuration::ZERO;
        }
        let mut nanoseconds = 0;
        let mut place = 100_000_000;
        for digit in self.run_of_digits() {
            nanoseconds += place * i64::from(digit - b'0');
            place /= 10;
        }
        SignedDuration::from_nanos(nanoseconds)
    }

    /// `1`, `01`, `0100` or `01:00`, after the sign.
    fn take_offset(&mut self, sign: i32) -> Option<()> {
        let number = self.digits()?;
        let minutes = match number.digits {
            1 | 2 if self.skip_before_digit(&[':']) => 60 * number.value + self.digits()?.value,
            1 | 2 => 60 * number.value,
            4 => 60 * (number.value / 100) + number.value % 100,
            _ => return None,
        };
        let seconds = minutes.checked_mul(sign * 60)?;
        let offset = Offset::from_seconds(seconds).ok();
        self.parts.offset = Some(offset.filter(is_of_a_zone)?);
        self.mark = ' ';
        Some(())
    }

    fn take_word(&mut self) -> Option<()> {
        match self.word()? {
            Word::HalfOfDay(hours) => return self.take_half_of_day(hours),
            Word::TimeFollows => return self.take_clock_after_t(),
            // It leaves the mark as it is, since an offset may follow, as in `GMT-5`.
            Word::Zone(offset) => {
                // An offset before it is surer, since `CST` is China's too.
                self.parts.offset.get_or_insert(offset);
                return Some(());
            }
            Word::Month(month) if self.parts.month.is_none() => self.parts.month = Some(month),
            Word::Unit(unit) if self.parts.unit.is_none() => self.parts.unit = Some(unit),
            Word::Month(_) | Word::Unit(_) => return None,
            Word::Filler => {}
        }
        self.mark = AFTER_WORD;
        Some(())
    }

    fn word(&mut self) -> Option<Word> {
        let length = self.rest.find(|letter: char| !letter.is_alphabetic());
        let (letters, rest) = self.rest.split_at(length.unwrap_or(self.rest.len()));
        self.rest = rest;

        let hours = match letters {
            "a" | "A" => 0,
            "p" | "P" => 12,
            _ => return Word::of(letters),
        };
        // As in `p.m.` and `p. m.`.
        let after_dot = rest.strip_prefix('.')?.trim_start();
        self.rest = after_dot.strip_prefix(['m', 'M'])?;
        Some(Word::HalfOfDay(hours))
    }

    fn take_half_of_day(&mut self, hours_before: i64) -> Option<()> {
        let shown = match self.parts.clock {
            Some(shown) => shown,
            // As in `5 PM`.
            None => {
                self.parts.count = self.parts.count.checked_sub(1)?;
                clock(self.parts.numbers[self.parts.count].value, 0, 0)?
            }
        };

        // Some programs write `13:00 PM`.
        let shift = match shown.as_hours() {
            0..12 => hours_before,
            12 => hours_before - 12,
            _ => 0,
        };
        self.set_clock(shown + SignedDuration::from_hours(shift))
    }

    fn take_clock_after_t(&mut self) -> Option<()> {
        let number = self.digits()?;
        if self.skip_before_digit(&[':']) {
            return self.take_clock(number.value);
        }
        // File names have `T10-30-00`, where the dash starts no offset.
        if number.digits == 2 && self.rest.starts_with('-') {
            *self.parts.numbers.get_mut(self.parts.count)? = number;
            self.parts.count += 1;
            return Some(());
        }

        let mut clock = packed_clock(number)?;
        if number.digits == "hhmmss".len() {
            clock += self.fraction();
        }
        self.set_clock(clock)
    }

    fn digits(&mut self) -> Option<Number> {
        let mark = self.mark;
        let run = self.run_of_digits();
        if run.is_empty() || run.len() > MAX_DIGITS {
            return None;
        }
        let append = |value, digit: &u8| 10 * value + i32::from(digit - b'0');
        Some(Number {
            value: run.iter().fold(0, append),
            digits: run.len(),
            mark,
        })
    }

    fn run_of_digits(&mut self) -> &[u8] {
        let length = self.rest.bytes().take_while(u8::is_ascii_digit).count();
        let (run, rest) = self.rest.split_at(length);
        self.rest = rest;
        run.as_bytes()
    }

    /// Passes one of these marks if a digit follows it, and says whether it did.
    fn skip_before_digit(&mut self, marks: &[char]) -> bool {
        match self.rest.strip_prefix(marks) {
            Some(rest) if starts_with_digit(rest) => {
                self.rest = rest;
                true
            }
            _ => false,
        }
    }
}

fn starts_with_digit(text: &str) -> bool {
    text.as_bytes().first().is_some_and(u8::is_ascii_digit)
}

/// The time since midnight. A leap second counts as the one before it.
pub fn clock(hours: i32, minutes: i32, seconds: i32) -> Option<SignedDuration> {
    if minutes > 59 || seconds > 60 {
        return None;
    }
    let within_hour = i64::from(60 * minutes + seconds.min(59));
    Some(SignedDuration::from_secs(
        3600 * i64::from(hours) + within_hour,
    ))
}

/// The same for `hh`, `hhmm` or `hhmmss`.
pub fn packed_clock(number: Number) -> Option<SignedDuration> {
    let value = number.value;
    match number.digits {
        1 | 2 => clock(value, 0, 0),
        4 => clock(value / 100, value % 100, 0),
        6 => clock(value / 10_000, value / 100 % 100, value % 100),
        _ => None,
    }
}
