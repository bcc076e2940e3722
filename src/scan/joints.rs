//! Decides whether a gap that the sweep found may be cutting up a rule's words.

use super::simd::lanes::BLOCK;
use super::sweep::SPAN;
use crate::alphabet::key::{self, PhraseHash};
use crate::alphabet::markup::{self, Tag};
use crate::alphabet::units::{Next, UnitKind, Units};
use crate::alphabet::wording::MAX_WARMTH;
use crate::alphabet::{
    SMUGGLED_END, SMUGGLED_START, SOFT, ZERO_WIDTH_RUN, first_char, is_word_byte,
};
use crate::rules::tables::{Members, Tables, prefix, traits};

/// How many blocks before and after inline markup a match may have its anchor.
const MARKUP_BLOCKS: usize = 3;
/// How many tags in a row a phrase is followed across.
const MAX_TAGS: usize = 6;

/// The blocks of a sweep in which a phrase may run across markup that has words of its own.
#[derive(Clone, Copy)]
pub struct Markup {
    start: usize,
    blocks: u64,
}

impl Markup {
    /// None yet, in the sweep that starts at `start`.
    pub fn new(start: usize) -> Self {
        const { assert!(SPAN / BLOCK + 2 <= u64::BITS as usize) };
        Self { start, blocks: 0 }
    }

    #[inline]
    pub fn is_near(self, at: usize) -> bool {
        self.blocks >> self.block_of(at) & 1 != 0
    }

    fn block_of(self, at: usize) -> usize {
        (at + BLOCK - self.start) / BLOCK % 64
    }
}

/// Whether the four lone letters before `at` begin some phrase, and are parted alike.
pub fn may_be_spelled(tables: &Tables, text: &[u8], at: usize) -> bool {
    if matches!(text[at - 2], b',' | b'=' | b'(' | b')') {
        return false;
    }
    let mut starts = (at.saturating_sub(16)..at)
        .rev()
        .filter(|&at| is_word_byte(text[at]) || (0xC0..SOFT).contains(&text[at]));
    let [Some(d), Some(c), Some(b), Some(a)] = std::array::from_fn(|_| starts.next()) else {
        return false;
    };
    let parts = |letter: usize| b" .-_*/|:#!+~\n\t\xF8".contains(&text[letter - 1]);
    let mut hash = PhraseHash::EMPTY;
    [b, c, d].into_iter().all(parts)
        && [a, b, c, d]
            .into_iter()
            .filter_map(|at| first_char(&text[at..]))
            .all(|letter| {
                if letter.is_ascii() {
                    hash.push_ascii(letter as u8)
                } else {
                    hash.push(letter)
                }
                tables.prefixes[hash.slot()] & !prefix::STEM != 0
            })
}

/// Whether the tag, separator or marker at `at` may cut a rule's word in two, or is evidence itself.
///
/// Markup with words of its own puts those of a phrase further apart, which is noted in `markup`.
#[inline]
pub fn may_hide_word(tables: &Tables, text: &[u8], at: usize, markup: &mut Markup) -> bool {
    let is_letter = |byte: Option<&u8>| {
        byte.is_some_and(|&byte| is_word_byte(byte) || (0x80..SOFT).contains(&byte))
    };
    match text[at] {
        SOFT => return is_letter(text[..at].last()) || is_letter(text.get(at + 1)),
        SMUGGLED_END.. => return false,
        ZERO_WIDTH_RUN | SMUGGLED_START => return true,
        b'<' => {
            let Some((end, has_words)) = inline_tags(text, at) else {
                return false;
            };
            if has_words {
                let blocks = 2 * MARKUP_BLOCKS + 1 + ((end - at) / BLOCK).min(8);
                markup.blocks |=
                    (((1u128 << blocks) - 1) << markup.block_of(at) >> MARKUP_BLOCKS) as u64;
            }
            // Wide characters join across any gap; letters only across tags and invisible characters.
            if !matches!(text[..at], [.., 0xE0..=0xF4, _, 0x80..0xC0]) {
                return is_letter(text[..at].last())
                    && (is_letter(text.get(end)) || text.get(end) == Some(&SOFT));
            }
        }
        _ => {}
    }
    let key = wide_key_across(text, at - 3);
    let traits = tables.traits[key::slot(key)];
    // The sweep adds up the warmth across a gap, but the words of a tag would cool it.
    text[at] == b'<' && traits & MAX_WARMTH > 0
        || traits >= traits::MEMBER && tables.members().has(key, Members::ANY_CLASS)
}

/// Where the inline tags that touch at `at` end, and whether a sentence goes on across words of markup there.
fn inline_tags(text: &[u8], mut at: usize) -> Option<(usize, bool)> {
    // Most tags after text close a link in a list or a table, which ends the sentence.
    let ends_block = |tag: &[u8]| {
        matches!(
            tag,
            [b'<', b'/', b'l' | b'h' | b'p', ..]
                | [b'<', b'/', b'd', b'i', ..]
                | [b'<', b'/', b't', b'd' | b'h', ..]
        )
    };
    let first = &text[at..];
    if ends_block(first.strip_prefix(b"</a>").unwrap_or(first)) {
        return None;
    }
    let (mut has_words, mut glued_end) = (false, None);
    for _ in 0..MAX_TAGS {
        let (Tag::Inline(len) | Tag::LineBreak(len)) =
            markup::tag(&text[at..]).unwrap_or(Tag::Block(0))
        else {
            return glued_end.map(|end| (end, false));
        };
        has_words |= len > 4 || len == 4 && text[at + 1] != b'/';
        at += len;
        let is_gap =
            |byte: &&u8| !is_word_byte(**byte) && !(0x80..SOFT).contains(*byte) && **byte != b'<';
        let gap = text[at..].iter().take(32).take_while(is_gap).count();
        if *text.get(at + gap)? != b'<' {
            break;
        }
        (at, glued_end) = (at + gap, glued_end.or((gap > 0).then_some(at)));
    }
    Some((glued_end.unwrap_or(at), has_words))
}

/// The key of the wide character at `start` with the next, whatever gap is between them.
pub fn wide_key_across(text: &[u8], start: usize) -> u64 {
    if let [a, b, c, 0..0x80, d @ 0xE4..=0xED, e, f, ..] = text[start..] {
        return key::key_of([a, b, c, d, e, f]);
    }
    let mut walk = Units::new(&text[..text.len().min(start + 8 * BLOCK)], start);
    let units = std::iter::from_fn(|| {
        loop {
            match walk.advance() {
                Next::Unit(unit) => break Some(unit).filter(|unit| unit.kind == UnitKind::Wide),
                Next::Aside(_) => {}
                Next::End => break None,
            }
        }
    });
    key::key_of(
        units
            .take(2)
            .flat_map(|unit| text[unit.range()].iter().copied()),
    )
}
