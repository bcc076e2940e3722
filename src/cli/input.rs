//! Opens files and standard input as UTF-8, and reads them whole or as JSON Lines.

use std::fs::File;
use std::io::{self, Read};
use std::mem;
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use prompt_defense::text;
use serde::Deserialize;

/// The most bytes in one JSONL row, or in an input that is read whole.
pub const LIMIT: usize = 64 << 20;

/// The path that stands for standard input.
pub const STDIN: &str = "-";

/// The warning for input that was scanned although it is not UTF-8.
pub const NOT_UTF8: &str =
    "not valid UTF-8, so scanned as raw bytes; name its encoding with --encoding";

/// How many bytes of rows are read at once.
const BATCH: usize = 256 << 10;

/// The `--encoding` option. Add it to a command's arguments with `#[command(flatten)]`.
#[derive(clap::Args, Clone, Copy, Default)]
pub struct Decoding {
    /// Encoding of input that has no byte order mark, such as gb18030 or utf-16le [default: utf-8]
    #[arg(long, value_name = "LABEL", value_parser = parse_encoding)]
    encoding: Option<&'static Encoding>,
}

fn parse_encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("not a WHATWG encoding label, such as gb18030, shift_jis, latin1 or utf-16le")
}

impl Decoding {
    /// Opens the file at `path`, or standard input for `-`.
    pub fn open(self, path: &Path) -> Result<Input> {
        let (name, source): (_, Box<dyn Read + Send>) = if path == Path::new(STDIN) {
            ("<stdin>".to_owned(), Box::new(io::stdin()))
        } else {
            let name = shown(path);
            let file = File::open(path).with_context(|| name.clone())?;
            (name, Box::new(file))
        };
        let reader = DecodeReaderBytesBuilder::new()
            .encoding(self.encoding)
            .bom_override(true)
            .strip_bom(true)
            .utf8_passthru(self.encoding.is_none())
            .build(source);
        Ok(Input {
            name,
            reader: Box::new(reader),
        })
    }
}

/// `path` as one line of visible text.
pub fn shown(path: &Path) -> String {
    text::visible(&path.to_string_lossy()).into_owned()
}

/// An open input. Bytes that should be UTF-8 and are not pass through unchanged.
pub struct Input {
    /// What messages call it.
    pub name: String,
    reader: Box<dyn Read + Send>,
}

impl Input {
    /// Reads what is at hand into `buffer`. Zero means the end.
    pub fn read(&mut self, buffer: &mut [u8]) -> Result<usize> {
        loop {
            match self.reader.read(buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                read => return read.with_context(|| self.name.clone()),
            }
        }
    }

    /// Reads all of it, or fails past [`LIMIT`].
    pub fn read_all(self) -> Result<Vec<u8>> {
        let Self { name, reader } = self;
        let mut bytes = Vec::new();
        let read = reader.take(LIMIT as u64 + 1).read_to_end(&mut bytes);
        let len = read.with_context(|| name.clone())?;
        ensure!(
            len <= LIMIT,
            "{name}: over the limit of {} MiB",
            LIMIT >> 20
        );
        Ok(bytes)
    }

    /// The JSONL rows in batches. After an error about one row, later rows still follow.
    pub fn batches(self) -> Batches {
        Batches {
            input: self,
            partial: Vec::new(),
            line: 1,
            skipping: false,
            ended: false,
        }
    }
}

/// Cuts an input at line ends. A row is given out as soon as it arrives, so a program at the other
/// end of a pipe can wait for each answer.
pub struct Batches {
    input: Input,
    /// What was read of the line `line`.
    partial: Vec<u8>,
    line: usize,
    /// Whether that line was refused for its length.
    skipping: bool,
    ended: bool,
}

impl Iterator for Batches {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Result<Batch>> {
        while !self.ended {
            let old = self.partial.len();
            if old > LIMIT {
                self.partial = Vec::new();
                self.skipping = true;
                let (name, line, limit) = (&self.input.name, self.line, LIMIT >> 20);
                return Some(Err(anyhow!(
                    "{name}:{line}: the row is over the limit of {limit} MiB"
                )));
            }
            self.partial.resize((old + BATCH).min(LIMIT + 1), 0);
            let read = self.input.read(&mut self.partial[old..]);
            self.ended = !matches!(read, Ok(1..));
            match read {
                Ok(len) => self.partial.truncate(old + len),
                Err(error) => return Some(Err(error)),
            }
            if self.skipping {
                let end = memchr::memchr(b'\n', &self.partial);
                self.partial.drain(..end.unwrap_or(self.partial.len()));
                self.skipping = end.is_none();
            }
            match memchr::memrchr(b'\n', &self.partial[old..]) {
                Some(at) => return Some(Ok(self.split(old + at + 1))),
                None if self.ended => return Some(Ok(self.split(old))),
                None => {}
            }
        }
        None
    }
}

impl Batches {
    fn split(&mut self, at: usize) -> Batch {
        let rest = self.partial.split_off(at);
        let bytes = mem::replace(&mut self.partial, rest);
        let first_line = self.line;
        self.line += bytecount::count(&bytes, b'\n');
        Batch {
            name: self.input.name.clone(),
            first_line,
            bytes,
        }
    }
}

/// Some whole lines of one input.
pub struct Batch {
    name: String,
    first_line: usize,
    bytes: Vec<u8>,
}

impl Batch {
    /// Its length in bytes.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// The number of the first line that is not valid UTF-8.
    pub fn invalid_line(&self) -> Option<usize> {
        let valid = simdutf8::compat::from_utf8(&self.bytes)
            .err()?
            .valid_up_to();
        Some(self.first_line + bytecount::count(&self.bytes[..valid], b'\n'))
    }

    /// The lines that are not blank.
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        let ends = memchr::memchr_iter(b'\n', &self.bytes).chain([self.bytes.len()]);
        let mut start = 0;
        ends.zip(self.first_line..).filter_map(move |(end, line)| {
            let bytes = &self.bytes[mem::replace(&mut start, end + 1)..end];
            // Files joined with `cat` keep the byte order mark of each.
            let bytes = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes);
            (!bytes.trim_ascii().is_empty()).then_some(Row {
                name: &self.name,
                line,
                bytes,
            })
        })
    }
}

/// One line of JSONL.
#[derive(Clone, Copy)]
pub struct Row<'b> {
    /// The name of its input.
    pub name: &'b str,
    /// Its line number, from 1.
    pub line: usize,
    /// The line as it was read.
    pub bytes: &'b [u8],
}

impl<'b> Row<'b> {
    /// Parses the row, which must be an object. An error names the input and the line.
    pub fn parse<T: Deserialize<'b>>(self) -> Result<T> {
        // Serde would also fill a struct from an array.
        let parsed = match self.bytes.trim_ascii_start().first() {
            Some(b'{') => serde_json::from_slice(self.bytes),
            _ => Err(serde::de::Error::custom(
                "expected one JSON object on each line",
            )),
        };
        parsed.map_err(|error| {
            let message = error.to_string();
            let message = message
                .split(" at line 1 column ")
                .next()
                .unwrap_or_default();
            let hint = match error.is_data() {
                _ if !self.is_utf8() => {
                    "; the row is not valid UTF-8, name its encoding with --encoding"
                }
                true => "",
                false => "; expected one JSON object on each line, ended by LF or CRLF",
            };
            let message = prompt_defense::secrets::redact(message);
            let message = text::visible(text::cut(&message, 200));
            anyhow!("{}:{}: {message}{hint}", self.name, self.line)
        })
    }

    /// Whether the row is valid UTF-8.
    pub fn is_utf8(self) -> bool {
        simdutf8::basic::from_utf8(self.bytes).is_ok()
    }
}
