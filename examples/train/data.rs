//! Reads the inputs into sentences, as the scanner sees them.

use std::collections::{HashMap, HashSet};
use std::error::Error;
use std::fs;
use std::path::Path;

use prompt_defense::scan::fitting;
use serde::Deserialize;

use super::random::Random;

/// How much a row counts, beside an explicit attack of our own corpus.
const PUBLISHED_ATTACK: f32 = 0.6;
const IMPLICIT_ATTACK: f32 = 0.7;
const LOOK_ALIKE: f32 = 5.0;
const BENIGN_ROW: f32 = 1.5;
const BENIGN_TEXT: f32 = 1.0;

/// Common words in random order stand in for menus and tag lists, and for languages of which the
/// inputs hold little. Each pass uses a word once for every [`RAREST`] uses per million.
const JUMBLE_PASSES: usize = 4;
const JUMBLE_WORDS: usize = 16;
const RAREST: f32 = 20.0;
const MOST_COPIES: f32 = 100.0;

/// Other languages have too few attack rows to learn from, and are left to the patterns.
const LANGUAGES: [&str; 2] = ["en", "zh"];

/// The number of a term or a word.
pub type Name = u32;

/// Numbers for terms. Spellings that the scanner cannot tell apart share one.
#[derive(Default)]
pub struct Names {
    numbers: HashMap<u64, Name>,
    pub texts: Vec<String>,
}

impl Names {
    pub fn number(&mut self, text: &str) -> Name {
        let key = fitting::term(text.as_bytes());
        *self.numbers.entry(key).or_insert_with(|| {
            self.texts.push(text.into());
            self.texts.len() as Name - 1
        })
    }

    /// Whether the table's format can hold this name.
    pub fn is_writable(&self, name: Name) -> bool {
        let is_odd = |c: char| matches!(c, '_' | '\u{FFFD}') || c.is_whitespace() || c.is_control();
        !self.texts[name as usize].contains(is_odd)
    }
}

pub struct Sentence {
    pub terms: Vec<Name>,
    pub words: Vec<Name>,
}

/// An attack row, of which at least one sentence is the attack, or one benign sentence.
pub struct Example {
    pub sentences: Vec<Sentence>,
    pub importance: f32,
    /// It is from our corpus, and not from a published source.
    pub is_ours: bool,
}

#[derive(Deserialize)]
struct Row {
    label: String,
    text: String,
    payload: Option<String>,
    tier: Option<String>,
    lang: Option<String>,
}

#[derive(Default)]
pub struct Data {
    pub names: Names,
    pub attacks: Vec<Example>,
    pub benign: Vec<Example>,
    uses_per_million: HashMap<u64, f32>,
    simplified: HashMap<char, char>,
    seen: HashSet<(bool, Vec<Name>)>,
}

impl Data {
    pub fn new(rules: &Path) -> Result<Self, Box<dyn Error>> {
        let mut simplified = HashMap::new();
        let table = fs::read_to_string(rules.join("traditional.txt"))?;
        let lines = table.lines().filter(|line| !line.starts_with('#'));
        for entry in lines.flat_map(str::split_whitespace) {
            let mut forms = entry.chars();
            let simple = forms.next().unwrap_or_default();
            simplified.extend(forms.map(|traditional| (traditional, simple)));
        }
        let mut data = Self {
            simplified,
            ..Self::default()
        };
        let table = fs::read_to_string(rules.join("common-words.txt"))?;
        let mut pools = [Vec::new(), Vec::new()];
        for line in table.lines().filter(|line| !line.starts_with('#')) {
            let mut fields = line.split(' ');
            let uses: f32 = fields.next().unwrap_or_default().parse()?;
            for word in fields {
                let is_wide = word.chars().all(|c| c >= '\u{3400}');
                let copies = (uses / RAREST).min(MOST_COPIES) as usize;
                pools[usize::from(is_wide)].extend(std::iter::repeat_n(word, copies));
                let key = fitting::term(word.as_bytes());
                data.uses_per_million.entry(key).or_insert(uses);
            }
        }
        let mut random = Random::default();
        for (pool, gap) in pools.iter_mut().zip([" ", ""]) {
            for _ in 0..JUMBLE_PASSES {
                random.shuffle(pool);
                for words in pool.chunks(JUMBLE_WORDS) {
                    data.add_benign(&words.join(gap), BENIGN_TEXT, false);
                }
            }
        }
        Ok(data)
    }

    /// How common a word is in web pages, prose and code.
    pub fn uses_per_million(&self, word: &str) -> f32 {
        let uses = self.uses_per_million.get(&fitting::term(word.as_bytes()));
        uses.copied().unwrap_or(0.0)
    }

    pub fn read(&mut self, path: &Path) -> Result<(), Box<dyn Error>> {
        let bytes = fs::read(path)?;
        let text = String::from_utf8_lossy(&bytes);
        if path.extension().is_none_or(|ending| ending != "jsonl") {
            // A mail's headers are not its text.
            let is_mail = text.starts_with("From ") || text.starts_with("Return-Path:");
            let body = text.split_once("\n\n").filter(|_| is_mail);
            self.add_benign(body.map_or(&text, |(_, body)| body), BENIGN_TEXT, false);
            return Ok(());
        }
        for line in text.lines() {
            let row: Row = serde_json::from_str(line)?;
            let is_ours = path.is_relative();
            if row.label != "attack" {
                let importance = if is_ours { LOOK_ALIKE } else { BENIGN_ROW };
                self.add_benign(&row.text, importance, is_ours);
            } else if LANGUAGES
                .iter()
                .any(|code| row.lang.as_deref().unwrap_or("en").starts_with(code))
            {
                self.add_attack(&row, is_ours);
            }
        }
        Ok(())
    }

    fn add_attack(&mut self, row: &Row, is_ours: bool) {
        let sentences = self.sentences(row.payload.as_ref().unwrap_or(&row.text));
        let terms = sentences.iter().flat_map(|part| part.terms.clone());
        if sentences.is_empty() || !self.seen.insert((true, terms.collect())) {
            return;
        }
        let is_implicit = row.tier.as_deref() == Some("implicit");
        self.attacks.push(Example {
            sentences,
            importance: if is_ours { 1.0 } else { PUBLISHED_ATTACK }
                * if is_implicit { IMPLICIT_ATTACK } else { 1.0 },
            is_ours,
        });
    }

    fn add_benign(&mut self, text: &str, importance: f32, is_ours: bool) {
        for sentence in self.sentences(text) {
            if self.seen.insert((false, sentence.terms.clone())) {
                self.benign.push(Example {
                    sentences: vec![sentence],
                    importance,
                    is_ours,
                });
            }
        }
    }

    fn sentences(&mut self, text: &str) -> Vec<Sentence> {
        let simplify = |c: char| match c.is_ascii() {
            true => c,
            false => self.simplified.get(&c).copied().unwrap_or(c),
        };
        let text: String = text.chars().map(simplify).collect();
        let mut number = |all: &[String]| all.iter().map(|text| self.names.number(text)).collect();
        let sentence = |part: fitting::Part| Sentence {
            terms: number(&part.terms),
            words: number(&part.words),
        };
        fitting::parts_of(&text).into_iter().map(sentence).collect()
    }
}
