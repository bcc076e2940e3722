//! Reads the lines of a file that may grow, be rotated, or not exist yet.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::mem;
use std::path::PathBuf;

use encoding_rs_io::DecodeReaderBytesBuilder;
use same_file::Handle;

pub struct Tail {
    path: PathBuf,
    /// Whether more may come, so that a line without its end is waited for.
    follow: bool,
    open: Option<Open>,
}

struct Open {
    reader: Box<dyn BufRead>,
    identity: Handle,
    /// The file's length when its end was last reached.
    len: u64,
    line: Vec<u8>,
    number: u64,
}

impl Tail {
    pub fn new(path: PathBuf, follow: bool) -> Self {
        let open = None;
        Self { path, follow, open }
    }

    /// The next line and its number, or `None` for now.
    pub fn next(&mut self) -> io::Result<Option<(u64, Vec<u8>)>> {
        let open = match &mut self.open {
            Some(open) => open,
            None => match File::open(&self.path) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
                file => self.open.insert(Open::new(file?, self.follow)?),
            },
        };
        open.reader.read_until(b'\n', &mut open.line)?;
        if open.line.ends_with(b"\n") || !(self.follow || open.line.is_empty()) {
            open.number += 1;
            return Ok(Some((open.number, mem::take(&mut open.line))));
        }
        if self.follow
            && let Ok(metadata) = fs::metadata(&self.path)
        {
            let was_cut = metadata.len() < mem::replace(&mut open.len, metadata.len());
            if was_cut || Handle::from_path(&self.path).is_ok_and(|now| now != open.identity) {
                self.open = None;
            }
        }
        Ok(None)
    }
}

impl Open {
    fn new(file: File, follow: bool) -> io::Result<Self> {
        const BUFFER: usize = 64 * 1024;
        let identity = Handle::from_file(file.try_clone()?)?;
        // A copy may have been saved as UTF-16. A live trace never is, and a decoder would end early.
        let reader: Box<dyn BufRead> = if follow {
            Box::new(BufReader::with_capacity(BUFFER, file))
        } else {
            let decoded = DecodeReaderBytesBuilder::new().build(file);
            Box::new(BufReader::with_capacity(BUFFER, decoded))
        };
        Ok(Self {
            reader,
            identity,
            len: 0,
            line: Vec::new(),
            number: 0,
        })
    }
}
