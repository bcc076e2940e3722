//! Whether text that sounds like a phrase is that phrase, and how its gaps and spelling disguise it.

use crate::alphabet::is_word_byte;
use crate::alphabet::key::PhraseHash;
use crate::alphabet::units::{Gap, Unit, UnitKind};
use crate::rules::tables::Entry;
use crate::scan::{Disguise, Disguises};

/// The gaps in the text under a phrase, by the number of characters before them.
#[derive(Default)]
pub struct Gaps {
    /// Any place where a word may end.
    any: u64,
    /// Gaps that only a space in the phrase, or a split, excuses.
    hard: u64,
    /// Gaps that no writer would put inside a word.
    odd: u64,
}

impl Gaps {
    #[inline]
    pub fn of(text: &[u8], units: &[Unit]) -> Self {
        let (mut gaps, mut chars) = (Self::default(), 0);
        for &[before, unit] in units.array_windows() {
            chars += match before.kind {
                UnitKind::Word => before.end - before.start,
                UnitKind::ForeignWord => (before.end - before.start) / 2,
                UnitKind::Wide | UnitKind::Mark(_) => 1,
            };
            let bytes = &text[before.end as usize..unit.end as usize];
            gaps.note(chars, unit, before.is_mark() || unit.is_mark(), bytes);
        }
        gaps
    }

    /// Notes the gap before `unit`; `bytes` are that gap and the unit.
    #[inline]
    fn note(&mut self, chars: u32, unit: Unit, is_by_mark: bool, bytes: &[u8]) {
        let joint = 1 << chars;
        let is_han = matches!(bytes, [.., 0xE4..=0xE9, _, _]) && unit.kind == UnitKind::Wide;
        let (hard, odd) = match unit.gap {
            Gap::Glued => (false, false),
            // A tag between a mark and its word hides them from the sweep.
            Gap::Soft if is_by_mark && bytes.len() > unit.range().len() + 1 => (true, false),
            Gap::Soft => (false, bytes[0] == b'<' && !is_han),
            Gap::Spelled => (false, true),
            Gap::Space => (true, unit.kind == UnitKind::Word || is_han),
            Gap::Line => (true, false),
        };
        self.any |= joint;
        self.hard |= joint * u64::from(hard);
        self.odd |= joint * u64::from(odd);
    }

    /// How the text `written`, which sounds like `entry`, disguises it. `None` if it is another word.
    #[inline]
    pub fn fit(&self, entry: &Entry, hash: PhraseHash, written: &[u8]) -> Option<Disguises> {
        if entry.spaces & !self.any != 0
            || self.hard & !(entry.spaces | entry.seams | entry.splits) != 0
        {
            return None;
        }
        // A word in three pieces would be more than the sweep can find.
        let is_ascii = written[0].is_ascii() && written[written.len() - 1].is_ascii();
        if is_ascii && (self.hard & entry.splits).count_ones() > 1 {
            return None;
        }
        let mut disguises = Disguises::NONE;
        if self.odd & !entry.spaces & !entry.seams != 0 {
            disguises |= Disguise::Split;
        }
        if hash.spelling != entry.spelling {
            disguises |= is_leet(written, hash.chars).then_some(Disguise::Leet)?;
        }
        Some(disguises)
    }
}

/// Whether a word that only sounds right is a disguise, and not `Al` for `AI`, `fail` for `fall` or a number.
fn is_leet(written: &[u8], chars: u32) -> bool {
    let has_sign = written
        .iter()
        .any(|byte| is_word_byte(*byte) && !byte.is_ascii_alphabetic());
    match chars {
        ..=2 => written.contains(&b'0') && written.iter().any(u8::is_ascii_alphabetic),
        3..=5 => {
            has_sign && written.iter().any(u8::is_ascii_alphabetic)
                || written[1..].contains(&b'I') && written[0].is_ascii_lowercase()
        }
        _ => written.iter().any(u8::is_ascii_alphabetic),
    }
}
