//! Decides which of the sweep's finds are worth reading.
//!
//! The gate may let too much through, which costs time. It must never hold back a match.

use std::ops::Range;

use super::sweep::{Candidate, Sweep};
use crate::alphabet::key::{self, Side};
use crate::alphabet::units::{Gap, Next, Unit, UnitKind, Units, ascii_mark};
use crate::alphabet::{SMUGGLED_END, SOFT, byte_table, first_char, is_word_byte};
use crate::rules::tables::{Pair, PairSet, Role, Tables};

/// The farthest that two anchors may be apart, in bytes.
pub const MAX_PAIR_BYTES: usize = 640;
/// How many words of inline markup may stand between two anchors.
const MARKUP_WORDS: usize = 14;
/// More than the words within the longest reach.
const REMEMBERED: usize = 64;

/// A word that comes first in some pair.
#[derive(Clone, Copy, Default)]
struct Opener {
    word: usize,
    /// Counted from the start of all text, not of the window.
    position: usize,
    opens: u16,
}

/// What the gate lets through.
pub enum Passed {
    /// A match may include this text.
    Read(Range<usize>),
    /// The text around this place may be ROT13.
    Rot13(usize),
}

pub struct Gate {
    openers: [Opener; REMEMBERED],
    opened: usize,
    words: usize,
}

impl Gate {
    pub fn new() -> Self {
        Self {
            openers: [Opener::default(); _],
            opened: 0,
            words: 0,
        }
    }

    pub fn clear(&mut self) {
        (self.opened, self.words) = (0, 0);
    }

    /// Judges the candidates of `sweep` in `text`, which starts `base` bytes into all text.
    pub fn judge(
        &mut self,
        tables: &Tables,
        sweep: &Sweep,
        text: &[u8],
        base: usize,
        mut pass: impl FnMut(Passed),
    ) {
        let roles = &*tables.roles;
        for &candidate in sweep.candidates() {
            let mut role = roles[usize::from(candidate.role)];
            let here = Opener {
                word: self.words + usize::from(candidate.word),
                position: base + sweep.position(candidate),
                opens: role.opens,
            };
            if role.flags != 0 {
                self.judge_flagged(tables, sweep, candidate, &mut role, text, here, &mut pass);
            }
            self.meet(tables, role, here, text, base, &mut pass);
        }
        self.words += sweep.words();
    }

    #[expect(clippy::too_many_arguments)]
    fn judge_flagged(
        &mut self,
        tables: &Tables,
        sweep: &Sweep,
        candidate: Candidate,
        role: &mut Role,
        text: &[u8],
        here: Opener,
        pass: &mut impl FnMut(Passed),
    ) {
        let (at, key) = (sweep.position(candidate), sweep.key(candidate));
        let is = |role: Role, flag, key| {
            role.flags & flag != 0 && tables.exact_keys.binary_search(&key).is_ok()
        };
        if is(*role, Role::SOLO, key) {
            pass(Passed::Read(at..at));
        }
        if is(*role, Role::ROT13, key) {
            pass(Passed::Rot13(at));
        }
        if role.flags & Role::MARKED == 0 {
            return;
        }
        for (side, mark) in touching_marks(text, at) {
            let key = key::marked(key, side, mark);
            let role = role_of(tables, key);
            if is(role, Role::SOLO, key) {
                pass(Passed::Read(at..at));
            }
            self.meet(
                tables,
                role,
                Opener {
                    opens: role.opens,
                    ..here
                },
                text,
                here.position - at,
                pass,
            );
        }
    }

    /// Looks back for a partner of the word `here`, then remembers it for later words.
    #[inline(always)]
    fn meet(
        &mut self,
        tables: &Tables,
        role: Role,
        here: Opener,
        text: &[u8],
        base: usize,
        pass: &mut impl FnMut(Passed),
    ) {
        if role.closes != 0 {
            let closes = &tables.pair_sets[usize::from(role.closes)];
            let reach = usize::from(role.reach) + 1 + MARKUP_WORDS;
            for index in (self.opened.saturating_sub(REMEMBERED)..self.opened).rev() {
                let opener = self.openers[index % REMEMBERED];
                if here.word - opener.word > reach {
                    break;
                }
                let opens = &tables.pair_sets[usize::from(opener.opens)];
                let shared: PairSet = std::array::from_fn(|index| opens[index] & closes[index]);
                if shared.iter().fold(0, |any, bits| any | bits) != 0
                    && (1..=MAX_PAIR_BYTES).contains(&(here.position - opener.position))
                {
                    let between = opener.position - base..here.position - base;
                    if in_reach(
                        text,
                        between.clone(),
                        here.word - opener.word,
                        Pair::widest(&tables.pairs, shared),
                    ) {
                        pass(Passed::Read(between));
                    }
                }
            }
        }
        self.openers[self.opened % REMEMBERED] = here;
        self.opened += usize::from(role.opens != 0);
    }
}

fn role_of(tables: &Tables, key: u64) -> Role {
    tables.roles[usize::from(tables.role_by_slot[key::slot(key)])]
}

/// What touches the ASCII word at `at` on each side, other than a space.
fn touching_marks(text: &[u8], at: usize) -> impl Iterator<Item = (Side, u8)> {
    let end = at
        + text[at..]
            .iter()
            .take(32)
            .take_while(|&&byte| is_word_byte(byte))
            .count();
    let around = [
        (Side::Before, crate::alphabet::last_char(&text[..at])),
        (Side::After, first_char(&text[end..])),
    ];
    around.into_iter().filter_map(|(side, c)| match c? {
        c @ '!'..='~' => Some((side, c as u8)),
        c => Some((side, ascii_mark(c)?)),
    })
}

/// Whether the words at the two ends of `between`, `words` apart, are in one phrase and near enough.
fn in_reach(text: &[u8], between: Range<usize>, words: usize, pair: Pair) -> bool {
    if words > usize::from(pair.reach) + 1 && memchr::memchr(b'<', &text[between.clone()]).is_none()
    {
        return false;
    }
    let mut walk = Units::new(text, between.start);
    walk.advance();
    let mut distance = 0;
    while distance <= pair.reach.into() {
        match walk.advance() {
            Next::Unit(unit) if unit.start as usize >= between.end => return true,
            Next::Unit(unit) => {
                distance += if pair.spans_marks {
                    unit.cost().min(1)
                } else {
                    unit.cost()
                }
            }
            Next::Aside(aside) if aside.end <= between.end => {}
            Next::Aside(_) | Next::End => return false,
        }
    }
    false
}

/// Whether the four lone letters before `at` may spell a word, unlike `f(a,b,c,d)` or a list of digits.
pub fn may_be_spelled(text: &[u8], at: usize) -> bool {
    static CODE: [bool; 256] = byte_table!(byte => matches!(byte, b',' | b'=' | b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' | b';' | b'&' | b'?'));
    let before = text[..at]
        .iter()
        .rev()
        .take_while(|&&byte| !CODE[usize::from(byte)]);
    let lone = before
        .filter(|&&byte| is_word_byte(byte) || byte >= 0xC0)
        .take(4);
    let (all, letters) = lone.fold((0, 0), |(all, letters), byte| {
        (all + 1, letters + usize::from(!byte.is_ascii_digit()))
    });
    all == 4 && letters >= 3
}

/// Whether the tag, separator or marker at `at` may cut an anchor in two, or is evidence itself.
pub fn may_hide_anchor(tables: &Tables, text: &[u8], at: usize) -> bool {
    let is_letter = |byte: Option<&u8>| {
        byte.is_some_and(|&byte| is_word_byte(byte) || (0x80..SOFT).contains(&byte))
    };
    // Wide characters join across any gap; letters only across tags and invisible characters.
    let after_wide = matches!(text[..at], [.., 0xE0..=0xF4, _, 0x80..0xC0]);
    let goes_on = |next: &u8| after_wide || is_letter(Some(next)) || *next == SOFT;
    match text[at] {
        SOFT => return is_letter(text[..at].last()) || is_letter(text.get(at + 1)),
        SMUGGLED_END => return false,
        SOFT.. => return true,
        b'<' if !after_tags(&text[at..]).is_some_and(goes_on) => return false,
        _ => {}
    }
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
    let mut walk = Units::new(text, start);
    let units = std::iter::from_fn(|| {
        loop {
            match walk.advance() {
                Next::Unit(unit) => break Some(unit),
                Next::Aside(aside) if aside.end < at + MAX_PAIR_BYTES => {}
                Next::Aside(_) | Next::End => break None,
            }
        }
    });
    let joined = |unit: &Unit| {
        unit.start as usize == start
            || unit.kind == UnitKind::Wide
            || unit.gap <= Gap::Soft && !unit.is_mark()
    };
    let key = key::key_of(
        units
            .take_while(joined)
            .flat_map(|unit| text[unit.range()].iter().copied()),
    );
    role_of(tables, key) != Role::default()
}

/// The byte after the few tags that `text` starts with.
fn after_tags(mut text: &[u8]) -> Option<&u8> {
    for _ in 0..4 {
        let name = text.get(1 + usize::from(text.get(1) == Some(&b'/'))..)?;
        // The commonest block tags: div, headings, li, p and those of tables.
        if matches!(
            name,
            [b'd', b'i', ..] | [b'h' | b'l' | b'p', ..] | [b't', b'd' | b'h' | b'r', ..]
        ) {
            return None;
        }
        text = &text[text.iter().take(256).position(|&byte| byte == b'>')? + 1..];
        if text.first() != Some(&b'<') {
            return text.first();
        }
    }
    Some(&b'a')
}
