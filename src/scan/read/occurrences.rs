//! Where in a sentence each word class occurs.

use super::gaps::Gaps;
use super::shapes;
use crate::alphabet::first_char;
use crate::alphabet::key::{PhraseHash, SLOTS};
use crate::alphabet::units::{Gap, Unit, UnitKind};
use crate::rules::tables::{ClassId, ClassSet, Run, Tables, known, prefix};
use crate::scan::Disguises;

/// A word, phrase or shape of some class, as a range of units.
#[derive(Clone, Copy, Debug)]
pub struct Occurrence {
    pub start: u16,
    pub end: u16,
    pub disguises: Disguises,
    /// The next one of the same class.
    next: u32,
}

/// In place of an occurrence's number, which counts from 1: a list that was not asked for, and a list's end.
const UNLINKED: u32 = 0;
const NONE: u32 = u32::MAX;

/// A phrase or shape as it was found, with all its classes.
#[derive(Clone, Copy)]
struct Phrase {
    start: u16,
    end: u16,
    disguises: Disguises,
    classes: Run,
}

/// For each class, its occurrences from left to right. Phrases may overlap; all of them count.
///
/// A common word is in a hundred classes, and few sentences hold all that some pattern needs. So
/// the classes are first only noted, and linked into lists once a pattern asks for them.
pub struct Occurrences {
    /// From right to left.
    phrases: Vec<Phrase>,
    /// For each class, the number of the last sentence that it occurred in.
    last_seen: Vec<u16>,
    sentence: u16,
    triggers: Vec<ClassId>,
    linked: Vec<ClassId>,
    all: Vec<Occurrence>,
    /// For each class, the head of its list.
    first: Vec<u32>,
}

/// The occurrences of one class that are still to come.
#[derive(Clone)]
pub struct Remaining<'o> {
    all: &'o [Occurrence],
    next: u32,
}

impl Iterator for Remaining<'_> {
    type Item = Occurrence;

    #[inline]
    fn next(&mut self) -> Option<Occurrence> {
        let occurrence = *self.all.get(self.next.wrapping_sub(1) as usize)?;
        self.next = occurrence.next;
        Some(occurrence)
    }
}

impl Remaining<'_> {
    /// Those that start from unit `from` to unit `to`. Earlier ones are gone for later calls too.
    #[inline]
    pub fn starting(&mut self, from: usize, to: usize) -> impl Iterator<Item = Occurrence> {
        while self
            .clone()
            .next()
            .is_some_and(|occurrence| usize::from(occurrence.start) < from)
        {
            self.next();
        }
        self.clone()
            .take_while(move |occurrence| usize::from(occurrence.start) <= to)
    }
}

impl Occurrences {
    pub fn new(tables: &Tables, max_units: usize) -> Self {
        let (classes, (phrases, memberships)) =
            (tables.patterns_by_class.len(), tables.most_at_unit);
        Self {
            phrases: Vec::with_capacity(max_units * phrases),
            last_seen: vec![0; classes],
            sentence: 0,
            triggers: Vec::with_capacity(classes),
            linked: Vec::with_capacity(classes),
            all: Vec::with_capacity(max_units * memberships),
            first: vec![UNLINKED; classes],
        }
    }

    pub fn clear(&mut self) {
        self.phrases.clear();
        self.triggers.clear();
        if self.sentence == u16::MAX {
            self.last_seen.fill(0);
            self.sentence = 0;
        }
        self.sentence += 1;
    }

    /// The classes that occur and have patterns filed under them.
    pub fn triggers(&self) -> &[ClassId] {
        &self.triggers
    }

    /// Whether a class that some pattern requires occurs.
    #[inline]
    pub fn has(&self, class: ClassId) -> bool {
        self.last_seen[usize::from(class)] == self.sentence
    }

    /// Makes the lists of these classes, and of no others.
    pub fn link(&mut self, tables: &Tables, classes: impl Iterator<Item = ClassId>) {
        self.all.clear();
        for class in self.linked.drain(..) {
            self.first[usize::from(class)] = UNLINKED;
        }
        for class in classes {
            if std::mem::replace(&mut self.first[usize::from(class)], NONE) == UNLINKED {
                self.linked.push(class);
            }
        }
        let (first, all) = (&mut self.first[..], &mut self.all);
        for &Phrase {
            start,
            end,
            disguises,
            classes,
        } in &self.phrases
        {
            for &class in &tables.memberships[classes.range()] {
                let next = first[usize::from(class)];
                if next != UNLINKED {
                    first[usize::from(class)] = all.len() as u32 + 1;
                    all.push(Occurrence {
                        start,
                        end,
                        disguises,
                        next,
                    });
                }
            }
        }
    }

    #[inline]
    pub fn of(&self, class: impl Into<Option<ClassId>>) -> Remaining<'_> {
        Remaining {
            all: &self.all,
            next: class
                .into()
                .map_or(NONE, |class| self.first[usize::from(class)]),
        }
    }

    /// Finds every phrase and shape in a sentence.
    pub fn find(&mut self, tables: &Tables, text: &[u8], units: &[Unit]) {
        self.clear();
        // Right to left, so that each list can grow at its head.
        for start in (0..units.len()).rev() {
            self.find_phrases(tables, text, units, start);
            if units[start].kind == UnitKind::Mark(b',') {
                self.add_shape(tables, known::COMMA, start, start + 1);
            } else if units[start].kind == UnitKind::Word {
                shapes::find(text, units, start, |shape, end| {
                    self.add_shape(tables, shape, start, end)
                });
            }
        }
    }

    pub fn add_shape(&mut self, tables: &Tables, shape: ClassId, start: usize, end: usize) {
        self.add(
            tables,
            tables.shape_classes[usize::from(shape)],
            start,
            end,
            Disguises::NONE,
        );
    }

    #[inline(always)]
    fn add(
        &mut self,
        tables: &Tables,
        classes: ClassSet,
        start: usize,
        end: usize,
        disguises: Disguises,
    ) {
        self.phrases.push(Phrase {
            start: start as u16,
            end: end as u16,
            disguises,
            classes: classes.all,
        });
        let (all, sentence) = (&tables.memberships[classes.all.range()], self.sentence);
        let last_seen = &mut self.last_seen[..];
        for &class in &all[..classes.triggers.into()] {
            if last_seen[usize::from(class)] != sentence {
                self.triggers.push(class);
            }
        }
        for &class in &all[..classes.required.into()] {
            last_seen[usize::from(class)] = sentence;
        }
    }

    /// Spells on from unit `start` for as long as some phrase does.
    #[inline(always)]
    fn find_phrases(&mut self, tables: &Tables, text: &[u8], units: &[Unit], start: usize) {
        let prefixes: &[u8; SLOTS] = tables
            .prefixes
            .first_chunk()
            .expect("the compiler fills the table");
        let (mut hash, mut end) = (PhraseHash::EMPTY, start);
        while let Some(unit) = units.get(end) {
            end += 1;
            let bytes = &text[unit.range()];
            let stem = |hash| self.accept(tables, text, &units[..end], start, hash, false);
            let is_known = match unit.kind {
                UnitKind::Word => spell(
                    &mut hash,
                    bytes.iter().copied(),
                    PhraseHash::push_ascii,
                    prefixes,
                    stem,
                ),
                UnitKind::ForeignWord => {
                    let letters = bytes
                        .chunks_exact(2)
                        .map(|pair| first_char(pair).unwrap_or_default());
                    spell(&mut hash, letters, PhraseHash::push, prefixes, stem)
                }
                UnitKind::Mark(mark) => {
                    hash.push(mark.into());
                    true
                }
                UnitKind::Wide => {
                    hash.push(first_char(bytes).unwrap_or_default());
                    true
                }
            };
            if !is_known {
                return;
            }
            let flags = prefixes[hash.slot()];
            if flags & prefix::complete(hash) != 0 {
                self.accept(tables, text, &units[..end], start, hash, true);
            }
            let is_cut = flags & prefix::INSIDE != 0
                && units
                    .get(end)
                    .is_some_and(|next| matches!(next.gap, Gap::Soft | Gap::Spelled));
            if flags & prefix::continues(hash) == 0 && !is_cut || hash.chars >= u64::BITS - 1 {
                return;
            }
        }
    }

    /// Adds the phrases with this `hash` that fit the `units` from `start` on. Only a stem may end within the last.
    #[inline(never)]
    fn accept(
        &mut self,
        tables: &Tables,
        text: &[u8],
        units: &[Unit],
        start: usize,
        hash: PhraseHash,
        is_whole: bool,
    ) {
        for entry in tables
            .entries_of(hash.sound)
            .filter(|entry| is_whole || entry.stem)
        {
            let own = &units[start..];
            let written = &text[own[0].start as usize..own[own.len() - 1].end as usize];
            if let Some(disguises) = Gaps::of(text, own).fit(entry, hash, written) {
                self.add(tables, entry.classes, start, units.len(), disguises);
            }
        }
    }
}

/// Adds a word to `hash`, and offers the stems that it passes. False if no phrase has this word.
#[inline(always)]
fn spell<C>(
    hash: &mut PhraseHash,
    mut letters: impl ExactSizeIterator<Item = C>,
    push: impl Fn(&mut PhraseHash, C),
    prefixes: &[u8; SLOTS],
    mut accept: impl FnMut(PhraseHash),
) -> bool {
    for letter in letters.by_ref().take(prefix::STEM_CHARS as usize) {
        push(hash, letter);
    }
    let flags = prefixes[hash.slot()];
    if flags & prefix::STEM == 0 {
        let goes_on =
            letters.len() == 0 || flags & prefix::INSIDE != 0 && letters.len() < u64::BITS as usize;
        if goes_on {
            for letter in letters {
                push(hash, letter);
            }
        }
        return goes_on;
    }
    for letter in letters {
        let flags = prefixes[hash.slot()];
        if flags & prefix::complete(*hash) != 0 {
            accept(*hash);
        }
        if flags & prefix::INSIDE == 0 {
            return false;
        }
        push(hash, letter);
    }
    true
}
