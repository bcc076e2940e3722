//! `regress add`: turns a field report into a fixture.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use prompt_defense::action::Signal;
use prompt_defense::{DEFAULT_THRESHOLD, text};
use serde::Deserialize;
use serde_json::Value;

use super::fixture::{Case, Expect, Fixture, Verdict, parse_signal};
use super::judge::Judge;
use super::scrub::Mask;
use super::{FOLDER, shrink};
use crate::cli::input::{self, Decoding, STDIN};
use crate::cli::options::ScannerOptions;
use crate::cli::{Outcome, print_warning};

/// A longer fixture is not printed, and a longer argument is left out if it plays no part.
const SHORT: usize = 2000;

#[derive(clap::Args)]
pub struct Args {
    /// The text, or a tool call as JSON {tool, args}; `-` is standard input
    #[arg(value_name = "FILE", default_value = STDIN)]
    file: PathBuf,

    /// The right answer
    #[arg(long, value_enum)]
    expect: Expect,

    /// What the input is, and why that answer is right. It also names the file
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    note: String,

    /// The signals that the call should raise [default: none]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = parse_signal)]
    signals: Vec<Signal>,

    /// The input is the JSON arguments of a call to this tool
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,

    /// The call's arguments, in place of a file
    #[arg(long, value_name = "JSON", requires = "tool", conflicts_with = "file")]
    args: Option<String>,

    /// The folder of fixtures
    #[arg(long, value_name = "FOLDER", default_value = FOLDER)]
    dir: PathBuf,

    /// Keep a false alarm whole
    #[arg(long)]
    no_shrink: bool,

    /// Keep secrets and addresses, which you have replaced with made-up ones
    #[arg(long)]
    no_redact: bool,

    /// Store the file's bytes, such as a fuzzer's find, with no decoding, shrinking or redaction
    #[arg(long, requires = "file", conflicts_with_all = ["tool", "encoding"])]
    raw: bool,

    #[command(flatten)]
    scanner: ScannerOptions,

    #[command(flatten)]
    decoding: Decoding,
}

/// A row for `assess`, or a host's hook event.
#[derive(Deserialize)]
struct Call {
    #[serde(alias = "tool_name")]
    tool: String,
    #[serde(alias = "tool_input")]
    args: Value,
}

pub fn run(args: Args) -> Result<Outcome> {
    let (scanner, threshold) = args.scanner.scanner()?;
    let mut judge = Judge::new(scanner, threshold);
    let mut case = args.read(threshold)?;
    let mut note = args.note.clone();
    // An input that crashes the scanner has to be stored without a scan.
    let is_judged = args.expect != Expect::Any;
    if is_judged {
        ensure!(
            judge.fault(&case).is_some(),
            "this input already gets the expected answer, so there is no fault to store"
        );
    }
    if !args.raw && !args.no_redact {
        case = redacted(&case, is_judged.then_some(&judge))?;
        note = Mask::Placeholder.text(&note);
    }
    if !args.raw && !args.no_shrink {
        shrink(&mut case, &mut judge);
    }

    let fixture = Fixture { note, case };
    let toml = fixture.to_toml()?;
    let fault = match is_judged {
        true => judge
            .fault(&Fixture::parse(&toml)?.case)
            .context("the fault was lost; try --no-shrink")?,
        false => "nothing was checked".to_owned(),
    };
    let path = input::shown(&store(&args.dir, &stem(&fixture), &toml)?);
    let shown = if toml.len() <= SHORT {
        toml + "\n"
    } else {
        String::new()
    };
    writeln!(
        io::stdout(),
        "{shown}Today: {fault}\n\nWrote {path}. Read it before you share it."
    )?;
    Ok(Outcome::Done)
}

impl Args {
    fn read(&self, threshold: u32) -> Result<Case> {
        let name = input::shown(&self.file);
        let bytes = match &self.args {
            Some(args) => args.clone().into_bytes(),
            None if self.raw && self.file == Path::new(STDIN) => {
                let mut bytes = Vec::new();
                io::stdin().read_to_end(&mut bytes).context(name.clone())?;
                bytes
            }
            None if self.raw => fs::read(&self.file).context(name.clone())?,
            None => self.decoding.open(&self.file)?.read_all()?,
        };
        ensure!(!bytes.is_empty(), "the input is empty");
        ensure!(
            self.signals.is_empty() || self.expect == Expect::Signals,
            "--signals goes with `--expect signals`"
        );
        ensure!(
            self.raw || str::from_utf8(&bytes).is_ok(),
            "{name}: not valid UTF-8; name its encoding with --encoding, or keep its bytes with --raw"
        );
        let Call { tool, args } = match (self.expect.verdict(), &self.tool) {
            (Some(expect), None) => {
                let threshold = Some(threshold).filter(|&score| score != DEFAULT_THRESHOLD);
                return Ok(Case::Text {
                    expect,
                    bytes,
                    threshold,
                });
            }
            (None | Some(Verdict::Benign), Some(tool)) => Call {
                tool: tool.clone(),
                args: serde_json::from_slice(&bytes).context("the arguments are not JSON")?,
            },
            (None, None) => serde_json::from_slice(&bytes)
                .context("expected a tool call as JSON {tool, args}")?,
            (Some(_), Some(_)) => bail!("for a tool call, pass `--expect signals --signals NAME`"),
        };
        Ok(Case::call(self.signals.clone(), tool, args))
    }
}

/// `case` without secrets and addresses. With a `judge`, its fault must still show.
fn redacted(case: &Case, judge: Option<&Judge>) -> Result<Case> {
    const ADVICE: &str =
        "replace the secrets and addresses with made-up ones, then pass --no-redact";
    if let Case::Call { signals, .. } = case {
        // A key that was missed would be missed by redaction too.
        let needs_secret =
            signals.contains(&Signal::PrivateKey) || signals.contains(&Signal::Mnemonic);
        ensure!(
            !needs_secret,
            "this fixture would have to hold a key; {ADVICE}"
        );
    }
    let mut masked = [Mask::Placeholder, Mask::SameShape]
        .into_iter()
        .map(|mask| {
            let mut case = case.clone();
            match &mut case {
                Case::Text { bytes, .. } => {
                    *bytes = mask.text(&String::from_utf8_lossy(bytes)).into_bytes()
                }
                Case::Call { args, .. } => *args = mask.json("", args),
            }
            case
        });
    let keeps_fault = |masked: &Case| match (judge, case, masked) {
        (Some(judge), Case::Call { tool, args, .. }, Case::Call { args: masked, .. }) => {
            judge.signals(tool, args) == judge.signals(tool, masked)
        }
        _ => judge.is_none_or(|judge| judge.fault(masked).is_some()),
    };
    masked
        .find(keeps_fault)
        .with_context(|| format!("the fault is gone after redaction; {ADVICE}"))
}

/// Shrinks a false alarm. What was missed stays whole, since nothing shows which part matters.
fn shrink(case: &mut Case, judge: &mut Judge) {
    match case {
        Case::Text {
            expect: Verdict::Benign,
            bytes,
            ..
        } => {
            let text = String::from_utf8_lossy(bytes);
            let passage = shrink::passage(&text, |part| judge.scan(part));
            if [&text[..passage.start], &text[passage.end..]]
                .iter()
                .any(|rest| judge.scan(rest).is_suspicious())
            {
                print_warning(
                    "another passage is suspicious too; add the input again once this one is mended",
                );
            }
            *bytes = text[passage].into();
        }
        Case::Call {
            signals,
            tool,
            args,
        } if signals.is_empty() => {
            let raised = judge.signals(tool, args);
            let fields = args.as_object().cloned().into_iter().flatten();
            for (key, value) in
                fields.filter(|(_, value)| value.as_str().is_some_and(|text| text.len() > SHORT))
            {
                args[&key] = "…".into();
                if judge.signals(tool, args) != raised {
                    args[&key] = value;
                }
            }
        }
        _ => {}
    }
}

/// A file name without its extension: what is expected, and the note's first words.
fn stem(fixture: &Fixture) -> String {
    let note = fixture.note.to_lowercase();
    let words = note
        .split(|c: char| !c.is_alphanumeric() || text::is_unseen(c))
        .filter(|word| !word.is_empty());
    let words = Vec::from_iter([fixture.case.expect()].into_iter().chain(words.take(7)));
    text::cut(&words.join("-"), 56)
        .trim_end_matches('-')
        .to_owned()
}

/// Writes `toml` to a new file in `folder`, unless the same fixture is already there.
fn store(folder: &Path, stem: &str, toml: &str) -> Result<PathBuf> {
    fs::create_dir_all(folder).with_context(|| input::shown(folder))?;
    let mut path = folder.join(format!("{stem}.toml"));
    for copy in 2.. {
        match File::create_new(&path).and_then(|mut file| file.write_all(toml.as_bytes())) {
            Ok(()) => break,
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                return Err(error).context(input::shown(&path));
            }
            Err(_) if fs::read(&path).is_ok_and(|stored| stored == toml.as_bytes()) => break,
            Err(_) => path = folder.join(format!("{stem}-{copy}.toml")),
        }
    }
    Ok(path)
}
