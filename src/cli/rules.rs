//! `rules`: lists and explains rules, and checks them against their own examples.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::{Result, bail};
use prompt_defense::text::visible;
use prompt_defense::{Rule, Rules, Scanner};
use serde_json::{Value, json};

use super::options::RuleOptions;
use super::table::Table;
use super::{Outcome, counted, json, print_warning};

#[derive(clap::Args)]
pub struct Args {
    /// Explain these rules, or those of these kinds [default: list all]
    #[arg(value_name = "ID|KIND")]
    names: Vec<String>,

    /// Run the examples of the built-in rules and of these files; exit 1 if one fails
    #[arg(long, value_name = "FILE", num_args = 0.., conflicts_with_all = ["names", "format"])]
    check: Option<Vec<PathBuf>>,

    /// How to write the rules
    #[arg(long, value_enum, default_value_t)]
    format: json::Format,

    #[command(flatten)]
    rules: RuleOptions,
}

pub fn run(mut args: Args) -> Result<Outcome> {
    args.rules
        .files
        .extend(args.check.iter().flatten().cloned());
    let rules = args.rules.load()?;
    let mut out = BufWriter::new(io::stdout().lock());
    if args.check.is_some() {
        let mut report = Vec::new();
        let outcome = check(&mut report, &rules)?;
        return outcome.after(out.write_all(&report).and_then(|()| out.flush()));
    }
    let chosen = choose(&rules, &args.names)?;
    match args.format {
        json::Format::Json => json::write_pretty(
            &mut out,
            &Value::from_iter(chosen.into_iter().map(describe)),
        )?,
        json::Format::Text if args.names.is_empty() => list(&mut out, &chosen)?,
        json::Format::Text => chosen
            .into_iter()
            .try_for_each(|rule| explain(&mut out, rule))?,
    }
    out.flush()?;
    Ok(Outcome::Done)
}

fn choose<'r>(rules: &'r Rules, names: &[String]) -> Result<Vec<Rule<'r>>> {
    let has_name = |rule: Rule<'_>, name: &str| rule.id() == name || rule.kind().as_str() == name;
    for name in names {
        if name.ends_with(".toml") {
            bail!("`{name}` is not a rule's id; to check a file, run `rules --check {name}`");
        }
        if !rules.iter().any(|rule| has_name(rule, name)) {
            let ids = rules.iter().map(Rule::id);
            let closest = ids.max_by_key(|id| (strsim::jaro_winkler(id, name) * 1000.0) as u32);
            bail!(
                "no rule has the id or kind `{name}`; the closest is `{}`",
                closest.unwrap_or_default()
            );
        }
    }
    let wanted =
        |&rule: &Rule<'_>| names.is_empty() || names.iter().any(|name| has_name(rule, name));
    let mut chosen: Vec<_> = rules.iter().filter(wanted).collect();
    chosen.sort_by_key(|rule| rule.kind());
    Ok(chosen)
}

fn list(out: &mut impl Write, rules: &[Rule<'_>]) -> io::Result<()> {
    let mut table = Table::new(["id", "kind", "weight", "reason"], 2..3);
    for &rule in rules {
        let off = if rule.is_enabled() { "" } else { "(off) " };
        table.add([
            rule.id().to_owned(),
            rule.kind().to_string(),
            rule.weight().to_string(),
            format!("{off}{}", rule.reason()),
        ]);
    }
    let count = counted(rules.len(), "rule");
    writeln!(
        out,
        "{table}\n{count}. `prompt-defense rules ID` explains one."
    )
}

fn explain(out: &mut impl Write, rule: Rule<'_>) -> io::Result<()> {
    let origin = if rule.is_builtin() { "built in, " } else { "" };
    let off = if rule.is_enabled() {
        ""
    } else {
        ", switched off"
    };
    writeln!(out, "{}: {}", visible(rule.id()), visible(rule.reason()))?;
    writeln!(
        out,
        "  {}, weight {}{off} ({origin}{})",
        rule.kind(),
        rule.weight(),
        visible(rule.file())
    )?;
    let sections: [(_, Vec<_>); 3] = [
        ("Patterns", rule.patterns().collect()),
        ("Hits", rule.examples().collect()),
        ("Does not hit", rule.counter_examples().collect()),
    ];
    for (title, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
        writeln!(out, "  {title}:")?;
        lines
            .iter()
            .try_for_each(|line| writeln!(out, "    {}", visible(line)))?;
    }
    writeln!(out)
}

fn describe(rule: Rule<'_>) -> Value {
    json!({
        "id": rule.id(),
        "kind": rule.kind(),
        "weight": rule.weight(),
        "reason": rule.reason(),
        "file": rule.file(),
        "builtin": rule.is_builtin(),
        "enabled": rule.is_enabled(),
        "patterns": Value::from_iter(rule.patterns()),
        "examples": Value::from_iter(rule.examples()),
        "counterExamples": Value::from_iter(rule.counter_examples()),
    })
}

/// Runs every example, since a user's words and patterns can also break a built-in rule.
fn check(out: &mut impl Write, rules: &Rules) -> io::Result<Outcome> {
    let (mut scanner, builtin) = (Scanner::with_rules(rules.clone()), Rules::builtin());
    let (mut ours, mut users) = (Checked::default(), Checked::default());
    for rule in rules.iter().filter(|rule| rule.is_enabled()) {
        let shipped = builtin.get(rule.id());
        let in_file = format!("{}: {}", visible(rule.file()), visible(rule.id()));
        let users_name = match shipped {
            Some(_) => format!("the extension of {}", rule.id()),
            None => in_file.clone(),
        };
        let shipped_examples = shipped.map_or(0, count_examples);
        let added_examples = count_examples(rule) - shipped_examples;
        ours.rules += usize::from(shipped.is_some());
        ours.examples += shipped_examples;
        users.examples += added_examples;
        if added_examples > 0
            || shipped.is_none_or(|shipped| !shipped.patterns().eq(rule.patterns()))
        {
            users.rules += 1;
            if added_examples == 0 {
                print_warning(format_args!("{users_name} has no examples to check"));
            }
        }
        for failed in scanner.failed_examples(rule) {
            let is_shipped = shipped.is_some_and(|shipped| match failed.must_hit {
                true => shipped.examples().any(|text| text == failed.text),
                false => shipped.counter_examples().any(|text| text == failed.text),
            });
            let (checked, name) = match is_shipped {
                true => (&mut ours, &in_file),
                false => (&mut users, &users_name),
            };
            let fault = match failed.must_hit {
                true => "must hit and does not",
                false => "must not hit and does",
            };
            writeln!(out, "{name} {fault}: \"{}\"", visible(failed.text))?;
            checked.failures += 1;
        }
    }
    ours.write(out, "built-in rule")?;
    if users.rules > 0 {
        users.write(out, "rule")?;
    }
    Ok(match ours.failures + users.failures {
        0 => Outcome::Done,
        _ => Outcome::Failed,
    })
}

fn count_examples(rule: Rule<'_>) -> usize {
    rule.examples().count() + rule.counter_examples().count()
}

/// How much of the built-in rules, or of the user's, was checked.
#[derive(Default)]
struct Checked {
    rules: usize,
    examples: usize,
    failures: usize,
}

impl Checked {
    fn write(&self, out: &mut impl Write, noun: &str) -> io::Result<()> {
        let (rules, examples) = (counted(self.rules, noun), counted(self.examples, "example"));
        writeln!(
            out,
            "Checked {rules} on {examples}: {} failed.",
            self.failures
        )
    }
}
