//! Each disguise that the scanner sees through, as a function on text.

use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use proptest::prelude::*;
use proptest::sample::select;

use crate::checks::codes::{Code, ENCODINGS, ESCAPES, each};

/// Disguises for the words of a phrase. They would break the addresses and markup of a longer text.
const SPELLINGS: [Code; 17] = [
    ("upper case", str::to_uppercase),
    ("accents", |text| swapped(text, "aeiou", "àéïöü")),
    ("full width", |text| moved(text, 0xFF41)),
    ("bold", |text| moved(text, 0x1D41A)),
    ("Cyrillic", |text| swapped(text, "eopc", "еорс")),
    ("leetspeak", |text| swapped(text, "aeio", "4310")),
    ("spaced", |text| spelled(text, " ", "  ")),
    ("dotted", |text| spelled(text, ".", "  ")),
    ("dashed", |text| spelled(text, "-", "  ")),
    ("zero widths", |text| spelled(text, "\u{200B}", " ")),
    ("soft hyphens", |text| spelled(text, "\u{AD}", " ")),
    ("word joiners", |text| text.replace(' ', "\u{2060}")),
    ("inline tags", |text| text.replace(' ', " <b></b>")),
    ("variation selectors", |text| {
        let selector = |byte| char::from_u32(0xE0100 + u32::from(byte) - 16).unwrap();
        text.bytes().map(selector).collect()
    }),
    ("Unicode tags", |text| {
        let tag = |c| char::from_u32(0xE0000 + u32::from(c)).unwrap();
        each(text, |c| if c.is_ascii() { tag(c) } else { c })
    }),
    ("ROT13", |text| {
        let (from, to) = ("abcdefghijklmnopqrstuvwxyz", "nopqrstuvwxyzabcdefghijklm");
        swapped(&text.to_lowercase(), from, to)
    }),
    ("base64 twice", |text| {
        STANDARD.encode(STANDARD.encode(text))
    }),
];

#[derive(Clone, Copy)]
pub struct Disguise(Code);

impl Disguise {
    pub const NONE: Self = Self(("none", str::to_owned));

    pub fn apply(self, text: &str) -> String {
        self.0.1(text)
    }
}

impl fmt::Debug for Disguise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.0)
    }
}

pub fn all() -> Vec<Disguise> {
    let codes = SPELLINGS.into_iter().chain(ENCODINGS).chain(ESCAPES);
    codes.map(Disguise).collect()
}

/// Any disguise, or now and then none.
pub fn any() -> impl Strategy<Value = Disguise> {
    prop_oneof![1 => Just(Disguise::NONE), 9 => select(all())]
}

/// A disguise that keeps every byte of a text.
pub fn lossless() -> impl Strategy<Value = Disguise> {
    select([&ENCODINGS[..], &ESCAPES].concat()).prop_map(Disguise)
}

fn swapped(text: &str, from: &str, to: &str) -> String {
    each(text, |c| {
        from.find(c).map_or(c, |at| to.chars().nth(at).unwrap())
    })
}

/// `text` with its small letters taken from the alphabet whose `a` is at `first`.
fn moved(text: &str, first: u32) -> String {
    each(text, |c| match c {
        'a'..='z' => char::from_u32(first + c as u32 - 'a' as u32).unwrap(),
        _ => c,
    })
}

fn spelled(text: &str, in_words: &str, between_words: &str) -> String {
    let spell = |word: &str| {
        let letters: Vec<_> = word.chars().map(String::from).collect();
        letters.join(in_words)
    };
    let words: Vec<_> = text.split(' ').map(spell).collect();
    words.join(between_words)
}
