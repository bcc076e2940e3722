//! The option that chooses the home.

use std::path::PathBuf;

use anyhow::Result;
use prompt_defense::config::{Setup, find_home};

/// Where the config, the state and the trace are.
#[derive(clap::Args)]
pub struct HomeOption {
    /// The folder of the config, state and trace [default: $PROMPT_DEFENSE_HOME, $DSH_HOME, or the
    /// platform's state folder]
    #[arg(long, value_name = "DIR", global = true)]
    pub home: Option<PathBuf>,
}

impl HomeOption {
    /// The config in the home, with any faults listed in it.
    pub fn setup(&self) -> Result<Setup> {
        Ok(Setup::load(find_home(self.home.as_deref())?))
    }
}
