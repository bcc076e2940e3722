//! Decides which of the sweep's anchor words are worth reading.
//!
//! For each it tests, by the keys of the words around, whether the rest of some pattern could be
//! there. The gate may let too much through, which costs time. It must not hold back a match.

use std::ops::Range;

use super::joints::Markup;
use super::simd::lanes::BLOCK;
use super::sweep::{MAX_WORDS, Sweep};
use crate::alphabet::key::{self, Setting};
use crate::alphabet::units::ascii_mark;
use crate::alphabet::{byte_table, first_char, last_char};
use crate::rules::tables::{Check, Members, Role, Tables, Test, mark_bit, traits};

/// How far from its anchor a match may start or end, in bytes.
pub const LEAD: usize = 320;
/// How many words of inline markup may stand between the words of a match.
const MARKUP_WORDS: usize = 20;

/// The most work for one sweep, in checks, and what a pass counts as.
const BUDGET: usize = 1200;
const PASS_WORK: usize = 40;

/// What the gate lets through.
pub enum Passed {
    /// A match may include this place, and would lie within this range.
    Read(usize, Range<usize>),
    /// The text around this place may be ROT13.
    Rot13(usize),
    /// Anchors are so thick from this place on that reading everything is the quicker way.
    Crowd(usize),
}

/// Judges one sweep.
pub struct Gate<'g> {
    tables: &'g Tables,
    members: Members<'g>,
    in_settings: &'g [u64; Tables::SETTING_WORDS],
    sweep: &'g Sweep,
    text: &'g [u8],
    markup: Markup,
}

/// An anchor word.
#[derive(Clone, Copy)]
struct Anchor {
    word: usize,
    at: usize,
    /// How many more words than a pattern allows may be markup.
    slack: usize,
}

/// How many words before and after an anchor its matches may reach; none if there are none.
type Extent = (usize, usize);

impl<'g> Gate<'g> {
    pub fn new(tables: &'g Tables, sweep: &'g Sweep, text: &'g [u8], markup: Markup) -> Self {
        let in_settings = tables
            .in_settings
            .first_chunk()
            .expect("the compiler fills the table");
        Self {
            tables,
            members: tables.members(),
            in_settings,
            sweep,
            text,
            markup,
        }
    }

    /// Everything here is inlined, so that it gets the bit instructions of the caller's vector level.
    #[inline(always)]
    pub fn judge(&self, shortlist: &mut [u16; MAX_WORDS], mut pass: impl FnMut(Passed)) {
        // Most of these words are not in the setting that they need. They go without a branch that could be guessed wrong.
        let mut count = 0;
        self.sweep.anchors(
            #[inline(always)]
            |word| {
                shortlist[count % MAX_WORDS] = word as u16;
                count += usize::from(
                    (self.sweep.traits(word) >= traits::ANCHOR) | self.may_be_in_setting(word),
                );
            },
        );
        let mut work = 0;
        for word in shortlist[..count].iter().map(|&word| usize::from(word)) {
            let key = self.sweep.key(word);
            let Some(role) = self.tables.role_of(key) else {
                continue;
            };
            let at = self.sweep.position(word);
            let anchor = Anchor {
                word,
                at,
                slack: MARKUP_WORDS * usize::from(self.markup.is_near(at)),
            };
            if role.flags & Role::ROT13 != 0 {
                pass(Passed::Rot13(at));
            }
            if work >= BUDGET {
                continue;
            }
            work += usize::from(role.checks);
            let mut extent = self.extent_of_matches(role, anchor, (0, 0));
            self.settings(role, anchor, |setting| {
                if self.may_have_role(setting.around(key))
                    && let Some(role) = self.tables.role_of(setting.around(key))
                {
                    work += usize::from(role.checks);
                    extent = self.extent_of_matches(role, anchor, extent);
                }
            });
            work += PASS_WORK * usize::from(extent != (0, 0));
            if work >= BUDGET {
                pass(Passed::Crowd(at));
            } else if extent != (0, 0) {
                pass(Passed::Read(
                    at,
                    self.bytes_around(word.saturating_sub(extent.0)..word + extent.1),
                ));
            }
        }
    }

    #[inline(always)]
    fn may_be_in_setting(&self, word: usize) -> bool {
        let (sweep, key, at) = (self.sweep, self.sweep.key(word), self.sweep.position(word));
        let has_role = |setting: Setting| self.may_have_role(setting.around(key));
        let byte = |at: usize| *self.text.get(at).unwrap_or(&0);
        let (before, after) = (byte(at.wrapping_sub(1)), byte(sweep.end_of(word)));
        has_role(Setting::WordBefore(sweep.key(word.wrapping_sub(1))))
            | has_role(Setting::WordAfter(sweep.key(word + 1)))
            | has_role(Setting::MarkBefore(before))
            | has_role(Setting::MarkAfter(after))
            // Wide marks and markup need a closer look.
            | ((before | after) & !byte(at) >= 0x80)
            | self.markup.is_near(at)
    }

    #[inline(always)]
    fn may_have_role(&self, key_in_setting: u64) -> bool {
        let (index, bit) = Tables::setting_bit(key_in_setting);
        self.in_settings[index] >> bit & 1 != 0
    }

    /// Widens `extent` by the checks of `role` that hold.
    #[inline(always)]
    fn extent_of_matches(&self, role: &Role, anchor: Anchor, mut extent: Extent) -> Extent {
        let may_start_clause = role.checks > 0 && self.may_start_clause(anchor);
        for check in &self.tables.checks[role.first_check as usize..][..role.checks.into()] {
            let mut tests = &self.tables.tests[check.tests.range()];
            if check.starts_clause && !may_start_clause {
                continue;
            }
            while let [test, rest @ ..] = tests
                && self.holds(check, test, anchor)
            {
                tests = rest;
            }
            if tests.is_empty() {
                extent = (
                    extent.0.max(usize::from(check.before) + anchor.slack),
                    extent.1.max(usize::from(check.after) + anchor.slack + 1),
                );
            }
        }
        extent
    }

    /// False for a lower-case word in the middle of a clause or of a name.
    #[inline]
    fn may_start_clause(&self, Anchor { word, at, .. }: Anchor) -> bool {
        match self.text[..=at] {
            [.., last, b' ' | b'-' | b'_', b'a'..=b'z'] if last.is_ascii_alphanumeric() => {
                // A lead-in may end in a lone letter, which the sweep passes over.
                word == 0
                    || self
                        .members
                        .has(self.sweep.key(word - 1), Members::LEADS_IN)
                    || !self.text[..at - 2]
                        .last()
                        .is_some_and(u8::is_ascii_alphanumeric)
            }
            [.., b'.' | b'/' | b'#', b'a'..=b'z'] => false,
            _ => true,
        }
    }

    #[inline(always)]
    fn holds(&self, check: &Check, test: &Test, anchor: Anchor) -> bool {
        let Anchor { word, slack, .. } = anchor;
        let reach = usize::from(test.reach) + slack;
        let (words, runs_over) = match test.is_after {
            true => (
                word + 1..self.sweep.words().min(word + 1 + reach),
                word + reach >= self.sweep.words() && self.sweep.end() + BLOCK < self.text.len(),
            ),
            false => (
                word.saturating_sub(reach)..word,
                word <= reach && self.sweep.start() > BLOCK,
            ),
        };
        // What lies beyond the sweep cannot be ruled out, if the phrase gets that far.
        let edge = if test.is_after {
            words.end - 1
        } else {
            words.start
        };
        runs_over && (check.spans_code || self.is_same_phrase(anchor, edge))
            || self.sweep.any_member(
                words.clone(),
                #[inline(always)]
                |other| self.is_member(check, test, anchor, other, self.sweep.key(other)),
            )
            || test.has_heads
                && words.clone().any(|other| {
                    self.is_member(check, test, anchor, other, key::head(self.sweep.key(other)))
                })
            || test.marks != 0 && marks_in(&self.text[self.bytes_around(words)]) & test.marks != 0
    }

    #[inline(always)]
    fn is_member(&self, check: &Check, test: &Test, anchor: Anchor, word: usize, key: u64) -> bool {
        self.members.has(key, test.class) && (check.spans_code || self.is_same_phrase(anchor, word))
    }

    /// False if a sentence ends, or code begins, between the anchor and the word `other`.
    fn is_same_phrase(&self, anchor: Anchor, other: usize) -> bool {
        let other = self.sweep.position(other);
        let between = self
            .text
            .get(anchor.at.min(other)..anchor.at.max(other))
            .unwrap_or_default();
        static MAY_END: [bool; 256] =
            byte_table!(byte => matches!(byte, b'{' | b'}' | b'=' | b';' | b'.' | b'?' | 0xE3));
        let ends = |at: usize| {
            matches!(
                between[at..],
                [b'{' | b'}' | b'=' | b';', ..] | [b'.' | b'?', b' ', ..] | [0xE3, 0x80, 0x82, ..]
            )
        };
        anchor.slack > 0
            || !(0..between.len()).any(|at| MAY_END[usize::from(between[at])] && ends(at))
    }

    /// The text of `words`, from the word before them to the word after, or as far as a match may go.
    #[inline]
    fn bytes_around(&self, words: Range<usize>) -> Range<usize> {
        let start = words
            .start
            .checked_sub(1)
            .map_or(self.sweep.start().saturating_sub(LEAD), |word| {
                self.sweep.position(word)
            });
        let end = if words.end < self.sweep.words() {
            self.sweep.position(words.end)
        } else {
            self.sweep.end() + LEAD
        };
        start..end.min(self.text.len())
    }

    /// Reports the settings of an anchor that its role asks about.
    #[inline(always)]
    fn settings(
        &self,
        role: &Role,
        Anchor { word, at, slack }: Anchor,
        mut report: impl FnMut(Setting),
    ) {
        let (sweep, text) = (self.sweep, self.text);
        if role.flags & Role::BY_MARK != 0 {
            let end = sweep.end_of(word).min(text.len());
            let mark = |c: Option<char>| {
                c.and_then(|c| {
                    if c.is_ascii() {
                        Some(c as u8)
                    } else {
                        ascii_mark(c)
                    }
                })
                .filter(|&mark| mark > b'"')
            };
            mark(last_char(&text[..at]))
                .into_iter()
                .for_each(|mark| report(Setting::MarkBefore(mark)));
            mark(first_char(&text[end..]))
                .into_iter()
                .for_each(|mark| report(Setting::MarkAfter(mark)));
        }
        let mut report_members = |flag: u8, words, setting: fn(u64) -> Setting| {
            let _ = role.flags & flag != 0
                && sweep.any_member(words, |other| {
                    report(setting(sweep.key(other)));
                    false
                });
        };
        report_members(
            Role::BY_WORD_BEFORE,
            word.saturating_sub(1 + slack)..word,
            Setting::WordBefore,
        );
        report_members(
            Role::BY_WORD_AFTER,
            word + 1..sweep.words().min(word + 2 + slack),
            Setting::WordAfter,
        );
    }
}

/// The [`mark_bit`]s of `text`. A wide punctuation mark may be any.
#[inline]
fn marks_in(text: &[u8]) -> u16 {
    static BITS: [u16; 256] =
        byte_table!(byte => if matches!(byte, 0xE3 | 0xEF) { u16::MAX } else { mark_bit(byte) });
    text.iter()
        .fold(0, |marks, &byte| marks | BITS[usize::from(byte)])
}
