//! Keeps compiled rule files on disk, for processes that are too short to compile them each time.

use std::path::Path;
use std::{fs, process};

use sha2::{Digest, Sha256};

use crate::{Rules, private_file};

/// The file starts with a digest of what the rules were made from and of the rest of the file.
const DIGEST_BYTES: usize = 32;

/// The rules of the files that are sound, and the fault of each other file.
pub type Compiled = (Rules, Vec<String>);

/// What `compile` makes of `files`, from the `cache` file if it holds that. If not, it is put there.
pub fn get(
    cache: &Path,
    files: &[(&str, &str)],
    compile: fn(&[(&str, &str)]) -> Compiled,
) -> Compiled {
    let stored = fs::read(cache).unwrap_or_default();
    if let Some((claimed, bytes)) = stored.split_first_chunk()
        && *claimed == digest(files, bytes)
        && let Ok((faults, rules)) = postcard::take_from_bytes(bytes)
        && let Some(rules) = Rules::from_bytes(rules)
    {
        return (rules, faults);
    }
    let (rules, faults) = compile(files);
    if let Some(bytes) = postcard::to_stdvec(&faults)
        .ok()
        .and_then(|bytes| rules.append_to(bytes))
    {
        let draft = cache.with_extension(format!("{}.tmp", process::id()));
        // Without the file the next process is only slower.
        let _ = private_file::replace(
            cache,
            &draft,
            &[&digest(files, &bytes)[..], &bytes].concat(),
        );
    }
    (rules, faults)
}

fn digest(files: &[(&str, &str)], compiled: &[u8]) -> [u8; DIGEST_BYTES] {
    let mut digest = Sha256::new_with_prefix(Rules::COMPILER);
    for part in files.iter().flat_map(|&(name, text)| [name, text]) {
        digest.update((part.len() as u64).to_le_bytes());
        digest.update(part);
    }
    digest.chain_update(compiled).finalize().into()
}
