//! A scanner that any number of threads can use at once.

use std::borrow::{Borrow, BorrowMut};
use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fs, thread};

use prompt_defense::{DEFAULT_THRESHOLD, Rules, json, text};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::report::edges;
use crate::{Report, Result, Stream, Unit, catch, to_json, tripwire};

/// How many idle scanners are kept. A burst of more threads than this makes its own.
const MAX_IDLE: usize = 64;

/// The least text that is worth starting a thread for.
const BYTES_PER_THREAD: usize = 128 * 1024;

/// All that makes a scanner. It holds the text of its rule files, so it works on any machine.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Settings {
    threshold: Option<NonZeroU32>,
    /// The name and the text of each file.
    rule_files: Vec<(String, String)>,
    disabled_rules: Vec<String>,
    needles: bool,
}

impl Settings {
    /// Reads a caller's options, a JSON object, and the rule files that they name.
    pub fn from_options(options: &[u8]) -> Result<Self> {
        let options: Map<_, _> = json::parse(options).map_err(|e| format!("options: {e}"))?;
        let mut settings = Self::default();
        for (key, value) in options.iter().filter(|(_, value)| !value.is_null()) {
            let set = settings.set(key, value);
            set.map_err(|error| format!("{key}: {error}"))?;
        }
        Ok(settings)
    }

    fn set(
        &mut self,
        key: &str,
        value: &Value,
    ) -> std::result::Result<(), Box<dyn std::error::Error>> {
        match key {
            "threshold" => self.threshold = Deserialize::deserialize(value)?,
            "disabledRules" => self.disabled_rules = Deserialize::deserialize(value)?,
            "needles" => self.needles = Deserialize::deserialize(value)?,
            "ruleFiles" => {
                for path in Vec::<String>::deserialize(value)? {
                    let bytes = fs::read(&path).map_err(|error| format!("{path}: {error}"))?;
                    self.rule_files.push((path, text::decode(&bytes).into()));
                }
            }
            _ => return Err("no such option".into()),
        }
        Ok(())
    }

    /// Reads what [`to_json`](Self::to_json) wrote.
    pub fn from_json(json: &str) -> Result<Self> {
        serde_json::from_str(json).map_err(|error| error.to_string())
    }

    /// The settings as JSON.
    pub fn to_json(&self) -> Result<String> {
        to_json(self)
    }

    fn rules(&self) -> std::result::Result<Rules, prompt_defense::RuleError> {
        let rules = match &self.rule_files[..] {
            [] => Rules::builtin(),
            files => Rules::with_files(files.iter().map(|(name, toml)| (&**name, &**toml)))?,
        };
        rules.without(self.disabled_rules.iter().map(String::as_str))
    }
}

/// Compiled rules, and a pool of scratch memory. Clones share both.
#[derive(Clone)]
pub struct Scanner(Arc<Pool>);

struct Pool {
    settings: Settings,
    rules: Rules,
    idle: Mutex<Vec<prompt_defense::Scanner>>,
}

impl Scanner {
    /// Compiles the rules that `settings` hold.
    pub fn new(settings: Settings) -> Result<Self> {
        let rules = catch(|| settings.rules())?.map_err(|error| error.to_string())?;
        Ok(Self(Arc::new(Pool {
            settings,
            rules,
            idle: Mutex::default(),
        })))
    }

    /// What the scanner was made from.
    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// Scans `text`, and counts offsets in `unit`.
    pub fn scan(&self, text: &[u8], unit: Unit) -> Result<Report> {
        catch(|| self.lease().scan(text, unit))
    }

    /// Scans each of `texts`, on every core or at most `threads`. No thread outlives the call, so
    /// the process stays safe to fork.
    pub fn scan_many(
        &self,
        texts: &[(&[u8], Unit)],
        threads: Option<usize>,
    ) -> Result<Vec<Report>> {
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        let bytes: usize = texts.iter().map(|(text, _)| text.len()).sum();
        let threads = match texts.len().min(bytes / BYTES_PER_THREAD) {
            0 | 1 => 1,
            useful => useful.min(threads.unwrap_or_else(cores)),
        };
        let next = AtomicUsize::new(0);
        let work = || {
            let mut lease = self.lease();
            let claim = || {
                let at = next.fetch_add(1, Ordering::Relaxed);
                texts
                    .get(at)
                    .map(|&(text, unit)| (at, lease.scan(text, unit)))
            };
            Vec::from_iter(std::iter::from_fn(claim))
        };
        let mut reports = catch(|| {
            thread::scope(|scope| {
                // If the system refuses a thread, the others take its share.
                let start = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
                let helpers = Vec::from_iter((1..threads).filter_map(start));
                let mut reports = work();
                for helper in helpers {
                    reports.extend(
                        helper
                            .join()
                            .unwrap_or_else(|e| std::panic::resume_unwind(e)),
                    );
                }
                reports
            })
        })?;
        reports.sort_unstable_by_key(|&(at, _)| at);
        Ok(reports.into_iter().map(|(_, report)| report).collect())
    }

    /// A stream with these settings.
    pub fn stream(&self) -> Stream {
        Stream::new(self.clone())
    }

    pub(crate) fn makes_needles(&self) -> bool {
        self.0.settings.needles
    }

    pub(crate) fn lease(&self) -> Lease {
        let pooled = self.idle().pop();
        let scanner = pooled.unwrap_or_else(|| {
            let threshold = self.0.settings.threshold;
            prompt_defense::Scanner::with_rules(self.0.rules.clone())
                .with_threshold(threshold.map_or(DEFAULT_THRESHOLD, NonZeroU32::get))
        });
        Lease {
            scanner: Some(scanner),
            owner: self.clone(),
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<prompt_defense::Scanner>> {
        self.0.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A scanner taken from the pool. It goes back when dropped, unless by a panic.
pub(crate) struct Lease {
    scanner: Option<prompt_defense::Scanner>,
    owner: Scanner,
}

impl Lease {
    fn scan(&mut self, text: &[u8], unit: Unit) -> Report {
        tripwire(text);
        let report = BorrowMut::<prompt_defense::Scanner>::borrow_mut(self).scan(text);
        let offsets = BTreeMap::from_iter(unit.convert(text, edges(&report)));
        Report::new(&report, |hit| {
            let needle = self.owner.makes_needles().then(|| hit.needle(text));
            (offsets[&hit.span().start], offsets[&hit.span().end], needle)
        })
    }
}

impl Borrow<prompt_defense::Scanner> for Lease {
    fn borrow(&self) -> &prompt_defense::Scanner {
        self.scanner.as_ref().expect("it is taken only on drop")
    }
}

impl BorrowMut<prompt_defense::Scanner> for Lease {
    fn borrow_mut(&mut self) -> &mut prompt_defense::Scanner {
        self.scanner.as_mut().expect("it is taken only on drop")
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut idle = self.owner.idle();
        if idle.len() < MAX_IDLE && !thread::panicking() {
            idle.extend(self.scanner.take());
        }
    }
}
