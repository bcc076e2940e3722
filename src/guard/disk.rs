//! A store that processes share: a folder with `counters.json` and up to 256 session files.
//!
//! A session's hash picks its file, so ids never become file names, and an event reads one small
//! file however many sessions there are. Each event also prunes one more file, in turn, so nothing
//! walks the folder. `counters.json` is the lock, and is overwritten by one small write; session
//! files are replaced by renaming. Either way a killed process leaves the old state or the new.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::mem;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::log::{Log, digest};
use super::sessions::{Family, Table, Tables};
use super::store::Store;
use super::{Counts, Status};
use crate::private_file;

const COUNTERS: &str = "counters.json";
const SESSIONS_PER_FILE: usize = 256;

pub(super) struct Disk {
    folder: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Counters {
    #[serde(flatten)]
    counts: Counts,
    prune_next: u8,
    fault: u64,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct SessionFile {
    sessions: Table,
}

impl Disk {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    fn lock(&self) -> io::Result<File> {
        let path = self.folder.join(COUNTERS);
        let file = private_file::open(&path, File::options().read(true).write(true))?;
        file.lock()?;
        Ok(file)
    }

    fn session_file(&self, number: u8) -> PathBuf {
        self.folder.join(format!("sessions-{number:02x}.json"))
    }

    fn save(&self, number: u8, sessions: &SessionFile) -> io::Result<()> {
        let draft = self.folder.join("sessions.tmp");
        private_file::open(&draft, File::options().write(true).truncate(true))?
            .write_all(&serde_json::to_vec(sessions)?)?;
        fs::rename(draft, self.session_file(number))
    }
}

impl Store for Disk {
    fn update(&self, log: &mut Log, work: &mut dyn FnMut(&mut Family)) {
        let counters_fault = |error| fault(&self.folder.join(COUNTERS), &error);
        let mut files = OpenFiles {
            disk: self,
            open: BTreeMap::new(),
            faults: Vec::new(),
        };
        let mut lock = match self.lock() {
            Ok(lock) => lock,
            Err(error) => {
                // What can still be read still holds, but nothing is saved.
                work(&mut Family::visit(&mut files, log));
                log.error(&counters_fault(error));
                log.uncounted = Counts::default();
                return;
            }
        };
        let mut counters: Counters = read(&mut lock).unwrap_or_else(|error| {
            files.faults.push(counters_fault(error));
            Counters::default()
        });
        work(&mut Family::visit(&mut files, log));
        files.load(counters.prune_next);
        counters.prune_next = counters.prune_next.wrapping_add(1);
        files.save(log);
        counters.counts += mem::take(&mut log.uncounted);
        if let Err(error) = overwrite(&mut lock, &counters) {
            log.error(&counters_fault(error));
            log.uncounted = Counts::default();
        }
    }

    fn is_new_fault(&self, digest: u64) -> bool {
        let swap = |mut lock: File| {
            let mut counters: Counters = read(&mut lock)?;
            let last = mem::replace(&mut counters.fault, digest);
            overwrite(&mut lock, &counters).map(|()| last)
        };
        self.lock().and_then(swap).ok() != Some(digest)
    }

    fn report(&self, now_ms: u64, status: &mut Status) {
        let path = self.folder.join(COUNTERS);
        match read_path::<Counters>(&path, File::lock_shared) {
            Ok(counters) => status.counts = counters.counts,
            Err(error) => return status.problems.push(fault(&path, &error)),
        }
        for path in (0..=u8::MAX).map(|number| self.session_file(number)) {
            match read_path::<SessionFile>(&path, |_| Ok(())) {
                Ok(file) => status
                    .tainted_sessions
                    .extend(file.sessions.tainted(now_ms)),
                Err(error) => status.problems.push(fault(&path, &error)),
            }
        }
    }
}

/// The session files that an event has read: each as it was, if readable, and as it is now.
struct OpenFiles<'d> {
    disk: &'d Disk,
    open: BTreeMap<u8, (Option<SessionFile>, SessionFile)>,
    faults: Vec<String>,
}

impl OpenFiles<'_> {
    fn load(&mut self, number: u8) -> &mut Table {
        let (_, file) = self.open.entry(number).or_insert_with(|| {
            let path = self.disk.session_file(number);
            let saved = read_path::<SessionFile>(&path, |_| Ok(()))
                .map_err(|error| self.faults.push(fault(&path, &error)))
                .ok();
            (saved.clone(), saved.unwrap_or_default())
        });
        &mut file.sessions
    }

    fn save(mut self, log: &mut Log) {
        for (number, (saved, mut file)) in self.open {
            file.sessions.prune(SESSIONS_PER_FILE, log);
            if saved.as_ref() != Some(&file)
                && let Err(error) = self.disk.save(number, &file)
            {
                self.faults
                    .push(fault(&self.disk.session_file(number), &error));
            }
        }
        for fault in &self.faults {
            log.error(fault);
        }
    }
}

impl Tables for OpenFiles<'_> {
    fn table(&mut self, id: &str) -> &mut Table {
        self.load(digest(id).to_be_bytes()[0])
    }

    /// Replacing a file can take a millisecond, too much to spend on each call of a tainted session.
    fn slack_ms(&self) -> u64 {
        10 * 60 * 1000
    }
}

/// A missing file holds the default.
fn read_path<T: DeserializeOwned + Default>(
    path: &Path,
    lock: fn(&File) -> io::Result<()>,
) -> io::Result<T> {
    match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(T::default()),
        Err(error) => Err(error),
        Ok(mut file) => lock(&file).and_then(|()| read(&mut file)),
    }
}

/// An empty file holds the default.
fn read<T: DeserializeOwned + Default>(file: &mut File) -> io::Result<T> {
    let mut json = Vec::new();
    match file.read_to_end(&mut json)? {
        0 => Ok(T::default()),
        _ => Ok(serde_json::from_slice(&json)?),
    }
}

/// Pads with spaces to the old length, so that no second call has to cut the file.
fn overwrite(file: &mut File, counters: &Counters) -> io::Result<()> {
    let mut json = serde_json::to_vec(counters)?;
    json.resize(json.len().max(file.stream_position()? as usize), b' ');
    file.rewind()?;
    file.write_all(&json)
}

fn fault(path: &Path, error: &io::Error) -> String {
    format!("state: {}: {error}", path.display())
}
