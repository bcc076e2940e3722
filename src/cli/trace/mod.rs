//! `trace`: what happened, as a timeline for each session or as JSON lines.

mod filter;
mod tail;
mod timeline;

use std::collections::VecDeque;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use prompt_defense::secrets;
use prompt_defense::trace::{Line, Record};

use super::home::HomeOption;
use super::{Outcome, input, print_warning};
use filter::Filter;
use tail::Tail;
use timeline::Timeline;
pub use timeline::local_time;

const TIMELINE_RECORDS: usize = 1000;
const POLL: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Args {
    /// A trace file, instead of the one in the home
    file: Option<PathBuf>,

    #[command(flatten)]
    filter: Filter,

    /// Only the last N records that fit [default: 1000 for the timeline, all for --json]
    #[arg(long, short = 'n', value_name = "N")]
    last: Option<usize>,

    /// Keep printing records as they are added
    #[arg(long, short)]
    follow: bool,

    /// Print the records as JSON lines, in the file's order
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    home: HomeOption,
}

pub fn run(args: Args) -> Result<Outcome> {
    let path = match &args.file {
        Some(file) => file.clone(),
        None => {
            let setup = args.home.setup()?;
            setup.errors().iter().for_each(print_warning);
            setup.config().trace_path.clone()
        }
    };
    let name = input::shown(&path);
    let may_be_missing = args.file.is_none() || args.follow;
    ensure!(may_be_missing || path.exists(), "there is no file {name}");

    let mut out = BufWriter::new(anstream::stdout().lock());
    match args.json {
        true => writeln!(io::stderr(), "Trace: {name}")?,
        false => writeln!(out, "Trace: {name}")?,
    }
    let mut reader = Reader {
        tail: Tail::new(path, args.follow),
        filter: &args.filter,
        name,
    };
    let mut timeline = Timeline::default();
    let mut print = |out: &mut BufWriter<_>, record: &Record| match args.json {
        true => writeln!(out, "{record}"),
        false => timeline.print(out, record),
    };
    if let Some(last) = args.last.or((!args.json).then_some(TIMELINE_RECORDS)) {
        let (mut records, earlier) = reader.last(last)?;
        if !args.json {
            timeline::group(&mut records);
            if earlier > 0 {
                writeln!(
                    out,
                    "Left out: {earlier} earlier records; --last N shows more."
                )?;
            } else if records.is_empty() && !args.follow {
                let fitting = if args.filter.is_open() { "yet" } else { "fit" };
                writeln!(out, "No records {fitting}.")?;
            }
        }
        records
            .iter()
            .try_for_each(|record| print(&mut out, record))?;
    }
    loop {
        while let Some(record) = reader.next()? {
            print(&mut out, &record)?;
        }
        out.flush()?;
        if !args.follow {
            return Ok(Outcome::Done);
        }
        thread::sleep(POLL);
    }
}

/// The records that fit the filter. A torn line gives a warning.
struct Reader<'a> {
    tail: Tail,
    filter: &'a Filter,
    name: String,
}

impl Reader<'_> {
    fn next(&mut self) -> Result<Option<Record>> {
        while let Some((number, line)) = self.line()? {
            if let Some(record) = self.parse(number, &line) {
                return Ok(Some(redacted(record)));
            }
        }
        Ok(None)
    }

    /// The last `count` records, and how many came before them.
    fn last(&mut self, count: usize) -> Result<(Vec<Record>, usize)> {
        let (mut kept, mut earlier) = (VecDeque::new(), 0);
        while let Some((number, line)) = self.line()? {
            // Without a filter, a line that is whole is parsed only if it will be shown.
            let is_whole = line.starts_with(b"{") && line.trim_ascii_end().ends_with(b"}");
            if (is_whole && self.filter.is_open()) || self.parse(number, &line).is_some() {
                kept.push_back((number, line));
            }
            if kept.len() > count {
                kept.pop_front();
                earlier += 1;
            }
        }
        let records = kept
            .iter()
            .filter_map(|(number, line)| self.parse(*number, line));
        Ok((records.map(redacted).collect(), earlier))
    }

    fn line(&mut self) -> Result<Option<(u64, Vec<u8>)>> {
        let line = self.tail.next();
        line.with_context(|| format!("cannot read {}", self.name))
    }

    fn parse(&self, number: u64, line: &[u8]) -> Option<Record> {
        let Line::Record(record) = Line::parse(line, number)? else {
            print_warning(format!(
                "{}:{number}: skipped a torn line, which holds no record",
                self.name
            ));
            return None;
        };
        self.filter.fits(&record).then_some(*record)
    }
}

/// Our own records are redacted already, but other programs write this format too.
fn redacted(mut record: Record) -> Record {
    let Record {
        needle,
        source,
        evidence,
        note,
        ..
    } = &mut record;
    for text in [needle, source, evidence, note].into_iter().flatten() {
        *text = secrets::redact(text).into_owned();
    }
    record
}
