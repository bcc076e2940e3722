//! A store that processes share: a folder with `counters.json` and up to 1,024 session files.
//!
//! A session's hash picks its file, so ids never become file names, and an event reads one small
//! file however many sessions there are. Each event also prunes one more file, in turn, so nothing
//! walks the folder. `counters.json` is the lock for all of them.
//!
//! A killed process leaves each file old or new, since a write within one page is never cut short.
//! Only a larger file is replaced by renaming, which on ext4 costs more than the rest of a hook.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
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
const SESSION_FILES: u16 = 1024;
const SESSIONS_PER_FILE: usize = 64;
const PAGE_BYTES: usize = 4096;

pub(super) struct Disk {
    folder: PathBuf,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Counters {
    #[serde(flatten)]
    counts: Counts,
    prune_next: u16,
    fault: u64,
}

impl Counters {
    fn save(&self, file: &mut File) -> io::Result<()> {
        overwrite(file, serde_json::to_vec(self)?)
    }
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

    fn session_file(&self, number: u16) -> PathBuf {
        self.folder.join(format!("sessions-{number:03x}.json"))
    }

    fn save(&self, number: u16, sessions: &SessionFile) -> io::Result<()> {
        let (path, json) = (self.session_file(number), serde_json::to_vec(sessions)?);
        let mut file = private_file::open(&path, File::options().write(true))?;
        if json.len().max(file.seek(SeekFrom::End(0))? as usize) <= PAGE_BYTES {
            return overwrite(&mut file, json);
        }
        drop(file);
        private_file::replace(&path, &self.folder.join("sessions.tmp"), &json)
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
        let due = counters.prune_next % SESSION_FILES;
        files.load(due);
        counters.prune_next = due + 1;
        files.save(log);
        counters.counts += mem::take(&mut log.uncounted);
        if let Err(error) = counters.save(&mut lock) {
            log.error(&counters_fault(error));
            log.uncounted = Counts::default();
        }
    }

    fn is_new_fault(&self, digest: u64) -> bool {
        let swap = |mut lock: File| {
            let mut counters: Counters = read(&mut lock)?;
            let last = mem::replace(&mut counters.fault, digest);
            counters.save(&mut lock).map(|()| last)
        };
        self.lock().and_then(swap).ok() != Some(digest)
    }

    fn report(&self, now_ms: u64, status: &mut Status) {
        let path = self.folder.join(COUNTERS);
        let lock = File::open(&path).inspect(|file| _ = file.lock_shared());
        match read_path::<Counters>(&path) {
            Ok(counters) => status.counts = counters.counts,
            // If the folder cannot be read, one line says it all.
            Err(error) if lock.is_err() => return status.problems.push(fault(&path, &error)),
            Err(error) => status.problems.push(fault(&path, &error)),
        }
        for path in (0..SESSION_FILES).map(|number| self.session_file(number)) {
            match read_path::<SessionFile>(&path) {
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
    open: BTreeMap<u16, (Option<SessionFile>, SessionFile)>,
    faults: Vec<String>,
}

impl OpenFiles<'_> {
    fn load(&mut self, number: u16) -> &mut Table {
        let (_, file) = self.open.entry(number).or_insert_with(|| {
            let path = self.disk.session_file(number);
            let saved = read_path::<SessionFile>(&path)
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
        self.load(digest(id) as u16 % SESSION_FILES)
    }

    /// Most events of a stored session then write no session file.
    fn slack_ms(&self) -> u64 {
        10 * 60 * 1000
    }
}

/// A missing file holds the default.
fn read_path<T: DeserializeOwned + Default>(path: &Path) -> io::Result<T> {
    match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(T::default()),
        Err(error) => Err(error),
        Ok(mut file) => read(&mut file),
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
fn overwrite(file: &mut File, mut json: Vec<u8>) -> io::Result<()> {
    json.resize(json.len().max(file.seek(SeekFrom::End(0))? as usize), b' ');
    file.rewind()?;
    file.write_all(&json)
}

fn fault(path: &Path, error: &io::Error) -> String {
    format!("state: {}: {error}", path.display())
}
