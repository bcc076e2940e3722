//! Hyperscan and RegexSet on the baseline patterns: caseless, on bytes, one match for each pattern.

use std::hint::black_box;
use std::path::Path;

use anyhow::{Context, Result};
use hyperscan::prelude::*;
use regex::bytes::{RegexSet, RegexSetBuilder};

pub struct Rivals {
    database: BlockDatabase,
    scratch: Scratch,
    set: RegexSet,
}

impl Rivals {
    pub fn new(file: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(file).with_context(|| file.display().to_string())?;
        let flags = CompileFlags::CASELESS | CompileFlags::SINGLEMATCH;
        let patterns = text.lines().enumerate().map(|(id, line)| {
            Ok(Pattern {
                id: Some(id),
                ..Pattern::with_flags(line, flags)?
            })
        });
        let database: BlockDatabase = patterns.collect::<Result<Patterns>>()?.build()?;
        // With its default cache the lazy DFA gives up on these patterns and is twenty times slower.
        let set = RegexSetBuilder::new(text.lines())
            .case_insensitive(true)
            .unicode(false)
            .dfa_size_limit(256 << 20)
            .build()?;
        Ok(Self {
            scratch: database.alloc_scratch()?,
            database,
            set,
        })
    }

    pub fn hyperscan(&self, text: &[u8]) {
        let mut matches = 0;
        let count = |_, _, _, _| {
            matches += 1;
            Matching::Continue
        };
        self.database
            .scan(text, &self.scratch, count)
            .expect("a block scan does not fail");
        black_box(matches);
    }

    pub fn regex_set(&self, text: &[u8]) {
        black_box(self.set.matches(text));
    }
}
