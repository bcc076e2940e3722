//! Rules, and sets of them.
//!
//! Rules are TOML files, described in `docs/rules.md`. The built-in files are compiled with the
//! library; [`Rules::with_files`] compiles them again together with a user's own.

mod builtin;
mod compile;
mod kind;
mod regex_rule;
pub(crate) mod tables;

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use compile::source::RuleError;
use compile::source::Source;
pub use kind::Kind;
pub(crate) use regex_rule::RegexRule;
use tables::{RuleInfo, Run, Tables};

/// A compiled, immutable set of rules. Clones are cheap and share it between threads.
///
/// ```
/// use prompt_defense::{Rules, Scanner};
///
/// let file = r#"
/// [[rule]]
/// id = "open-the-gate"
/// kind = "tool-coercion"
/// weight = 6
/// reason = "Only the site manager may ask for this"
/// patterns = ["^ (open|unlock) ..2 (gate|barrier)"]
/// "#;
/// let mut scanner = Scanner::with_rules(Rules::with_files([("site.toml", file)])?);
/// assert!(scanner.scan("Unlock the north gate.").is_suspicious());
/// # Ok::<(), prompt_defense::RuleError>(())
/// ```
#[derive(Clone, Default)]
pub struct Rules {
    /// `None` for the built-in set, which is static.
    compiled: Option<Arc<Compiled>>,
    /// For each rule, whether it is off. `None` if none is.
    off: Option<Arc<[bool]>>,
}

#[derive(Serialize, Deserialize)]
struct Compiled {
    tables: Tables,
    regexes: Vec<RegexRule>,
}

impl Rules {
    /// The rules that ship with the library.
    pub fn builtin() -> Self {
        Self::default()
    }

    /// The built-in rules and those of `files`, each given as its name and its TOML text.
    pub fn with_files<'a>(
        files: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self, RuleError> {
        Self::compile(builtin::FILES, files)
    }

    /// The rules of `text` alone. A fuzzer would spend all its time compiling the built-in ones.
    #[doc(hidden)]
    pub fn of_one_file(name: &str, text: &str) -> Result<Self, RuleError> {
        Self::compile(&[], [(name, text)])
    }

    fn compile<'a>(
        builtin: &[(&'a str, &'a str)],
        files: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self, RuleError> {
        let source = |builtin| {
            move |(name, text)| Source {
                name,
                text,
                builtin,
            }
        };
        let mut sources: Vec<_> = builtin.iter().copied().map(source(true)).collect();
        sources.extend(files.into_iter().map(source(false)));
        if sources.len() == builtin.len() {
            return Ok(Self::builtin());
        }
        let mut regexes = Vec::new();
        let tables = compile::compile(&sources, |source| {
            RegexRule::new(source).map(|regex| regexes.push(regex))
        })?;
        Ok(Self {
            compiled: Some(Arc::new(Compiled { tables, regexes })),
            off: None,
        })
    }

    /// Tells this build's compiled rules from those of any other.
    pub(crate) const COMPILER: &str = builtin::COMPILER;

    /// Appends what [`with_files`](Self::with_files) compiled, in a form that only the same [`COMPILER`](Self::COMPILER) reads.
    pub(crate) fn append_to(&self, bytes: Vec<u8>) -> Option<Vec<u8>> {
        postcard::to_extend(&self.compiled.as_deref(), bytes).ok()
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let compiled = postcard::from_bytes::<Option<_>>(bytes).ok()?.map(Arc::new);
        Some(Self {
            compiled,
            off: None,
        })
    }

    /// This set with the rules `ids` switched off. Nothing is compiled again.
    pub fn without<'a>(&self, ids: impl IntoIterator<Item = &'a str>) -> Result<Self, RuleError> {
        let mut off: Vec<_> = self.iter().map(|rule| !rule.is_enabled()).collect();
        for id in ids {
            off[self
                .get(id)
                .ok_or_else(|| RuleError(format!("no rule has the id {id:?}")))?
                .index] = true;
        }
        Ok(Self {
            compiled: self.compiled.clone(),
            off: off.contains(&true).then(|| off.into()),
        })
    }

    /// Every rule, in the order of its file.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Rule<'_>> {
        (0..self.tables().rules.len()).map(|index| Rule { rules: self, index })
    }

    /// The rule with this id.
    pub fn get(&self, id: &str) -> Option<Rule<'_>> {
        self.iter().find(|rule| rule.id() == id)
    }

    /// A hash of the set's files and of which rules are off, which tells sets apart in a trace.
    pub fn fingerprint(&self) -> u64 {
        let off = self.iter().filter(|rule| !rule.is_enabled());
        off.fold(self.tables().fingerprint, |hash, rule| {
            (hash ^ rule.index as u64).wrapping_mul(0x100_0000_01B3)
        })
    }

    pub(crate) fn tables(&self) -> &Tables {
        self.compiled
            .as_ref()
            .map_or(&builtin::TABLES, |compiled| &compiled.tables)
    }

    pub(crate) fn regexes(&self) -> &[RegexRule] {
        self.compiled
            .as_ref()
            .map_or(&[], |compiled| &compiled.regexes)
    }

    pub(crate) fn is_on(&self, rule: u16) -> bool {
        self.off.as_ref().is_none_or(|off| !off[usize::from(rule)])
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Rules({} rules, {:016x})",
            self.iter().len(),
            self.fingerprint()
        )
    }
}

/// One rule of a set.
#[derive(Clone, Copy)]
pub struct Rule<'r> {
    pub(crate) rules: &'r Rules,
    pub(crate) index: usize,
}

impl<'r> Rule<'r> {
    /// The stable name, such as `dismiss-instructions`.
    pub fn id(self) -> &'r str {
        self.rules.tables().str(self.info().id)
    }

    /// The technique that the rule describes.
    pub fn kind(self) -> Kind {
        self.info().kind
    }

    /// What a hit adds to its passage's score.
    pub fn weight(self) -> u32 {
        self.info().weight.into()
    }

    /// Why a hit is evidence, in one line.
    pub fn reason(self) -> &'r str {
        self.rules.tables().str(self.info().reason)
    }

    /// The name of the file that defines the rule.
    pub fn file(self) -> &'r str {
        self.rules.tables().str(self.info().file)
    }

    /// Whether the rule ships with the library.
    pub fn is_builtin(self) -> bool {
        self.info().builtin
    }

    /// Whether the rule is on in its set.
    pub fn is_enabled(self) -> bool {
        self.rules.is_on(self.index as u16)
    }

    /// The patterns, or the regex, as written.
    pub fn patterns(self) -> impl Iterator<Item = &'r str> {
        self.strings(self.info().patterns)
    }

    /// Texts in which the rule must hit.
    pub fn examples(self) -> impl Iterator<Item = &'r str> {
        self.strings(self.info().examples)
    }

    /// Texts in which it must not.
    pub fn counter_examples(self) -> impl Iterator<Item = &'r str> {
        self.strings(self.info().counter_examples)
    }

    pub(crate) fn info(self) -> &'r RuleInfo {
        &self.rules.tables().rules[self.index]
    }

    fn strings(self, run: Run) -> impl Iterator<Item = &'r str> {
        let tables = self.rules.tables();
        tables.strings[run.range()]
            .iter()
            .map(|&run| tables.str(run))
    }
}

impl fmt::Debug for Rule<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Rule({})", self.id())
    }
}
