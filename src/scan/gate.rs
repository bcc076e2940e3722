//! Decides which of the sweep's finds are worth reading.
//!
//! For an anchor word it tests, by the keys of the words around, whether the rest of some pattern
//! could be there. The gate may let too much through, which costs time. It must not hold back a match.

use super::simd::lanes::BLOCK;
use super::sweep::{SPAN, Sweep};
use crate::alphabet::key::{self, PhraseHash, Setting};
use crate::alphabet::markup::{self, Tag};
use crate::alphabet::units::{Gap, Next, Unit, UnitKind, Units, ascii_mark};
use crate::alphabet::{SMUGGLED_END, SOFT, first_char, is_word_byte, last_char};
use crate::rules::tables::{Members, Role, Tables, Test, prefix};

/// How many words of inline markup may stand between the words of a match.
const MARKUP_WORDS: usize = 20;
/// How many blocks before and after such markup a match may have its anchor.
const MARKUP_BLOCKS: usize = 3;
/// How many tags in a row a phrase is followed across.
const MAX_TAGS: usize = 6;

/// What the gate lets through.
#[derive(Clone, Copy)]
pub enum Passed {
    /// A match may include this place.
    Read,
    /// The text around it may be ROT13.
    Rot13,
}

/// Judges one sweep.
pub struct Gate<'g> {
    tables: &'g Tables,
    members: Members<'g>,
    sweep: &'g Sweep,
    text: &'g [u8],
    /// A bit for each block of the sweep in which a phrase may run across inline markup.
    marked_up: u128,
}

impl<'g> Gate<'g> {
    pub fn new(tables: &'g Tables, sweep: &'g Sweep, text: &'g [u8]) -> Self {
        Self {
            tables,
            members: Members(&tables.members),
            sweep,
            text,
            marked_up: 0,
        }
    }

    /// Judges the anchor words, once every joint has been [noted](Self::may_hide_anchor).
    pub fn judge(&self, mut pass: impl FnMut(Passed, usize)) {
        self.sweep.likely_words(|word| {
            let key = self.sweep.key(word);
            let Some(role) = self.tables.role_of(key) else {
                return;
            };
            let at = self.sweep.position(word);
            let slack = MARKUP_WORDS * usize::from(self.marked_up >> self.block_of(at) & 1 != 0);
            let mut passes = self.any_check_holds(role, word, slack);
            if role.flags != 0 {
                if role.flags & Role::ROT13 != 0 {
                    pass(Passed::Rot13, at);
                }
                self.settings(role, word, slack, |setting| {
                    let key = setting.around(key);
                    if self.tables.traits[key::slot(key)] & Role::LIKELY != 0
                        && let Some(role) = self.tables.role_of(key)
                    {
                        passes = passes || self.any_check_holds(role, word, slack);
                    }
                });
            }
            if passes {
                pass(Passed::Read, at);
            }
        });
    }

    fn block_of(&self, at: usize) -> usize {
        const { assert!(SPAN / BLOCK + 2 + 2 * MARKUP_BLOCKS < u128::BITS as usize) };
        (at + BLOCK - self.sweep.start()) / BLOCK + MARKUP_BLOCKS
    }

    #[inline(always)]
    fn any_check_holds(&self, role: &Role, word: usize, slack: usize) -> bool {
        let (checks, tests) = (
            &self.tables.checks[role.first_check as usize..][..role.checks.into()],
            &*self.tables.tests,
        );
        checks.iter().any(|check| {
            tests[check.range()]
                .iter()
                .all(|test| self.holds(test, word, slack))
        })
    }

    #[inline(always)]
    fn holds(&self, test: &Test, word: usize, slack: usize) -> bool {
        let first = word as isize + isize::from(test.first)
            - if test.first < 0 { slack as isize } else { 0 };
        let end = word.wrapping_add_signed(isize::from(test.last) + 1)
            + if test.last > 0 { slack } else { 0 };
        let words = first.max(0) as usize..end.min(self.sweep.words());
        let is_member = |word| {
            let key = self.sweep.key(word);
            self.members.has(key, test.class)
                || test.has_heads && self.members.has(key::head(key), test.class)
        };
        words.clone().any(is_member)
            || test.byte != 0 && self.bytes_around(words).contains(&test.byte)
            // What lies beyond the sweep cannot be ruled out.
            || first < 1 && self.sweep.start() > BLOCK
            || end >= self.sweep.words() && self.sweep.end() + BLOCK < self.text.len()
    }

    /// The text of `words`, from the word before them to the word after.
    fn bytes_around(&self, words: std::ops::Range<usize>) -> &[u8] {
        let start = self.sweep.position(words.start.saturating_sub(1));
        let end = if words.end < self.sweep.words() {
            self.sweep.position(words.end)
        } else {
            self.sweep.end() + BLOCK
        };
        &self.text[if words.start == 0 {
            start.saturating_sub(BLOCK)
        } else {
            start
        }..end.min(self.text.len())]
    }

    /// Reports the settings of `word` that its role asks about.
    #[inline(always)]
    fn settings(&self, role: &Role, word: usize, slack: usize, mut report: impl FnMut(Setting)) {
        let (sweep, text) = (self.sweep, self.text);
        if role.flags & Role::BY_MARK != 0 {
            let at = sweep.position(word);
            let end = at
                + text[at..]
                    .iter()
                    .take(32)
                    .take_while(|&&byte| is_word_byte(byte))
                    .count();
            let mark = |c: Option<char>| {
                c.and_then(|c| {
                    if c.is_ascii() {
                        Some(c as u8)
                    } else {
                        ascii_mark(c)
                    }
                })
            };
            mark(last_char(&text[..at]))
                .into_iter()
                .for_each(|mark| report(Setting::MarkBefore(mark)));
            mark(first_char(&text[end..]))
                .into_iter()
                .for_each(|mark| report(Setting::MarkAfter(mark)));
        }
        if role.flags & Role::BY_WORD_BEFORE != 0 {
            (word.saturating_sub(1 + slack)..word)
                .for_each(|other| report(Setting::WordBefore(sweep.key(other))));
        }
        if role.flags & Role::BY_WORD_AFTER != 0 {
            (word + 1..sweep.words().min(word + 2 + slack))
                .for_each(|other| report(Setting::WordAfter(sweep.key(other))));
        }
    }

    /// Whether the four lone letters before `at` begin some phrase, and are parted alike.
    pub fn may_be_spelled(&self, at: usize) -> bool {
        let text = self.text;
        let mut starts = (at.saturating_sub(16)..at)
            .rev()
            .filter(|&at| is_word_byte(text[at]) || (0xC0..SOFT).contains(&text[at]));
        let [Some(d), Some(c), Some(b), Some(a)] = std::array::from_fn(|_| starts.next()) else {
            return false;
        };
        if text[d - 1] != text[c - 1] && text[c - 1] != text[b - 1]
            || !b" .-_*/|:#!+~\n\t".contains(&text[c - 1])
        {
            return false;
        }
        let mut hash = PhraseHash::EMPTY;
        [a, b, c, d]
            .into_iter()
            .filter_map(|at| first_char(&text[at..]))
            .all(|letter| {
                if letter.is_ascii() {
                    hash.push_ascii(letter as u8)
                } else {
                    hash.push(letter)
                }
                self.tables.prefixes[hash.slot()] & !prefix::STEM != 0
            })
    }

    /// Whether the tag, separator or marker at `at` may cut a rule's word in two, or is evidence itself.
    ///
    /// Markup with words of its own puts those of a phrase further apart, which is noted here.
    pub fn may_hide_anchor(&mut self, at: usize) -> bool {
        let text = self.text;
        let is_letter = |byte: Option<&u8>| {
            byte.is_some_and(|&byte| is_word_byte(byte) || (0x80..SOFT).contains(&byte))
        };
        match text[at] {
            SOFT => return is_letter(text[..at].last()) || is_letter(text.get(at + 1)),
            SMUGGLED_END => return false,
            SOFT.. => return true,
            b'<' => {
                let Some((end, has_words)) = inline_tags(text, at) else {
                    return false;
                };
                if has_words {
                    let blocks = 2 * MARKUP_BLOCKS + 1 + ((end - at) / BLOCK).min(8);
                    self.marked_up |= ((1 << blocks) - 1) << (self.block_of(at) - MARKUP_BLOCKS);
                }
                // Wide characters join across any gap; letters only across tags and invisible characters.
                let after_wide = matches!(text[..at], [.., 0xE0..=0xF4, _, 0x80..0xC0]);
                let goes_on = is_letter(text.get(end)) || text.get(end) == Some(&SOFT);
                if !(after_wide || is_letter(text[..at].last()) && goes_on) {
                    return false;
                }
            }
            _ => {}
        }
        self.members.has(joined_key(text, at), Members::ANY_CLASS)
    }
}

/// Where the inline tags at `at` end, if the sentence goes on after them, and whether they hold words.
fn inline_tags(text: &[u8], mut at: usize) -> Option<(usize, bool)> {
    let mut has_words = false;
    for _ in 0..MAX_TAGS {
        let (Tag::Inline(len) | Tag::LineBreak(len)) = markup::tag(&text[at..])? else {
            return None;
        };
        has_words |= len > 4 || len == 4 && text[at + 1] != b'/';
        at += len;
        let spaces = text[at..]
            .iter()
            .take(32)
            .take_while(|byte| byte.is_ascii_whitespace())
            .count();
        if *text.get(at + spaces)? != b'<' {
            break;
        }
        at += spaces;
    }
    Some((at, has_words))
}

/// The key of the word before `at`, read on across the gap there.
fn joined_key(text: &[u8], at: usize) -> u64 {
    let start = match text[..at] {
        [.., 0xE0..=0xFF, _, 0x80..=0xFF] => at - 3,
        [.., 0x80..=0xFF] => {
            at - 2 * text[..at]
                .rchunks_exact(2)
                .take(4)
                .take_while(|pair| pair[0] >= 0xC2)
                .count()
        }
        _ => {
            at - text[..at]
                .iter()
                .rev()
                .take(6)
                .take_while(|&&byte| is_word_byte(byte))
                .count()
        }
    };
    if let [a @ 0xE0..=0xEF, b, c, 0..0x80, d @ 0xE0..=0xEF, e, f, ..] = text[start..] {
        return key::key_of([a, b, c, d, e, f]);
    }
    let mut walk = Units::new(&text[..text.len().min(at + 8 * BLOCK)], start);
    let units = std::iter::from_fn(|| {
        loop {
            match walk.advance() {
                Next::Unit(unit) => break Some(unit),
                Next::Aside(_) => {}
                Next::End => break None,
            }
        }
    });
    let joined = |unit: &Unit| {
        unit.start as usize == start
            || unit.kind == UnitKind::Wide
            || unit.gap <= Gap::Soft && !unit.is_mark()
    };
    key::key_of(
        units
            .take_while(joined)
            .flat_map(|unit| text[unit.range()].iter().copied()),
    )
}
