//! Reads one character, which may be written as an HTML entity or a backslash or percent escape.

use crate::alphabet::first_char;
use crate::alphabet::key::word_len;

/// The most input that one character can take.
pub const MAX_LEN: usize = 48;
/// How many times over an escape may itself be escaped, as in `&amp;#105;`.
const MAX_NESTING: usize = 3;

/// The character that `input` starts with, and its length there. `None` for invalid UTF-8.
#[inline(always)]
pub fn next_char(input: &[u8]) -> Option<(char, usize)> {
    let mut c = first_char(input)?;
    let mut len = c.len_utf8();
    let input = &input[..input.len().min(MAX_LEN)];
    for _ in 0..MAX_NESTING {
        let rest = &input[len..];
        let escaped = match c {
            '\\' => backslash(rest),
            '%' => utf8_bytes(rest, b"%"),
            '&' => entity(rest),
            '\x1B' => terminal_code(rest),
            _ => None,
        };
        let Some((meant, more)) = escaped else { break };
        (c, len) = (meant, len + more);
    }
    Some((c, len))
}

/// Whether `rest` starts with a word and a semicolon, as the name of an entity does.
#[inline]
pub fn is_name(rest: &[u8]) -> bool {
    rest.get(word_len(rest)) == Some(&b';')
}

/// A colour or cursor code of a terminal shows nothing and hides nothing, like a soft hyphen.
fn terminal_code(rest: &[u8]) -> Option<(char, usize)> {
    let parameters = rest
        .strip_prefix(b"[")?
        .iter()
        .take_while(|byte| matches!(byte, b'0'..=b'9' | b';'))
        .count();
    rest.get(1 + parameters)
        .filter(|last| last.is_ascii_alphabetic())
        .map(|_| ('\u{AD}', parameters + 2))
}

#[inline(always)]
fn backslash(rest: &[u8]) -> Option<(char, usize)> {
    match rest {
        [b'n', ..] => Some(('\n', 1)),
        [b'r', ..] => Some(('\r', 1)),
        [b't', ..] => Some(('\t', 1)),
        [b'u', b'{', digits @ ..] => {
            let count = digits.iter().take(7).position(|&byte| byte == b'}')?;
            Some((char::from_u32(hex(digits, count)?)?, count + 3))
        }
        [b'u', digits @ ..] => {
            let unit = hex(digits, 4)?;
            char::from_u32(unit)
                .map(|c| (c, 5))
                .or_else(|| surrogate_pair(unit, &digits[4..]))
        }
        [b'U', digits @ ..] => Some((char::from_u32(hex(digits, 8)?)?, 9)),
        [b'x', digits @ ..] => utf8_bytes(digits, b"\\x").map(|(c, len)| (c, len + 1)),
        _ => None,
    }
}

fn surrogate_pair(high: u32, rest: &[u8]) -> Option<(char, usize)> {
    let backslashes = rest.iter().take_while(|&&byte| byte == b'\\').count();
    let low = hex(
        rest[backslashes..]
            .strip_prefix(b"u")
            .filter(|_| backslashes > 0)?,
        4,
    )?;
    Some((
        char::decode_utf16([high as u16, low as u16]).next()?.ok()?,
        10 + backslashes,
    ))
}

/// A character whose UTF-8 bytes are each two hex digits, all but the first after `prefix`.
fn utf8_bytes(rest: &[u8], prefix: &[u8]) -> Option<(char, usize)> {
    let mut bytes = [hex(rest, 2)? as u8; 4];
    let mut len = 2;
    for index in 1..(bytes[0].leading_ones() as usize).min(4) {
        let digits = rest[len..].strip_prefix(prefix)?;
        // Encoded twice, the later percent signs are `%25` too.
        let digits = digits.strip_prefix(b"25").unwrap_or(digits);
        bytes[index] = hex(digits, 2)? as u8;
        len = rest.len() - digits.len() + 2;
    }
    Some((first_char(&bytes)?, len))
}

fn entity(rest: &[u8]) -> Option<(char, usize)> {
    let (radix, skipped) = match rest {
        [b'a', b'm', b'p', b';', ..] => return Some(('&', 4)),
        [b'q', b'u', b'o', b't', b';', ..] => return Some(('"', 5)),
        [b'n', b'b', b's', b'p', b';', ..] => return Some((' ', 5)),
        [b'#', b'x' | b'X', ..] => (16, 2),
        [b'#', ..] => (10, 1),
        _ => return named_entity(rest),
    };
    let digits = rest[skipped..]
        .iter()
        .map_while(|&byte| char::from(byte).to_digit(radix));
    let (code, count) = digits.fold((0u32, 0), |(code, count), digit| {
        (code.saturating_mul(radix).saturating_add(digit), count + 1)
    });
    let len = skipped + count;
    Some((
        char::from_u32(code).filter(|_| count > 0)?,
        len + usize::from(rest.get(len) == Some(&b';')),
    ))
}

fn named_entity(rest: &[u8]) -> Option<(char, usize)> {
    let len = is_name(rest).then(|| word_len(rest) + 1)?;
    let mut name = [b'&'; MAX_LEN];
    name[1..=len].copy_from_slice(&rest[..len]);
    Some((first_char(htmlize::ENTITIES.get(&name[..=len])?)?, len))
}

#[inline(always)]
fn hex(digits: &[u8], count: usize) -> Option<u32> {
    static VALUES: [u8; 256] = crate::alphabet::byte_table!(byte => match (byte as char).to_digit(16) {
        Some(value) => value as u8,
        None => u8::MAX,
    });
    let values = digits
        .get(..count)?
        .iter()
        .map(|&byte| VALUES[usize::from(byte)]);
    let (code, seen) = values.fold((0, 0), |(code, seen), value| {
        (code << 4 | u32::from(value), seen | value)
    });
    (seen < 16 && count > 0).then_some(code)
}
