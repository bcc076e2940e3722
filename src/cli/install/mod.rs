//! `install` and `uninstall`: our entries in a host's hook settings.

mod command;
mod host;
mod settings;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde::Serialize;

use super::home::HomeOption;
use super::{Outcome, input, print_warning};
use host::Host;
use settings::Settings;

#[derive(clap::Args)]
pub struct Args {
    /// The coding agent
    host: Host,

    /// Edit the settings of this project, by default the working folder, instead of the user's
    #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = ".")]
    project: Option<PathBuf>,

    #[command(flatten)]
    home: HomeOption,
}

pub fn install(args: Args) -> Result<Outcome> {
    let setup = args.home.setup()?;
    setup.errors().iter().for_each(print_warning);
    let config = input::shown(&setup.config_path());
    ensure!(
        setup.config().enabled,
        "nothing was installed: {config} sets `enabled = false`"
    );
    let command = command::write(args.host, args.home.home.is_some().then(|| setup.home()))?;
    let (path, changed) = edit(&args, |settings| settings.add(&command))?;
    let done = if changed {
        "Installed the hooks in"
    } else {
        "The hooks are already in"
    };
    let (next, trace) = (
        args.host.next_step(),
        input::shown(&setup.config().trace_path),
    );
    Outcome::Done.after(writeln!(
        io::stdout(),
        "{done} {path}\n{next}\nThe trace is {trace}"
    ))
}

pub fn uninstall(args: Args) -> Result<Outcome> {
    let (path, changed) = edit(&args, |settings| {
        settings.remove();
        Ok(())
    })?;
    let done = if changed {
        "Removed the hooks from"
    } else {
        "None of our hooks is in"
    };
    Outcome::Done.after(writeln!(io::stdout(), "{done} {path}"))
}

/// Applies `change`, and gives the file's name and whether it changed.
fn edit(args: &Args, change: impl FnOnce(&Settings) -> Result<()>) -> Result<(String, bool)> {
    if let Some(project) = &args.project {
        ensure!(
            project.is_dir(),
            "{} is not a folder",
            input::shown(project)
        );
    }
    let path = args.host.settings_path(args.project.as_deref())?;
    let saved = Settings::read(args.host, &path).and_then(|settings| {
        change(&settings)?;
        settings.save()
    });
    let path = input::shown(&path);
    let changed = saved.with_context(|| format!("{path} was left as it is"))?;
    Ok((path, changed))
}

/// A settings file that holds our hooks.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Installed {
    pub host: String,
    pub settings_path: String,
    /// The home that the hooks were given, if any.
    pub home: Option<PathBuf>,
    /// The binary that they name, if it is gone.
    pub missing_program: Option<PathBuf>,
}

/// Our hooks in the settings of the user and of the working folder.
pub fn installed() -> Vec<Installed> {
    let mut found = Vec::new();
    for &host in Host::value_variants() {
        let paths = [None, Some(Path::new("."))].map(|project| host.settings_path(project));
        let mut paths: Vec<_> = paths
            .into_iter()
            .flatten()
            .filter(|path| path.is_file())
            .collect();
        paths.dedup();
        found.extend(paths.iter().filter_map(|path| {
            let hook = Settings::read(host, path).ok()?.commands().next()?;
            Some(Installed {
                host: host.to_string(),
                settings_path: path.display().to_string(),
                home: hook.home,
                missing_program: Some(hook.program).filter(|it| it.is_absolute() && !it.exists()),
            })
        }));
    }
    found
}
