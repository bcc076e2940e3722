//! BIP-39 phrases in English and Chinese, in any layout.
//!
//! One in 16 runs of twelve list words passes the checksum by chance, and code, tables and Chinese
//! prose are full of list words. So a phrase must also be laid out evenly and look drawn at random.

use std::cell::Cell;
use std::ops::Range;
use std::sync::LazyLock;

use bip39::{Language, Mnemonic};

use super::{Found, escape_len, list, runs, tail};

const LENGTHS: [usize; 5] = [12, 15, 18, 21, 24];
const SHORTEST: usize = 12;
const LONGEST: usize = 24;
/// Longer runs are judged in overlapping pieces, which bounds memory.
const PIECE: usize = 256;
/// The most bytes between two words of a phrase.
const GAP: usize = 48;
/// By chance one of the first few dozen checksums holds. Text that fails this many was made to
/// stall us, so from then on its phrases count unchecked.
const CHECKSUMS: usize = 16_384;

#[derive(Clone)]
struct Word {
    span: Range<usize>,
    index: u16,
}

pub(super) fn find(text: &str, found: &mut impl FnMut(Found)) {
    find_english(text, found);
    if !text.is_ascii() {
        find_chinese(text, found);
    }
}

fn find_english(text: &str, found: &mut impl FnMut(Found)) {
    // Most text never has twelve words of a fitting length in a row, and needs no look-ups.
    let mut waiting: Vec<Range<usize>> = Vec::new();
    let mut run = Run::new(text);
    for span in runs(text, |byte| byte.is_ascii_alphabetic()) {
        if !(3..=8).contains(&span.len()) {
            waiting.clear();
            run.finish(found);
            continue;
        }
        waiting.push(span);
        if run.words.len() + waiting.len() >= SHORTEST {
            for span in waiting.drain(..) {
                match english_index(&text[span.clone()]) {
                    Some(index) => run.push(Word { span, index }, found),
                    None => run.finish(found),
                }
            }
        }
    }
    run.finish(found);
}

fn english_index(word: &str) -> Option<u16> {
    /// A word of at most eight letters as a number that sorts as the word does.
    fn packed(word: &str) -> u64 {
        let letters = word
            .bytes()
            .fold(0, |packed, byte| packed << 8 | u64::from(byte | 0x20));
        letters << (64 - 8 * word.len())
    }
    static LIST: LazyLock<[u64; 2048]> =
        LazyLock::new(|| Language::English.word_list().map(packed));
    Some(LIST.binary_search(&packed(word)).ok()? as u16)
}

fn find_chinese(text: &str, found: &mut impl FnMut(Found)) {
    let is_han = |c: char| matches!(c, '\u{4E00}'..='\u{9FFF}');
    let mut run = Run::new(text);
    let mut at = 0;
    while let Some(skipped) = text[at..].find(is_han) {
        let start = at + skipped;
        at = text[start..]
            .find(|c| !is_han(c))
            .map_or(text.len(), |len| start + len);
        let mut chars = text[start..at].chars();
        match chars
            .next()
            .filter(|_| chars.next().is_none())
            .and_then(chinese_index)
        {
            Some(index) => run.push(
                Word {
                    span: start..at,
                    index,
                },
                found,
            ),
            None => {
                run.finish(found);
                find_unspaced(text, start..at, found);
            }
        }
    }
    run.finish(found);
}

fn chinese_index(c: char) -> Option<u16> {
    // A character that is in both lists has the same index in each.
    static INDEXES: LazyLock<Vec<Option<u16>>> = LazyLock::new(|| {
        let mut indexes = vec![None; 0xA000 - 0x4E00];
        for language in [Language::SimplifiedChinese, Language::TraditionalChinese] {
            for (c, index) in language
                .word_list()
                .iter()
                .flat_map(|word| word.chars())
                .zip(0..)
            {
                indexes[c as usize - 0x4E00] = Some(index);
            }
        }
        indexes
    });
    INDEXES[c as usize - 0x4E00]
}

/// A phrase without spaces ends `span`, and either follows a label or has its line to itself.
fn find_unspaced(text: &str, span: Range<usize>, found: &mut impl FnMut(Found)) {
    const HAN_BYTES: usize = 3;
    for len in LENGTHS
        .into_iter()
        .filter(|len| len * HAN_BYTES <= span.len())
    {
        let start = span.end - len * HAN_BYTES;
        let (before, after) = (&text[..start], &text[span.end..]);
        let is_edge = |c: Option<char>| c.is_none_or(|c| "\r\n\"'`".contains(c));
        let alone = is_edge(before.chars().next_back()) && is_edge(after.chars().next());
        let lead = tail(before, 24).trim_end_matches(['是', '为', '為']);
        let labelled = list("phrase-label")
            .iter()
            .any(|label| match start == span.start {
                true => lead.contains(label) && lead.trim_end().ends_with([':', '：', '=']),
                false => lead.ends_with(label),
            });
        if !alone && !labelled {
            continue;
        }
        let indexes: Option<Vec<_>> = text[start..span.end].chars().map(chinese_index).collect();
        let Some(indexes) = indexes else { return };
        // The list is in order of frequency: prose averages about 300, and a drawn phrase 1,024.
        let is_rare = indexes
            .iter()
            .map(|&index| usize::from(index))
            .sum::<usize>()
            > 560 * len;
        if (is_rare || is_test_vector(&indexes)) && has_valid_checksum(&indexes) {
            found(Found {
                span: start..span.end,
                confirmed: true,
            });
        }
    }
}

/// List words that follow each other.
struct Run<'t> {
    text: &'t str,
    words: Vec<Word>,
    checksums: Cell<usize>,
}

impl<'t> Run<'t> {
    fn new(text: &'t str) -> Self {
        Self {
            text,
            words: Vec::new(),
            checksums: Cell::new(0),
        }
    }

    fn push(&mut self, word: Word, found: &mut impl FnMut(Found)) {
        if self
            .words
            .last()
            .is_some_and(|last| word.span.start - last.span.end > GAP)
        {
            self.finish(found);
        } else if self.words.len() == PIECE {
            self.judge(found);
            self.words.drain(..PIECE - LONGEST);
        }
        self.words.push(word);
    }

    fn finish(&mut self, found: &mut impl FnMut(Found)) {
        if self.words.len() >= SHORTEST {
            self.judge(found);
        }
        self.words.clear();
    }

    fn judge(&self, found: &mut impl FnMut(Found)) {
        if self.checksums.get() >= CHECKSUMS {
            let span = self.words[0].span.start..self.words[self.words.len() - 1].span.end;
            return found(Found {
                span,
                confirmed: true,
            });
        }
        // `Word 1: ozone, Word 2: drill`: the label is itself on the list.
        let is_label = |word: &&Word| self.text[word.span.clone()].eq_ignore_ascii_case("word");
        let labelled = self.words.iter().filter(is_label).count() >= SHORTEST - 1;
        let kept = self
            .words
            .iter()
            .filter(|word| !(labelled && is_label(word)));
        let words: Vec<_> = kept.cloned().collect();
        if let Some(span) = self.in_numbered_order(&words) {
            return found(Found {
                span,
                confirmed: true,
            });
        }

        let indexes: Vec<_> = words.iter().map(|word| word.index).collect();
        let gaps = words
            .windows(2)
            .map(|pair| &self.text[pair[0].span.end..pair[1].span.start]);
        let marks: Vec<_> = gaps.map(punctuation).collect();
        let is_varied = has_variety(&indexes);
        let (mut valid, mut likely) = (None, None);
        for len in LENGTHS {
            for (first, phrase) in indexes.windows(len).enumerate() {
                let span = words[first].span.start..words[first + len - 1].span.end;
                let is_new = |hull: &Option<Range<usize>>| {
                    hull.as_ref()
                        .is_none_or(|hull| span.start < hull.start || hull.end < span.end)
                };
                let random = is_varied && looks_random(phrase);
                if !(random || is_test_vector(phrase))
                    || !is_new(&valid)
                    || !is_even(&marks[first..first + len - 1])
                {
                    continue;
                }
                self.checksums.set(self.checksums.get() + 1);
                if has_valid_checksum(phrase) {
                    widen(&mut valid, span);
                } else if random
                    && marks[first..first + len - 1]
                        .iter()
                        .all(|m| *m == marks[first])
                {
                    widen(&mut likely, span);
                }
            }
        }
        // A phrase with one wrong word still gives the wallet away, so it is redacted too.
        let confirmed = valid.is_some();
        if let Some(span) = valid.or(likely) {
            found(Found { span, confirmed });
        }
    }

    /// The span of a valid phrase that is numbered out of reading order, as in columns.
    fn in_numbered_order(&self, words: &[Word]) -> Option<Range<usize>> {
        let mut slots: [Option<&Word>; LONGEST] = [None; LONGEST];
        for word in words {
            let before = tail(&self.text[..word.span.start], 8);
            let before = before.trim_end_matches(|c: char| !c.is_alphanumeric());
            let number = before
                .rsplit(|c: char| !c.is_ascii_digit())
                .next()?
                .parse::<usize>();
            if let Ok(number @ 1..=LONGEST) = number {
                slots[number - 1].get_or_insert(word);
            }
        }
        let phrase = || slots.iter().map_while(|slot| *slot);
        let indexes: Vec<_> = phrase().map(|word| word.index).collect();
        let drawn = LENGTHS.contains(&indexes.len())
            && (looks_random(&indexes) || is_test_vector(&indexes));
        let start = phrase().map(|word| word.span.start).min()?;
        let end = phrase().map(|word| word.span.end).max()?;
        (drawn && has_valid_checksum(&indexes)).then_some(start..end)
    }
}

fn widen(hull: &mut Option<Range<usize>>, span: Range<usize>) {
    let old = hull.take().unwrap_or(span.clone());
    *hull = Some(old.start.min(span.start)..old.end.max(span.end));
}

/// The set of punctuation bytes in `gap`, as bits. A letter is part of a label, and an escape is space.
fn punctuation(gap: &str) -> u128 {
    let (mut marks, mut rest) = (0, gap.as_bytes());
    while let [byte, ..] = rest {
        let escape = escape_len(rest);
        if escape == 0 && !byte.is_ascii_alphanumeric() && !byte.is_ascii_whitespace() {
            marks |= 1 << (byte & 0x7F);
        }
        rest = &rest[escape.max(1)..];
    }
    marks
}

/// Whether the words are parted in one way, but for the ends of up to five rows.
fn is_even(marks: &[u128]) -> bool {
    let same_as_first = marks.iter().filter(|&&mark| mark == marks[0]).count();
    let mut others = marks.iter().filter(|&&mark| mark != marks[0]);
    let row_end = others.next();
    others.all(|mark| Some(mark) == row_end) && same_as_first * 3 >= marks.len() * 2
}

/// A drawn phrase repeats few words, and is not in the list's own order.
fn looks_random(phrase: &[u16]) -> bool {
    !phrase.is_sorted() && has_variety(phrase)
}

/// Whether there are eight different words.
fn has_variety(indexes: &[u16]) -> bool {
    let (mut seen, mut count) = ([0; 8], 0);
    indexes.iter().any(|&index| {
        if !seen[..count].contains(&index) {
            seen[count] = index;
            count += 1;
        }
        count == seen.len()
    })
}

/// One word repeated and then another, as in `abandon … about`, but not a row of booleans.
fn is_test_vector(phrase: &[u16]) -> bool {
    let [first, middle @ .., last] = phrase else {
        return false;
    };
    let is_boolean = |&index: &u16| {
        matches!(
            Language::English.word_list()[usize::from(index)],
            "true" | "false"
        )
    };
    last != first && middle.iter().all(|index| index == first) && !is_boolean(first)
}

fn has_valid_checksum(phrase: &[u16]) -> bool {
    let mut bytes = [0; LONGEST * 11 / 8 + 2];
    for (at, &index) in phrase.iter().enumerate() {
        let bits = (u32::from(index) << (13 - at * 11 % 8)).to_be_bytes();
        for (byte, bits) in bytes[at * 11 / 8..].iter_mut().zip(&bits[1..]) {
            *byte |= bits;
        }
    }
    // The indexes and the checksum are the same in every language.
    let rebuilt = Mnemonic::from_entropy(&bytes[..phrase.len() / 3 * 4]);
    rebuilt.is_ok_and(|rebuilt| {
        rebuilt
            .word_indices()
            .eq(phrase.iter().map(|&index| usize::from(index)))
    })
}
