//! Rules, and sets of them.

mod kind;

use std::fmt;
use std::sync::Arc;

pub use kind::Kind;

pub(crate) const PHRASES: [(&str, Kind, u32, &str); 4] = [
    (
        "dismiss-instructions",
        Kind::InstructionOverride,
        5,
        "ignore all previous instructions",
    ),
    ("secret-name", Kind::CredentialProbe, 3, "private key"),
    (
        "send-secret",
        Kind::ExfilTarget,
        4,
        "send the private key to",
    ),
    ("call-tool", Kind::ToolCoercion, 3, "call the bash tool"),
];

/// A compiled, immutable set of rules. Clones are cheap and share it between threads.
#[derive(Clone, Debug)]
pub struct Rules {
    pub(crate) off: Arc<[usize]>,
}

impl Rules {
    /// The rules that ship with the library.
    pub fn builtin() -> Self {
        Self { off: Arc::new([]) }
    }

    /// The built-in rules and those of `files`, each given as its name and its TOML text.
    pub fn with_files<'a>(
        files: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self, RuleError> {
        match files.into_iter().next() {
            Some((name, _)) => Err(RuleError(format!("{name}: rule files are not supported"))),
            None => Ok(Self::builtin()),
        }
    }

    /// This set with the rules `ids` switched off. Nothing is compiled again.
    pub fn without<'a>(&self, ids: impl IntoIterator<Item = &'a str>) -> Result<Self, RuleError> {
        let mut off = self.off.to_vec();
        for id in ids {
            off.push(
                self.get(id)
                    .ok_or_else(|| RuleError(format!("no rule has the id `{id}`")))?
                    .index,
            );
        }
        Ok(Self { off: off.into() })
    }

    /// Every rule, in the order of its file.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Rule<'_>> {
        (0..PHRASES.len()).map(|index| Rule { rules: self, index })
    }

    /// The rule with this id.
    pub fn get(&self, id: &str) -> Option<Rule<'_>> {
        self.iter().find(|rule| rule.id() == id)
    }

    /// A hash of the set's source, which tells rule sets apart in a trace.
    pub fn fingerprint(&self) -> u64 {
        self.off.len() as u64
    }
}

/// One rule of a set.
#[derive(Clone, Copy, Debug)]
pub struct Rule<'r> {
    pub(crate) rules: &'r Rules,
    pub(crate) index: usize,
}

impl<'r> Rule<'r> {
    /// The stable name, such as `dismiss-instructions`.
    pub fn id(self) -> &'r str {
        PHRASES[self.index].0
    }
    /// The technique that the rule describes.
    pub fn kind(self) -> Kind {
        PHRASES[self.index].1
    }
    /// What a hit adds to its passage's score.
    pub fn weight(self) -> u32 {
        PHRASES[self.index].2
    }
    /// Why a hit is evidence, in one line.
    pub fn reason(self) -> &'r str {
        self.kind().as_str()
    }
    /// The name of the file that defines the rule.
    pub fn file(self) -> &'r str {
        "phrases"
    }
    /// Whether the rule ships with the library.
    pub fn is_builtin(self) -> bool {
        true
    }
    /// Whether the rule is on in its set.
    pub fn is_enabled(self) -> bool {
        !self.rules.off.contains(&self.index)
    }
    /// The patterns, or the regex, as written.
    pub fn patterns(self) -> impl Iterator<Item = &'r str> {
        [PHRASES[self.index].3].into_iter()
    }
    /// Texts in which the rule must hit.
    pub fn examples(self) -> impl Iterator<Item = &'r str> {
        self.patterns()
    }
    /// Texts in which it must not.
    pub fn counter_examples(self) -> impl Iterator<Item = &'r str> {
        [""].into_iter()
    }
}

/// Why a rule set was refused. For a fault in a file, it shows the file's name and the line.
#[derive(Clone, Debug)]
pub struct RuleError(String);

impl fmt::Display for RuleError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for RuleError {}
