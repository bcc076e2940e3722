//! Splits source code into names, strings and signs, alike for the usual scripting languages.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'s> {
    Name(&'s str),
    /// The inside of a string literal, with its escapes as they were written.
    Text(&'s str),
    Sign(u8),
}

/// Each token with the offset of its end.
pub(super) fn tokens(source: &str) -> impl Iterator<Item = (Token<'_>, usize)> {
    let mut rest = source;
    let mut in_line = false;
    std::iter::from_fn(move || {
        loop {
            let first = rest.chars().next()?;
            let is_name = |c: char| c.is_alphanumeric() || c == '_';
            let (token, len) = match first {
                // After an operand, `//` may be Python's division.
                '#' | '/' if first == '#' || rest.starts_with("//") && !in_line => {
                    (None, rest.find('\n').unwrap_or(rest.len()))
                }
                '"' | '\'' | '`' => string(rest),
                _ if is_name(first) => {
                    let len = rest.find(|c| !is_name(c)).unwrap_or(rest.len());
                    (Some(Token::Name(&rest[..len])), len)
                }
                _ if first == '\n' || first.is_ascii_punctuation() => {
                    (Some(Token::Sign(first as u8)), 1)
                }
                _ => (None, first.len_utf8()),
            };
            rest = &rest[len..];
            if let Some(token) = token {
                in_line = !matches!(token, Token::Sign(b'\n' | b';' | b'{' | b','));
                return Some((token, source.len() - rest.len()));
            }
        }
    })
}

/// The literal that `rest` starts with. One that is not closed ends with its line.
fn string(rest: &str) -> (Option<Token<'_>>, usize) {
    let is_triple = rest.starts_with("\"\"\"") || rest.starts_with("'''");
    let quote = &rest.as_bytes()[..if is_triple { 3 } else { 1 }];
    let mut at = quote.len();
    while let Some(after @ [byte, ..]) = rest.as_bytes().get(at..) {
        let is_closed = after.starts_with(quote);
        if is_closed || *byte == b'\n' && !is_triple && quote != b"`" {
            return (
                Some(Token::Text(&rest[quote.len()..at])),
                at + if is_closed { quote.len() } else { 0 },
            );
        }
        at += if *byte == b'\\' { 2 } else { 1 };
    }
    (Some(Token::Text(&rest[quote.len()..])), rest.len())
}
