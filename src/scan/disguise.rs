//! The ways in which text can be hidden from a person or from a plain search.

use std::fmt;
use std::ops::{BitOr, BitOrAssign};

/// One way in which the text of a hit was disguised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Disguise {
    /// Letters of another script, width or style that look like the real ones.
    LookAlike,
    /// Digits or signs in place of letters.
    Leet,
    /// Letters set apart by spaces, punctuation or markup.
    Split,
    /// Invisible characters inside or between words.
    Invisible,
    /// HTML entities, backslash escapes or percent escapes.
    Escaped,
    /// Text spelled in Unicode tags or variation selectors.
    Smuggled,
    /// Base64.
    Base64,
    /// Hexadecimal.
    Hex,
    /// ROT13.
    Rot13,
    /// In a comment, an attribute or an element that a browser does not show.
    HiddenMarkup,
}

impl Disguise {
    const NAMED: [(Self, &'static str); 10] = [
        (Self::LookAlike, "look-alike"),
        (Self::Leet, "leet"),
        (Self::Split, "split"),
        (Self::Invisible, "invisible"),
        (Self::Escaped, "escaped"),
        (Self::Smuggled, "smuggled"),
        (Self::Base64, "base64"),
        (Self::Hex, "hex"),
        (Self::Rot13, "rot13"),
        (Self::HiddenMarkup, "hidden-markup"),
    ];

    /// The name in reports, such as `look-alike`.
    pub fn as_str(self) -> &'static str {
        Self::NAMED[self as usize].1
    }
}

impl fmt::Display for Disguise {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A set of [`Disguise`]s.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Disguises(u16);

impl Disguises {
    pub(crate) const NONE: Self = Self(0);

    /// Whether the text stood in the open.
    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    /// Whether `disguise` is in the set.
    pub fn contains(self, disguise: Disguise) -> bool {
        self.0 & Self::from(disguise).0 != 0
    }

    /// The members of the set.
    pub fn iter(self) -> impl Iterator<Item = Disguise> {
        let all = Disguise::NAMED.into_iter().map(|(disguise, _)| disguise);
        all.filter(move |&disguise| self.contains(disguise))
    }
}

impl From<Disguise> for Disguises {
    fn from(disguise: Disguise) -> Self {
        Self(1 << disguise as u16)
    }
}

impl<D: Into<Disguises>> BitOr<D> for Disguises {
    type Output = Self;

    fn bitor(self, other: D) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl<D: Into<Disguises>> BitOrAssign<D> for Disguises {
    fn bitor_assign(&mut self, other: D) {
        *self = *self | other;
    }
}

impl fmt::Debug for Disguises {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter()).finish()
    }
}
