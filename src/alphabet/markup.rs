//! The little of HTML that reading needs: which tags sit inside a sentence, and which end one.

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

/// Recognises the tag at the start of `text`, which begins with `<`.
pub fn tag(text: &[u8]) -> Option<Tag> {
    let text = &text[..text.len().min(MAX_TAG)];
    if let Some(comment) = text.strip_prefix(b"<!--") {
        let end = memchr::memchr_iter(b'>', comment).find(|&at| comment[..at].ends_with(b"--"))?;
        return Some(Tag::Inline(end + 5));
    }
    // JSON writers put a backslash before the slash.
    let start = match text {
        [_, b'/', ..] => 2,
        [_, b'\\', b'/', ..] => 3,
        _ => 1,
    };
    let mut name = [0; 10];
    let mut len = 0;
    while let Some(&byte @ (b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9')) = text.get(start + len) {
        *name.get_mut(len)? = byte | 0x20;
        len += 1;
    }
    let whole = match text.get(start + len)? {
        b'>' => Some(start + len + 1),
        b'/' | b'\\' | b' ' | b'\t' | b'\r' | b'\n' => None,
        _ => return None,
    };
    let whole = || {
        whole.or_else(|| {
            memchr::memchr2(b'>', b'<', &text[1..])
                .filter(|&at| text[at + 1] == b'>')
                .map(|at| at + 2)
        })
    };
    match &name[..len] {
        b"a" | b"abbr" | b"b" | b"bdi" | b"bdo" | b"big" | b"cite" | b"code" | b"del" | b"em"
        | b"font" | b"i" | b"ins" | b"kbd" | b"mark" | b"nobr" | b"s" | b"small" | b"span"
        | b"strong" | b"sub" | b"sup" | b"tt" | b"u" | b"var" | b"wbr" => whole().map(Tag::Inline),
        b"br" => whole().map(Tag::LineBreak),
        b"article" | b"blockquote" | b"body" | b"button" | b"caption" | b"dd" | b"div" | b"dt"
        | b"footer" | b"form" | b"h1" | b"h2" | b"h3" | b"h4" | b"h5" | b"h6" | b"header"
        | b"input" | b"label" | b"li" | b"link" | b"meta" | b"nav" | b"ol" | b"option" | b"p"
        | b"path" | b"pre" | b"script" | b"section" | b"style" | b"svg" | b"table" | b"td"
        | b"th" | b"title" | b"tr" | b"ul" => Some(Tag::Block(start + len)),
        _ => None,
    }
}
