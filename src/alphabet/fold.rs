//! Folds one character to its plain form: no width, style or accent.

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use super::look_alikes::LOOK_ALIKES;

/// What a character becomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folded {
    /// Nothing: an accent or a vowel point.
    Dropped,
    /// Nothing that a reader sees.
    Invisible,
    /// Itself, or its ordinary plain form.
    Plain(char),
    /// The ASCII letter or digit that it imitates.
    Imitation(char),
    /// Two letters.
    Ligature([u8; 2]),
}

/// Whether `c` takes no room on a screen. Control characters are not included.
pub fn is_invisible(c: char) -> bool {
    matches!(c,
        '\u{AD}' | '\u{34F}' | '\u{61C}' | '\u{115F}' | '\u{1160}' | '\u{17B4}' | '\u{17B5}'
        | '\u{180B}'..='\u{180F}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}'
        | '\u{2060}'..='\u{206F}' | '\u{3164}' | '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}'
        | '\u{FFA0}' | '\u{FFF0}'..='\u{FFFB}' | '\u{1BCA0}'..='\u{1BCA3}'
        | '\u{1D173}'..='\u{1D17A}' | '\u{E0000}'..='\u{E0FFF}')
}

/// The ASCII letter that `c`, a letter of another alphabet, is easily taken for.
pub fn look_alike(c: char) -> Option<char> {
    let index = LOOK_ALIKES
        .binary_search_by_key(&c, |&(imitation, _)| imitation)
        .ok()?;
    Some(LOOK_ALIKES[index].1.into())
}

/// Folds `c`. The result is never longer in UTF-8.
///
/// Whole scripts fold to themselves, which lets the scanner copy them 64 bytes at a time.
#[inline]
pub fn fold(c: char) -> Folded {
    match c {
        '\u{61C}' | '\u{3164}' => Folded::Invisible,
        '\u{A0}' | '\u{3000}' => Folded::Plain(' '),
        '\u{600}'..='\u{626}' | '\u{640}' | '\u{64B}'..='\u{67F}' => fold_arabic(c),
        ..'\u{80}' | '\u{380}'..='\u{FFF}' | '\u{3001}'..='\u{A6FF}' | '\u{A800}'..='\u{D7FF}' => {
            Folded::Plain(c)
        }
        '！'..='／' | '：'..='？' => Folded::Plain(c),
        '\u{85}' | '\u{2028}' | '\u{2029}' => Folded::Plain('\n'),
        '‘'..='‛' | '´' | 'ʼ' | '′' => Folded::Plain('\''),
        '“'..='‟' | '«' | '»' | '‹' | '›' => Folded::Plain('"'),
        '‐'..='‒' => Folded::Plain('-'),
        // Dashes and bullets part clauses, as a comma does.
        '–' | '—' | '―' | '•' | '…' | '¿' | '¡' => Folded::Plain(','),
        _ => fold_rare(c),
    }
}

fn fold_arabic(c: char) -> Folded {
    match c {
        'آ' | 'أ' | 'إ' | 'ٱ' => Folded::Plain('ا'),
        '،' => Folded::Plain(','),
        '؛' => Folded::Plain(';'),
        '؟' => Folded::Plain('?'),
        'ـ' => Folded::Dropped,
        _ if is_combining_mark(c) => Folded::Dropped,
        _ if c.is_alphanumeric() => Folded::Plain(c),
        _ => Folded::Plain(' '),
    }
}

fn fold_rare(c: char) -> Folded {
    let nth_letter =
        |first: char| Folded::Imitation((b'A' + (c as u32 - first as u32) as u8).into());
    match c {
        'ß' => return Folded::Ligature(*b"ss"),
        'æ' | 'Æ' => return Folded::Ligature(*b"ae"),
        'œ' | 'Œ' => return Folded::Ligature(*b"oe"),
        'ı' => return Folded::Plain('i'),
        'đ' | 'ð' => return Folded::Plain('d'),
        'Đ' | 'Ð' => return Folded::Plain('D'),
        'ø' | 'Ø' => return Folded::Plain('o'),
        'ł' | 'Ł' => return Folded::Plain('l'),
        '🅐'..='🅩' => return nth_letter('🅐'),
        '🅰'..='🆉' => return nth_letter('🅰'),
        '🇦'..='🇿' => return nth_letter('🇦'),
        // Boxes, dingbats, arrows, icons and emoji have no plain form to look up.
        '\u{2500}'..='\u{2775}'
        | '\u{2794}'..='\u{2A0B}'
        | '\u{E000}'..='\u{F8FF}'
        | '\u{1F300}'..='\u{1FAFF}' => return Folded::Plain(' '),
        _ if is_invisible(c) => return Folded::Invisible,
        _ if is_combining_mark(c) => return Folded::Dropped,
        _ => {}
    }
    let (mut bases, mut count, mut accented) = ([c; 2], 0, false);
    decompose_compatible(c, |part| {
        if part != c && !part.is_ascii() && is_combining_mark(part) {
            accented = true;
        } else {
            if let Some(base) = bases.get_mut(count) {
                *base = part;
            }
            count += 1;
        }
    });
    let is_letter = || c.is_alphanumeric();
    match (count, bases) {
        (1, [base, _]) if base.is_ascii_alphanumeric() && !accented => Folded::Imitation(base),
        (1, [base, _]) if base != c && base.len_utf8() <= c.len_utf8() => fold(base),
        (2, [a, b]) if a.is_ascii_alphabetic() && b.is_ascii_alphabetic() && is_letter() => {
            Folded::Ligature([a as u8, b as u8])
        }
        _ if is_letter() => look_alike(c).map_or(Folded::Plain(c), Folded::Imitation),
        _ => Folded::Plain(' '),
    }
}
