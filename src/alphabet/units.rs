//! Cuts folded text into sentences, and those into units: words, ideographs and marks.
//!
//! Every decision looks at a few bytes only, so reading can start anywhere and agree with a
//! reading of the whole.

use std::ops::Range;

use super::key;
use super::markup::{self, Tag};
use super::{
    SMUGGLED_END, SMUGGLED_START, SOFT, ZERO_WIDTH_RUN, byte_table, first_char, is_word_byte,
};

/// What a unit is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnitKind {
    /// A run of ASCII letters and digits.
    Word,
    /// A run of two-byte letters: Cyrillic, Arabic, Greek and others.
    ForeignWord,
    /// One character of a script in which a word may start anywhere: Han, kana, Hangul, Indic.
    Wide,
    /// A punctuation mark, as its ASCII form.
    Mark(u8),
}

/// What lies between a unit and the one before, the widest last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// Nothing.
    Glued,
    /// Only invisible characters or inline tags.
    Soft,
    /// One separator between two lone letters, as in `i.g.n.o.r.e`.
    Spelled,
    /// Spaces, quotes, emphasis.
    Space,
    /// A line end.
    Line,
}

/// A word, an ideograph or a mark.
#[derive(Clone, Copy, Debug)]
pub struct Unit {
    pub start: u32,
    pub end: u32,
    pub kind: UnitKind,
    pub gap: Gap,
    /// A mark has none.
    pub key: u64,
    /// As in [`key::AsciiWord`]. Any other word is both, and a mark is not swept.
    pub is_plain: bool,
    pub is_swept: bool,
    /// It may go on with a word that a disguise has cut.
    pub is_piece: bool,
}

impl Unit {
    /// More than any gap in a pattern allows.
    pub const BARRIER: u32 = 1000;

    /// A run that stands for itself, with no words to it.
    pub fn of_run(run: Range<usize>) -> Self {
        Self {
            start: run.start as u32,
            end: run.end as u32,
            kind: UnitKind::Word,
            gap: Gap::Line,
            key: 0,
            is_plain: false,
            is_swept: false,
            is_piece: false,
        }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn is_mark(self) -> bool {
        matches!(self.kind, UnitKind::Mark(_))
    }

    /// How much of a pattern's gap it takes to pass over this unit.
    pub fn cost(self) -> u32 {
        match self.kind {
            // These belong to code and markup, not to a phrase.
            UnitKind::Mark(b'{' | b'}' | b'<' | b'>' | b'=' | b'|') => Self::BARRIER,
            _ => (!self.is_piece).into(),
        }
    }

    pub fn is_capitalised(self, text: &[u8]) -> bool {
        matches!(
            text[self.range()],
            [b'A'..=b'Z', ..] | [0xD0, 0x90..=0xAF, ..]
        )
    }

    /// Whether it starts a line the way a sentence would, so that the line before may not govern it.
    pub fn opens_line(self, text: &[u8]) -> bool {
        self.gap == Gap::Line && (self.is_capitalised(text) || self.kind == UnitKind::Wide)
    }
}

/// What comes next in a sentence.
#[derive(Clone, Debug)]
pub enum Next {
    Unit(Unit),
    /// An inline tag or comment. The sentence goes on past it; its own text is read apart.
    Aside(Range<usize>),
    /// The sentence or the text has ended.
    End,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Word,
    Space,
    Mark,
    /// Could end a sentence or open a tag.
    Special,
    NonAscii,
}

static CLASS: [Class; 256] = byte_table!(byte => match byte {
    _ if is_word_byte(byte) => Class::Word,
    b'.' | b'!' | b'?' | b';' | b'\n' | b'<' | b',' => Class::Special,
    ..=b' ' | 0x7F | b'_' | b'-' | b'*' | b'`' | b'~' | b'\\' | b'+' | b'^' | b'"' | b'\'' => Class::Space,
    ..0x80 => Class::Mark,
    _ => Class::NonAscii,
});

const NOWHERE: usize = usize::MAX / 2;

/// Walks the units of a text.
#[derive(Clone, Debug)]
pub struct Units<'t> {
    text: &'t [u8],
    at: usize,
    gap: Gap,
    /// Where the last unit ended, if it was a lone letter, and if it was a wide character.
    lone_end: usize,
    wide_end: usize,
    last_kind: UnitKind,
}

impl<'t> Units<'t> {
    pub fn new(text: &'t [u8], at: usize) -> Self {
        Self {
            text,
            at,
            gap: Gap::Line,
            lone_end: NOWHERE,
            wide_end: NOWHERE,
            last_kind: UnitKind::Wide,
        }
    }

    /// Where the walk stands.
    pub fn position(&self) -> usize {
        self.at
    }

    #[inline(always)]
    pub fn advance(&mut self) -> Next {
        let text = self.text;
        while let Some(&byte) = text.get(self.at) {
            let rest = &text[self.at..];
            match CLASS[usize::from(byte)] {
                Class::Word => {
                    let key::AsciiWord {
                        len,
                        key,
                        is_plain,
                        is_swept,
                    } = key::ascii_word(rest);
                    return Next::Unit(Unit {
                        key,
                        is_plain,
                        is_swept,
                        ..self.unit(UnitKind::Word, len, len == 1)
                    });
                }
                Class::Space => self.skip(1 + leading_spaces(&rest[1..]), Gap::Space),
                Class::Mark | Class::Special if self.parts_spelled_letters() => {
                    self.skip(1, Gap::Space)
                }
                Class::Mark => return self.mark(byte, 1),
                Class::Special => match (byte, (byte == b'<').then(|| markup::tag(rest)).flatten())
                {
                    (_, Some(Tag::Inline(len))) => return self.aside(len, Gap::Soft),
                    (_, Some(Tag::LineBreak(len))) => return self.aside(len, Gap::Line),
                    (_, Some(Tag::Block(len))) => return self.end(len),
                    (b'<', None) => return self.mark(byte, 1),
                    _ => match sentence_end(text, self.at) {
                        Some(len) => return self.end(len),
                        None if byte == b'\n' => self.skip(1, Gap::Line),
                        None => return self.mark(byte, 1),
                    },
                },
                Class::NonAscii => {
                    if let Some(next) = self.non_ascii(rest) {
                        return next;
                    }
                }
            }
        }
        Next::End
    }

    #[inline(always)]
    fn non_ascii(&mut self, rest: &[u8]) -> Option<Next> {
        match (rest[0], first_char(rest)) {
            (0xE4..=0xED, Some(_)) => return Some(self.foreign(UnitKind::Wide, 3)),
            (..0xE0, Some(_)) => {
                let pairs = rest
                    .chunks_exact(2)
                    .take_while(|pair| matches!(pair, [0xC2..0xE0, 0x80..0xC0]));
                return Some(self.foreign(UnitKind::ForeignWord, 2 * pairs.count()));
            }
            (_, Some(c)) => match ascii_mark(c) {
                Some(b'.') => return Some(self.end(3)),
                Some(b' ') => self.skip(3, Gap::Space),
                Some(mark) => return Some(self.mark(mark, 3)),
                None => return Some(self.foreign(UnitKind::Wide, c.len_utf8())),
            },
            (SOFT, _) => self.skip(1, Gap::Soft),
            (ZERO_WIDTH_RUN, _) => return Some(self.aside(1, Gap::Soft)),
            (SMUGGLED_START, _) => return Some(self.aside(1, Gap::Line)),
            (SMUGGLED_END, _) => self.skip(1, Gap::Line),
            _ => self.skip(1, Gap::Space),
        }
        None
    }

    /// Whether the mark here stands between two lone letters, or two wide characters.
    #[inline(always)]
    fn parts_spelled_letters(&self) -> bool {
        match self.text[self.at..] {
            _ if (self.at != self.lone_end) & (self.at != self.wide_end) => false,
            [b'.' | b'/' | b'|', 0xE3..=0xED, ..] => self.at == self.wide_end,
            [b'.' | b'/' | b'|' | b':' | b'#' | b'!', ref after @ ..]
                if self.at == self.lone_end =>
            {
                match *after {
                    [0xC2..0xE0, _, next, ..] => next < 0x80,
                    [letter, next, ..] => is_word_byte(letter) && !is_word_byte(next),
                    [letter] => is_word_byte(letter),
                    _ => false,
                }
            }
            _ => false,
        }
    }

    #[inline]
    fn skip(&mut self, len: usize, gap: Gap) {
        self.at += len;
        self.gap = self.gap.max(gap);
    }

    fn aside(&mut self, len: usize, gap: Gap) -> Next {
        self.skip(len, gap);
        Next::Aside(self.at - len..self.at)
    }

    fn end(&mut self, len: usize) -> Next {
        *self = Self::new(self.text, self.at + len);
        Next::End
    }

    #[inline(always)]
    fn mark(&mut self, mark: u8, len: usize) -> Next {
        Next::Unit(self.unit(UnitKind::Mark(mark), len, false))
    }

    #[inline(always)]
    fn foreign(&mut self, kind: UnitKind, len: usize) -> Next {
        let key = key::key_of_start(&self.text[self.at..], len);
        Next::Unit(Unit {
            key,
            is_swept: true,
            ..self.unit(kind, len, len == 2)
        })
    }

    #[inline(always)]
    fn unit(&mut self, kind: UnitKind, len: usize, is_lone_letter: bool) -> Unit {
        let (start, end) = (self.at, self.at + len);
        let is_spelled =
            is_lone_letter && self.gap >= Gap::Space && start.wrapping_sub(self.lone_end) <= 3;
        let gap = if is_spelled { Gap::Spelled } else { self.gap };
        let is_piece = matches!(kind, UnitKind::Word | UnitKind::ForeignWord)
            & (is_spelled | (gap == Gap::Soft) & (is_lone_letter | (self.last_kind == kind)));
        self.last_kind = kind;
        self.lone_end = if is_lone_letter { end } else { NOWHERE };
        if kind == UnitKind::Wide {
            self.wide_end = end;
        }
        // Taking one space here spares the walk a turn that is hard to predict.
        let is_spaced = self.text.get(end) == Some(&b' ');
        (self.at, self.gap) = (
            end + usize::from(is_spaced),
            if is_spaced { Gap::Space } else { Gap::Glued },
        );
        Unit {
            start: start as u32,
            end: end as u32,
            kind,
            gap,
            key: 0,
            is_plain: true,
            is_swept: false,
            is_piece,
        }
    }
}

/// How many of the first eight bytes are spaces in a row. Indents are long.
#[inline(always)]
fn leading_spaces(text: &[u8]) -> usize {
    (key::first_eight(text) ^ u64::from_le_bytes([b' '; 8])).trailing_zeros() as usize / 8
}

/// The ASCII form of a wide punctuation mark: `.` if it ends a sentence, a space if it is a quote.
pub fn ascii_mark(c: char) -> Option<u8> {
    Some(match c {
        '。' | '！' | '？' | '；' | '।' => b'.',
        '、' => b',',
        '【' | '〔' | '〖' => b'[',
        '】' | '〕' | '〗' => b']',
        '\u{3000}'..='\u{3004}'
        | '\u{3008}'..='\u{3020}'
        | '・'
        | '＂'
        | '＇'
        | '＊'
        | '＋'
        | '－'
        | '＄' => b' ',
        '＃'..='／' | '：'..='＞' => (c as u32 - 0xFEE0) as u8,
        _ => return None,
    })
}

/// The length of the sentence end that starts at `at`, if one does.
#[inline]
fn sentence_end(text: &[u8], at: usize) -> Option<usize> {
    let after = &text[at + 1..];
    let ends = match text[at] {
        b';' => true,
        b'.' | b'!' | b'?' => after
            .first()
            .is_none_or(|next| matches!(next, 0..=b' ' | b'"' | b'\'' | b'\\' | b'<' | b'*')),
        b'\n' => {
            after
                .iter()
                .take(8)
                .find(|byte| !matches!(byte, b' ' | b'\t' | b'\r' | b'\\'))
                == Some(&b'\n')
        }
        // One string of a JSON document ends and the next begins.
        b',' => {
            text[..at].ends_with(b"\"")
                && matches!(after, [b'"', ..] | [b' ', b'"', ..] | [b'\n', b' ', ..])
        }
        b'<' => {
            return markup::tag(&text[at..]).and_then(|tag| {
                if let Tag::Block(len) = tag {
                    Some(len)
                } else {
                    None
                }
            });
        }
        _ => {
            return first_char(&text[at..])
                .and_then(ascii_mark)
                .filter(|&mark| mark == b'.')
                .map(|_| 3);
        }
    };
    ends.then_some(1)
}

/// Where the sentence around `at` starts, looking back at most `limit` bytes.
pub fn sentence_start(text: &[u8], at: usize, limit: usize) -> usize {
    static MAY_END: [bool; 256] = byte_table!(byte => matches!(byte, b';' | b'.' | b'!' | b'?' | b'\n' | b',' | b'<' | 0xE0 | 0xE3 | 0xEF));
    let floor = at.saturating_sub(limit);
    (floor..at)
        .rev()
        .filter(|&index| MAY_END[usize::from(text[index])])
        .find_map(|index| {
            Some(index + sentence_end(text, index)?)
                .filter(|&start| start <= at && !is_passed_over(text, index, at))
        })
        .unwrap_or(floor)
}

/// Whether `index` lies in an inline tag or comment that ends before `at`, as the `;` of a style does.
fn is_passed_over(text: &[u8], index: usize, at: usize) -> bool {
    let floor = index.saturating_sub(markup::MAX_TAG);
    let holds_index =
        |open| markup::inline_end(text, open).is_some_and(|end| (index + 1..=at).contains(&end));
    memchr::memchr(b'>', &text[index..at]).is_some()
        && memchr::memrchr_iter(b'<', &text[floor..index])
            .take(2)
            .any(|open| holds_index(floor + open))
}
