//! The audit trace: one JSON object a line, appended by any number of processes.

mod record;

use std::fs::File;
use std::io::{self, BufRead, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

pub use record::{Phase, Record};

use crate::private_file;

/// Appends records to an owner-only file.
///
/// The file is opened for each append, so one that was deleted or rotated is made again.
#[derive(Clone, Debug)]
pub struct Trace {
    path: PathBuf,
}

impl Trace {
    /// A writer for `path`. Nothing is created until there is a record.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into() }
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Appends `records` in one write, and tells whether that worked.
    pub fn append(&self, records: &[Record]) -> bool {
        self.try_append(records).is_ok()
    }

    /// Like [`append`](Self::append), with the cause of a failure.
    pub fn try_append(&self, records: &[Record]) -> io::Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        let mut lines: String = records.iter().map(|record| format!("{record}\n")).collect();
        let mut file = private_file::open(&self.path, File::options().read(true).append(true))?;
        let metadata = file.metadata()?;
        if metadata.is_file() {
            private_file::restrict(&file, &metadata);
            // An append is whole even where the file system has no locks.
            let _ = file.lock();
            if ends_mid_line(&mut file)? {
                lines.insert(0, '\n');
            }
        }
        file.write_all(lines.as_bytes())
    }
}

/// Whether a killed writer or a full disk left a torn line, which must not swallow the next record.
fn ends_mid_line(file: &mut File) -> io::Result<bool> {
    let Some(last) = file.seek(SeekFrom::End(0))?.checked_sub(1) else {
        return Ok(false);
    };
    let mut byte = [b'\n'];
    file.seek(SeekFrom::Start(last))?;
    Ok(file.read(&mut byte)? == 1 && byte != *b"\n")
}

/// One line of a trace.
#[derive(Clone, Debug, PartialEq)]
pub enum Line {
    /// A record, of a known phase or not.
    Record(Box<Record>),
    /// A line that holds no record, with its number, counted from 1.
    Torn(u64),
}

impl Line {
    /// Reads the line with this `number`; `None` if it is blank.
    pub fn parse(line: &[u8], number: u64) -> Option<Self> {
        let line = line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(line);
        if line.trim_ascii().is_empty() {
            return None;
        }
        Some(crate::json::parse(line).map_or(Self::Torn(number), Self::Record))
    }
}

/// Reads a trace line by line. A torn line is reported, and reading goes on.
pub fn read(trace: impl BufRead) -> impl Iterator<Item = io::Result<Line>> {
    let numbered = trace.split(b'\n').zip(1..);
    numbered.filter_map(|(line, number)| line.map(|line| Line::parse(&line, number)).transpose())
}
