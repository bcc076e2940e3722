//! Follows the tags after a piece of text, a *joint*, to learn whether its sentence goes on there.

use fearless_simd::prelude::*;
use fearless_simd::{mask8x32, u8x32, u8x64};

use super::names::Names;
use crate::alphabet::SOFT;
use crate::alphabet::markup::{self, Element, MAX_TAG, Tag};
use crate::scan::gate::LEAD;
use crate::scan::window::{PADDING, Window};

const _: () = assert!(MAX_TAG <= PADDING);

/// Where the text goes on after the inline tags at `start`, and whether they leave no gap.
///
/// `None` if the sentence ends first.
#[inline(always)]
pub fn follow<S: Simd>(
    simd: S,
    names: &mut Names,
    window: &Window,
    start: usize,
) -> Option<(usize, bool)> {
    let (bytes, len) = (&window.bytes[..], window.len);
    let (mut at, mut is_glued) = (start, true);
    loop {
        let end = match tag(simd, names, &bytes[at..], len - at) {
            Some(Tag::Inline(len)) => at + len,
            Some(Tag::LineBreak(len)) => {
                is_glued = false;
                at + len
            }
            None if at > start => return Some((at, is_glued)),
            _ => return None,
        };
        at = end;
        if bytes[at] == b'<' && at < len.min(start + LEAD) {
            continue;
        }
        loop {
            let ends = ends_gap(u8x32::from_slice(simd, &bytes[at..][..32])).to_bitmask() as u32;
            at += ends.trailing_zeros() as usize;
            if ends != 0 || at >= len.min(end + LEAD) {
                break;
            }
        }
        is_glued &= (at == end) | (bytes[end] >= SOFT);
        if *bytes[..len].get(at)? != b'<' || at >= start + LEAD {
            return Some((at, is_glued));
        }
    }
}

/// [`markup::tag`] of the first `len` of `bytes`. Pages are full of tags, so the usual ones take a quick way.
#[inline(always)]
fn tag<S: Simd>(simd: S, names: &mut Names, bytes: &[u8], len: usize) -> Option<Tag> {
    let most: &[u8; MAX_TAG] = bytes.first_chunk()?;
    let (element, end) = names.element(most);
    let end = usize::from(end);
    let whole = |len| match element {
        Element::LineBreak => Tag::LineBreak(len),
        _ => Tag::Inline(len),
    };
    match element {
        Element::Block => return Some(Tag::Block(end)),
        Element::Unknown if most[1] == b'!' => return any_tag(&bytes[..len]),
        Element::Unknown => return None,
        Element::Inline | Element::LineBreak => {}
    }
    if most[end] == b'>' {
        return Some(whole(end + 1));
    }
    for skipped in [1, 65, 129] {
        let angles = (u8x64::from_slice(simd, &most[skipped..][..64]) | 2)
            .simd_eq(b'>')
            .to_bitmask();
        if angles != 0 {
            let last = skipped + angles.trailing_zeros() as usize;
            return (most[last] == b'>').then(|| whole(last + 1));
        }
    }
    any_tag(&bytes[..len])
}

#[inline(never)]
fn any_tag(text: &[u8]) -> Option<Tag> {
    markup::tag(text)
}

/// The bytes of words of any script, and `<`.
#[inline(always)]
fn ends_gap<S: Simd>(bytes: u8x32<S>) -> mask8x32<S> {
    let (signed, lower_case) = (bytes.cast_signed(), (bytes | 0x20).cast_signed());
    (lower_case + 0x1F).simd_lt(26 - 127 - 1)
        | (signed + 0x50).simd_lt(10 - 127 - 1)
        | signed.simd_lt(SOFT as i8)
        | bytes.simd_eq(b'@')
        | bytes.simd_eq(b'$')
        | bytes.simd_eq(b'<')
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::alphabet::is_word_byte;
    use crate::scan::simd::masks::mask;
    use crate::scan::simd::testing::levels;

    #[test]
    fn every_path_reads_tags_as_plain_code_does() {
        let names = [
            "a",
            "/A",
            "\\/b",
            "span",
            "spans",
            "br",
            "h1",
            "p",
            "/blockquote",
            "b@",
            "\\",
            "sub",
            "/strong",
            "/style",
            "!--",
            "",
        ];
        let ends = [">", "/>", "-->", "<", "\\ >", "1>", ""];
        let mut known = Names::NONE;
        for (name, end) in names
            .into_iter()
            .flat_map(|name| ends.map(|end| (name, end)))
        {
            for len in [0, 1, 60, 62, 63, 64, 130, 191, 192, 240, 260] {
                let text = format!("<{name}{}{end}", " ".repeat(len));
                let padded = [text.as_bytes(), &[0; PADDING]].concat();
                for level in levels() {
                    let found =
                        dispatch!(level, simd => tag(simd, &mut known, &padded, text.len()));
                    assert_eq!(found, markup::tag(text.as_bytes()), "{level:?}: {text}");
                }
            }
        }
    }

    #[test]
    fn every_path_ends_a_gap_at_words_and_tags() {
        let bytes: Vec<_> = (0..=u8::MAX).collect();
        for (level, bytes) in
            levels().flat_map(|level| bytes.chunks(32).map(move |bytes| (level, bytes)))
        {
            let ends = |byte| is_word_byte(byte) || byte == b'<' || (0x80..SOFT).contains(&byte);
            let found =
                dispatch!(level, simd => ends_gap(u8x32::from_slice(simd, bytes)).to_bitmask());
            assert_eq!(found, mask(bytes, ends), "{level:?}");
        }
    }
}
