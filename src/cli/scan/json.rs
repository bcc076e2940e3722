//! `--format json`: one document, written as the files come, with a line for each.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;

use super::{File, Printer, Summary};
use crate::cli::json;

pub struct Json {
    threshold: u32,
    started: bool,
}

#[derive(Serialize)]
struct Entry<'f> {
    path: Cow<'f, str>,
    #[serde(flatten)]
    file: &'f File,
}

impl Json {
    pub fn new(threshold: u32) -> Self {
        Self {
            threshold,
            started: false,
        }
    }

    fn start(&mut self, out: &mut Vec<u8>) -> io::Result<()> {
        self.started = true;
        write!(out, "{{\"threshold\":{},\"files\":[", self.threshold)
    }
}

impl Printer for Json {
    fn file(&mut self, out: &mut Vec<u8>, file: File) -> io::Result<()> {
        match self.started {
            true => out.push(b','),
            false => self.start(out)?,
        }
        out.push(b'\n');
        json::write(
            out,
            &Entry {
                path: file.path.to_string_lossy(),
                file: &file,
            },
        )
    }

    fn finish(
        &mut self,
        out: &mut Vec<u8>,
        summary: &Summary,
        errors: &[String],
    ) -> io::Result<()> {
        if !self.started {
            self.start(out)?;
        }
        write!(out, "\n],\"errors\":")?;
        json::write(out, &errors)?;
        write!(out, ",\"summary\":")?;
        json::write(out, summary)?;
        writeln!(out, "}}")
    }
}
