//! Compiles rules/*.toml to static tables, so that a process has the built-in rules at no cost.

#![allow(
    dead_code,
    reason = "the library uses the rest of the modules that it shares"
)]

use std::error::Error;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

#[path = "src/alphabet/mod.rs"]
mod alphabet;

#[path = "src/rules"]
mod rules {
    pub mod compile;
    mod kind;
    pub mod tables;
    pub use kind::Kind;
}

use rules::compile::source::Source;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=rules");
    let mut files = Vec::new();
    for folder in ["rules", "rules/languages"] {
        let mut paths = fs::read_dir(folder)?
            .map(|entry| Ok(entry?.path()))
            .collect::<Result<Vec<PathBuf>, std::io::Error>>()?;
        paths.sort();
        for path in paths.iter().filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "toml")
        }) {
            files.push((
                path.to_string_lossy().replace('\\', "/"),
                fs::read_to_string(path)?,
            ));
        }
    }
    let sources: Vec<_> = files
        .iter()
        .map(|(name, text)| Source {
            name,
            text,
            builtin: true,
        })
        .collect();
    match rules::compile::compile(&sources, |regex| {
        Err(regex
            .place
            .error("a built-in rule cannot use a regex, which allocates"))
    }) {
        Ok(tables) => {
            let out = env::var("OUT_DIR")?;
            let source = tables.to_source();
            let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&source);
            println!("cargo::rustc-env=TABLES_HASH={hash:016x}");
            fs::write(Path::new(&out).join("tables.rs"), source)?;
            fs::write(Path::new(&out).join("files.rs"), format!("&{files:?}"))?;
        }
        Err(error) => error
            .to_string()
            .lines()
            .for_each(|line| println!("cargo::error={line}")),
    }
    Ok(())
}
