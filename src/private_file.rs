//! Files and folders that only their owner can read.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, Write};
#[cfg(unix)]
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

/// Opens `path`, making it and its folders where they are missing.
pub(crate) fn open(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    options.create(true);
    #[cfg(unix)]
    options.mode(0o600);
    match (options.open(path), path.parent()) {
        (Err(error), Some(parent)) if error.kind() == io::ErrorKind::NotFound => {
            let mut folders = DirBuilder::new();
            #[cfg(unix)]
            folders.mode(0o700);
            folders.recursive(true).create(parent)?;
            options.open(path)
        }
        (opened, _) => opened,
    }
}

/// Writes `bytes` to `draft` and moves that to `path`, so that others see the old file or the new one.
pub(crate) fn replace(path: &Path, draft: &Path, bytes: &[u8]) -> io::Result<()> {
    let written = open(draft, File::options().write(true).truncate(true))?.write_all(bytes);
    written
        .and_then(|()| fs::rename(draft, path))
        .inspect_err(|_| _ = fs::remove_file(draft))
}

/// Takes access away from others, where a file that already existed gave them any.
#[cfg_attr(not(unix), allow(unused_variables))]
pub(crate) fn restrict(file: &File, metadata: &Metadata) {
    #[cfg(unix)]
    if metadata.permissions().mode() & 0o077 != 0 {
        // Only its owner can change a file's mode; a record is still worth writing.
        let _ = file.set_permissions(PermissionsExt::from_mode(0o600));
    }
}
