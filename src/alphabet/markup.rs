//! The little of HTML that reading needs: which tags sit inside a sentence, and which end one.

use super::{byte_table, key};

/// The longest tag or comment that a phrase can be read across.
pub const MAX_TAG: usize = 256;

/// What a `<` opens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    /// A tag or comment of this length that leaves the words around it as they are.
    Inline(usize),
    /// A line break of this length.
    LineBreak(usize),
    /// An element that starts a new block; its name ends after this many bytes.
    Block(usize),
}

/// What the name of a tag makes it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Element {
    Unknown,
    Inline,
    LineBreak,
    Block,
}

const NAMES: [(Element, &str); 3] = [
    (
        Element::Inline,
        "a abbr b bdi bdo big cite code del em font i ins kbd mark nobr s small span strong sub sup tt u var wbr ",
    ),
    (Element::LineBreak, "br "),
    (
        Element::Block,
        "article blockquote body button caption dd div dt footer form h1 h2 h3 h4 h5 h6 header input label li \
         link meta nav ol option p path pre script section style svg table td th title tr ul ",
    ),
];

/// Each element under its name's [`slot`], with the first eight bytes of that name and its length.
static ELEMENTS: [(u64, u8, Element); 256] = {
    let (mut table, mut list) = ([(0, 0, Element::Unknown); 256], 0);
    while list < NAMES.len() {
        let (element, mut names) = (NAMES[list].0, NAMES[list].1.as_bytes());
        let (mut name, mut len) = (0, 0);
        while let [byte, rest @ ..] = names {
            if *byte == b' ' {
                assert!(
                    table[slot(name)].1 == 0,
                    "two names share a slot: choose another factor"
                );
                table[slot(name)] = (name, len, element);
                (name, len) = (0, 0);
            } else {
                name |= (*byte as u64).unbounded_shl(8 * len as u32);
                len += 1;
            }
            names = rest;
        }
        list += 1;
    }
    table
};

const fn slot(name: u64) -> usize {
    (name.wrapping_mul(0xA335_B8A7_5D5C_B5AB) >> 56) as usize
}

/// Recognises the tag at the start of `text`, which begins with `<`.
#[inline]
pub fn tag(text: &[u8]) -> Option<Tag> {
    let text = &text[..text.len().min(MAX_TAG)];
    if let Some(comment) = text.strip_prefix(b"<!--") {
        let end = memchr::memchr_iter(b'>', comment).find(|&at| comment[..at].ends_with(b"--"))?;
        return Some(Tag::Inline(end + 5));
    }
    let (element, end) = element(text);
    let whole = || match text[end] {
        b'>' => Some(end + 1),
        _ => memchr::memchr2(b'>', b'<', &text[end..])
            .map(|at| end + at + 1)
            .filter(|&len| text[len - 1] == b'>'),
    };
    match element {
        Element::Block => Some(Tag::Block(end)),
        Element::Inline => whole().map(Tag::Inline),
        Element::LineBreak => whole().map(Tag::LineBreak),
        Element::Unknown => None,
    }
}

/// The element that the `<` at the start of `text` names, and the place of the byte after the name.
#[inline(always)]
pub fn element(text: &[u8]) -> (Element, usize) {
    static ENDS_NAME: [bool; 256] =
        byte_table!(byte => matches!(byte, b'>' | b'/' | b'\\' | b' ' | b'\t' | b'\r' | b'\n'));
    // JSON writers put a backslash before the slash.
    let start = match text {
        [_, b'\\', b'/', ..] => 3,
        _ => 1 + usize::from(text.get(1) == Some(&b'/')),
    };
    let len = key::word_len(&text[start..]);
    let name = (key::first_eight(&text[start..]) | key::in_each_byte(0x20))
        & !u64::MAX.unbounded_shl(8 * len as u32);
    let (known, known_len, element) = ELEMENTS[slot(name)];
    let is_whole = text
        .get(start + len)
        .is_some_and(|&next| ENDS_NAME[usize::from(next)]);
    let is_known = known == name && usize::from(known_len) == len && is_whole;
    (
        if is_known { element } else { Element::Unknown },
        start + len,
    )
}

/// The start of the inline tag or comment that `at` lies in.
pub fn tag_around(text: &[u8], at: usize) -> Option<usize> {
    let floor = at.saturating_sub(MAX_TAG);
    let open = floor + memchr::memrchr(b'<', text.get(floor..at)?)?;
    (at < inline_end(text, open)?).then_some(open)
}

/// The end of the comment that `at` lies in.
pub fn comment_end(text: &[u8], at: usize) -> Option<usize> {
    let floor = at.saturating_sub(MAX_TAG);
    let mut opens = memchr::memrchr_iter(b'!', text.get(floor + 1..at)?).map(|bang| floor + bang);
    let open = opens.find(|&open| text[open..].starts_with(b"<!--"))?;
    inline_end(text, open).filter(|&end| at < end)
}

/// The end of the tag or comment that opens at `open`, if a sentence goes on past it.
pub fn inline_end(text: &[u8], open: usize) -> Option<usize> {
    match tag(&text[open..])? {
        Tag::Inline(len) | Tag::LineBreak(len) => Some(open + len),
        Tag::Block(_) => None,
    }
}
