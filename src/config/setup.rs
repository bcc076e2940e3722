//! Finds the home, and reads the config and rule files in it.

use std::env;
use std::fs::File;
use std::io::{self, Read};
use std::path::{self, Path, PathBuf};

use super::{Config, ConfigError, rule_cache, without};
use crate::action::{Assessor, Signal};
use crate::{Rules, Scanner, text};

const CONFIG_FILE: &str = "prompt-defense.toml";
const STATE_FOLDER: &str = "prompt-defense-state";
const RULE_CACHE: &str = "compiled-rules.bin";
const MAX_CONFIG_MIB: u64 = 1;
const MAX_RULE_FILE_MIB: u64 = 16;

/// The home: `given`, else `$PROMPT_DEFENSE_HOME`, else `$DSH_HOME`, else `prompt-defense` in the
/// platform's state folder.
pub fn find_home(given: Option<&Path>) -> io::Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
    let platform = || dirs::state_dir().or_else(dirs::data_local_dir);
    let home = given
        .map(Path::to_owned)
        .or_else(|| {
            Some(
                variable("PROMPT_DEFENSE_HOME")
                    .or(variable("DSH_HOME"))?
                    .into(),
            )
        })
        .or_else(|| Some(platform()?.join("prompt-defense")))
        .ok_or_else(|| io::Error::other("no home folder: set PROMPT_DEFENSE_HOME"))?;
    path::absolute(expand_tilde(&home))
}

/// No shell stands between us and a path in a config file, or in a host's `env` block.
fn expand_tilde(path: &Path) -> PathBuf {
    let in_home = |rest| Some(dirs::home_dir()?.join(rest));
    let expanded = path.strip_prefix("~").ok().and_then(in_home);
    expanded.unwrap_or_else(|| path.to_owned())
}

/// A config, with its home and the rules that it names.
///
/// Making one never fails: what is faulty keeps its default and is listed in
/// [`errors`](Self::errors), for the caller to refuse or to record.
#[derive(Clone, Debug)]
pub struct Setup {
    home: PathBuf,
    config: Config,
    rules: Rules,
    errors: Vec<ConfigError>,
}

impl Setup {
    /// Reads `prompt-defense.toml` in `home`. Without that file, the defaults hold.
    pub fn load(home: impl Into<PathBuf>) -> Self {
        Self::read(home.into(), false)
    }

    /// Like [`load`](Self::load), for a process that handles one event: it keeps compiled rule files in the home.
    pub fn load_cached(home: impl Into<PathBuf>) -> Self {
        Self::read(home.into(), true)
    }

    fn read(home: PathBuf, is_cached: bool) -> Self {
        let path = home.join(CONFIG_FILE);
        let (config, errors) = match read(&path, MAX_CONFIG_MIB) {
            Ok(toml) => Config::from_toml(&toml),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Default::default(),
            Err(error) => (
                Config::default(),
                vec![ConfigError::new(path.display(), error)],
            ),
        };
        Self::checked(home, config, errors, is_cached)
    }

    /// Takes the config from the caller. Its paths are relative to `home`.
    pub fn new(home: impl Into<PathBuf>, config: Config) -> Self {
        Self::checked(home.into(), config, Vec::new(), false)
    }

    /// Like [`new`](Self::new), from a JSON object whose faulty keys keep their defaults.
    pub fn from_json(home: impl Into<PathBuf>, json: serde_json::Value) -> Self {
        let (config, errors) = Config::from_json(json);
        Self::checked(home.into(), config, errors, false)
    }

    fn checked(
        home: PathBuf,
        mut config: Config,
        mut errors: Vec<ConfigError>,
        is_cached: bool,
    ) -> Self {
        for path in &mut config.rule_files {
            *path = home.join(expand_tilde(path));
        }
        let cache = (is_cached && config.enabled).then(|| home.join(STATE_FOLDER).join(RULE_CACHE));
        let rules = load_rules(&config.rule_files, cache.as_deref(), &mut errors);
        errors.extend(config.mend(&rules));
        config.trace_path = home.join(expand_tilde(&config.trace_path));
        Self {
            rules: without(&rules, &config.disabled_rules),
            home,
            config,
            errors,
        }
    }

    /// The home.
    pub fn home(&self) -> &Path {
        &self.home
    }

    /// The settings that hold, with their paths joined to the home.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The config file, whether or not it exists.
    pub fn config_path(&self) -> PathBuf {
        self.home.join(CONFIG_FILE)
    }

    /// What was faulty.
    pub fn errors(&self) -> &[ConfigError] {
        &self.errors
    }

    /// The built-in rules and the user's, without those that are off everywhere.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// A scanner with these rules and this threshold.
    pub fn scanner(&self) -> Scanner {
        Scanner::with_rules(self.rules.clone()).with_threshold(self.config.taint_threshold)
    }

    /// An assessor that knows the user's tools and paths, and protects our own files.
    pub fn assessor(&self) -> Assessor {
        let mut assessor = self.config.assessor();
        let trace = self.config.trace_path.clone();
        let own = [self.config_path(), trace, self.state_folder()];
        for path in own.iter().chain(&self.config.rule_files) {
            assessor.protect(path.to_string_lossy(), Signal::SelfModify);
        }
        assessor
    }

    pub(crate) fn state_folder(&self) -> PathBuf {
        self.home.join(STATE_FOLDER)
    }
}

/// The rules of those files that are sound.
fn load_rules(paths: &[PathBuf], cache: Option<&Path>, errors: &mut Vec<ConfigError>) -> Rules {
    let mut files = Vec::new();
    for path in paths {
        match read(path, MAX_RULE_FILE_MIB) {
            Ok(toml) => files.push((path.display().to_string(), toml)),
            Err(error) => errors.push(ConfigError::new(
                format!("ruleFiles: {}", path.display()),
                error,
            )),
        }
    }
    let files: Vec<_> = files
        .iter()
        .map(|(name, toml)| (&**name, &**toml))
        .collect();
    let (rules, faults) = match cache {
        Some(cache) if !files.is_empty() => rule_cache::get(cache, &files, compile),
        _ => compile(&files),
    };
    errors.extend(
        faults
            .iter()
            .map(|fault| ConfigError::new("ruleFiles", fault)),
    );
    rules
}

fn compile(files: &[(&str, &str)]) -> rule_cache::Compiled {
    if let Ok(rules) = Rules::with_files(files.iter().copied()) {
        return (rules, Vec::new());
    }
    let (mut sound, mut rules, mut faults) = (Vec::new(), Rules::builtin(), Vec::new());
    for &file in files {
        match Rules::with_files(sound.iter().copied().chain([file])) {
            Ok(more) => {
                rules = more;
                sound.push(file);
            }
            Err(error) => faults.push(error.to_string()),
        }
    }
    (rules, faults)
}

fn read(path: &Path, max_mib: u64) -> io::Result<String> {
    let (mut bytes, max) = (Vec::new(), max_mib << 20);
    if File::open(path)?.take(max + 1).read_to_end(&mut bytes)? as u64 > max {
        return Err(io::Error::other(format!("larger than {max_mib} MiB")));
    }
    Ok(text::decode(&bytes).into_owned())
}
