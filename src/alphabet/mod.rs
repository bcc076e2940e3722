//! The one spelling in which rules and scanned text meet.
//!
//! The rule compiler and the scanner both fold characters, cut text into units and make keys of
//! words with this module, so they cannot disagree. The build script shares it too.

pub mod fold;
pub mod key;
mod look_alikes;
pub mod markup;
pub mod units;
pub mod wording;

// Folded text marks what was taken out with bytes that UTF-8 never uses.

/// Invisible characters stood here: a word may end here or go on.
pub const SOFT: u8 = 0xF8;
/// Like [`SOFT`], for four or more zero-width characters in a row.
pub const ZERO_WIDTH_RUN: u8 = 0xF9;
/// Text that was spelled in Unicode tags or variation selectors starts here.
pub const SMUGGLED_START: u8 = 0xFA;
/// That text ends here.
pub const SMUGGLED_END: u8 = 0xFB;

/// Whether `byte` belongs to an ASCII word. `@` and `$` do, as they stand for letters in leetspeak.
pub const fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() | (byte == b'@') | (byte == b'$')
}

/// Whether `byte` is in the standard base64 alphabet.
pub const fn is_base64_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() | (byte == b'+') | (byte == b'/')
}

/// What each digit stands for in leetspeak.
pub const LEET_DIGITS: [u8; 10] = *b"oizeasgtbg";

/// The letter that an ASCII word byte may stand for. `l` and `i` are one, since `1` is either.
pub const fn plain_letter(byte: u8) -> u8 {
    match byte {
        b'0'..=b'9' => LEET_DIGITS[(byte - b'0') as usize],
        b'@' => b'a',
        b'$' => b's',
        b'l' | b'L' => b'i',
        _ => byte.to_ascii_lowercase(),
    }
}

/// `byte` under ROT13.
pub const fn rot13(byte: u8) -> u8 {
    match byte {
        b'a'..=b'm' | b'A'..=b'M' => byte + 13,
        b'n'..=b'z' | b'N'..=b'Z' => byte - 13,
        _ => byte,
    }
}

/// The character at the start of `bytes`, if they begin with valid UTF-8.
#[inline(always)]
pub fn first_char(bytes: &[u8]) -> Option<char> {
    let tail = |byte: u8| u32::from(byte & 0x3F);
    let (code, least) = match *bytes {
        [a @ ..0x80, ..] => return Some(a.into()),
        [a @ 0xC2..0xE0, b @ 0x80..0xC0, ..] => (u32::from(a & 0x1F) << 6 | tail(b), 0x80),
        [a @ 0xE0..0xF0, b @ 0x80..0xC0, c @ 0x80..0xC0, ..] => {
            (u32::from(a & 0x0F) << 12 | tail(b) << 6 | tail(c), 0x800)
        }
        [
            a @ 0xF0..0xF5,
            b @ 0x80..0xC0,
            c @ 0x80..0xC0,
            d @ 0x80..0xC0,
            ..,
        ] => (
            u32::from(a & 0x07) << 18 | tail(b) << 12 | tail(c) << 6 | tail(d),
            0x1_0000,
        ),
        _ => return None,
    };
    char::from_u32(code).filter(|_| code >= least)
}

/// The character at the end of `bytes`, if they end with valid UTF-8.
#[inline(always)]
pub fn last_char(bytes: &[u8]) -> Option<char> {
    if let [.., last @ ..0x80] = *bytes {
        return Some(last.into());
    }
    let len = 1 + bytes
        .iter()
        .rev()
        .take(4)
        .position(|byte| byte & 0xC0 != 0x80)?;
    first_char(&bytes[bytes.len() - len..]).filter(|c| c.len_utf8() == len)
}

/// How many bytes at the start of `bytes` pass `test`. For long runs, and a test that takes no branch.
#[inline(always)]
pub fn run_len(bytes: &[u8], test: impl Fn(u8) -> bool) -> usize {
    // The compiler makes vector code of a whole chunk.
    let passes = |chunk: &&[u8; 16]| chunk.iter().fold(true, |all, &byte| all & test(byte));
    let whole = 16 * bytes.as_chunks().0.iter().take_while(passes).count();
    whole
        + bytes[whole..]
            .iter()
            .take_while(|&&byte| test(byte))
            .count()
}

/// Builds a table with an entry for each byte.
macro_rules! byte_table {
    ($byte:ident => $entry:expr) => {{
        let mut table = [{
            let $byte = 0u8;
            $entry
        }; 256];
        let mut index = 0;
        while index < 256 {
            let $byte = index as u8;
            table[index] = $entry;
            index += 1;
        }
        table
    }};
}
pub(crate) use byte_table;
