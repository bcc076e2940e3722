//! Compiles rule files to [`Tables`]. The build script runs it on the built-in files.

mod anchors;
mod classes;
mod frequency;
mod lexicon;
mod phrase;
mod profile;
mod roles;
mod signs;
pub mod source;
mod syntax;
mod teams;
mod wording;

use std::collections::HashMap;

use anchors::Anchors;
use classes::Classes;
use source::{File, Place, RuleError, RuleSource, Source};

use super::Kind;
use super::tables::{Need, Pattern, RuleInfo, Run, Step, Tables};

const WORDING: &str = include_str!("../../../rules/wording.txt");
const MAX_WEIGHT: u8 = 10;

/// A rule's regex, which the caller compiles.
pub struct RegexSource<'s> {
    pub rule: u16,
    pub text: &'s str,
    pub place: Place<'s>,
}

/// A `[[rule]]` or `[[extend]]` and its file.
type Part<'s> = (Source<'s>, &'s RuleSource);

/// Compiles `sources`, handing each regex to `on_regex`.
pub fn compile(
    sources: &[Source],
    mut on_regex: impl FnMut(RegexSource) -> Result<(), RuleError>,
) -> Result<Tables, RuleError> {
    let files = sources
        .iter()
        .map(|&source| Ok((source, source.parse()?)))
        .collect::<Result<Vec<_>, _>>()?;
    let mut classes = word_lists(&files)?;
    let mut tables = Tables {
        fingerprint: fingerprint(sources),
        ..Tables::default()
    };
    let mut patterns = Vec::new();
    for parts in rules(&files)? {
        let (source, first) = parts[0];
        let rule = u16::try_from(tables.rules.len())
            .map_err(|_| source.place_of(&first.id).error("there are too many rules"))?;
        let info = describe(&parts, &mut tables)?;
        tables.rules.to_mut().push(info);
        tables
            .circumstances
            .to_mut()
            .extend(first.when.map(|when| (rule, when)));
        tables
            .wording_rules
            .to_mut()
            .extend(first.wording.map(|least| (rule, least)));
        for &(source, part) in &parts {
            if let Some(regex) = &part.regex {
                on_regex(RegexSource {
                    rule,
                    text: regex.get_ref(),
                    place: source.place_of(regex),
                })?;
            }
            // An extension keeps the rule's counter-evidence unless it names its own.
            let mut counter_evidence =
                |field: fn(&RuleSource) -> &Option<toml::Spanned<String>>| {
                    let list = [(source, part), parts[0]]
                        .into_iter()
                        .find_map(|(source, part)| Some((source, field(part).as_ref()?)));
                    list.map(|(source, list)| classes.id(list.get_ref(), source.place_of(list)))
                        .transpose()
                };
            let (unless, unless_after) = (
                counter_evidence(|part| &part.unless)?,
                counter_evidence(|part| &part.unless_after)?,
            );
            for text in &part.patterns {
                let place = source.place_of(text);
                let syntax =
                    syntax::pattern(text.get_ref()).map_err(|message| place.error(message))?;
                for elements in syntax.variants() {
                    let steps = steps(&elements, place, &mut classes, tables.steps.to_mut())?;
                    patterns.push((
                        Pattern {
                            rule,
                            steps,
                            starts_clause: syntax.starts_clause,
                            unless,
                            unless_after,
                        },
                        place,
                    ));
                }
            }
        }
    }
    index(&patterns, &classes, &mut tables)?;
    lexicon::build(&classes, &mut tables);
    wording::build(WORDING, &mut tables);
    tables
        .wording_rules
        .to_mut()
        .sort_by_key(|&(_, least)| std::cmp::Reverse(least));
    Ok(tables)
}

fn word_lists<'s>(files: &'s [(Source<'s>, File)]) -> Result<Classes<'s>, RuleError> {
    let mut classes = Classes::default();
    for (source, file) in files {
        for (name, list) in &file.words {
            classes.add_list(name.get_ref(), list.get_ref(), source.place_of(name))?;
        }
    }
    classes.seal()?;
    for (source, file) in files {
        for name in &file.splittable {
            classes.allow_splits(name.get_ref(), source.place_of(name))?;
        }
    }
    Ok(classes)
}

/// Each rule, followed by its extensions.
fn rules<'s>(files: &'s [(Source<'s>, File)]) -> Result<Vec<Vec<Part<'s>>>, RuleError> {
    let mut rules: Vec<Vec<Part>> = Vec::new();
    let mut indices = HashMap::new();
    for (source, file) in files {
        for rule in &file.rule {
            if let Some(first) = indices.insert(rule.id.get_ref(), rules.len()) {
                let message = format!(
                    "{} already has a rule `{}`; add to it with [[extend]]",
                    rules[first][0].0.name, rule.id
                );
                return Err(source.place_of(&rule.id).error(message));
            }
            rules.push(vec![(*source, rule)]);
        }
    }
    for (source, file) in files {
        for part in &file.extend {
            let place = source.place_of(&part.id);
            let &index = indices
                .get(part.id.get_ref())
                .ok_or_else(|| place.error(format!("there is no rule `{}` to extend", part.id)))?;
            if part.kind.is_some()
                || part.weight.is_some()
                || part.reason.is_some()
                || part.when.is_some()
                || part.wording.is_some()
                || part.topic
                || part.command
            {
                return Err(place.error(
                    "[[extend]] adds patterns and examples; it cannot change the rule itself",
                ));
            }
            rules[index].push((*source, part));
        }
    }
    Ok(rules)
}

fn describe(parts: &[Part], tables: &mut Tables) -> Result<RuleInfo, RuleError> {
    let (source, rule) = parts[0];
    let place = source.place_of(&rule.id);
    let id = rule.id.get_ref();
    if id.is_empty()
        || id.len() > 64
        || !id
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    {
        return Err(place.error("an id is up to 64 letters, digits, dashes, underscores and dots"));
    }
    let (Some(kind), Some(weight), Some(reason)) = (rule.kind, &rule.weight, &rule.reason) else {
        return Err(place.error(format!(
            "the rule `{id}` needs a kind, a weight and a reason"
        )));
    };
    let heaviest = if kind == Kind::Cue || rule.when.is_some() {
        RuleInfo::MAX_CUE_WEIGHT
    } else {
        MAX_WEIGHT
    };
    if !(1..=heaviest).contains(weight.get_ref()) {
        return Err(source
            .place_of(weight)
            .error(format!("the weight of this rule is 1 to {heaviest}")));
    }
    if rule.patterns.is_empty()
        && rule.regex.is_none()
        && rule.when.is_none()
        && rule.wording.is_none()
    {
        return Err(place.error(format!("the rule `{id}` needs patterns or a regex")));
    }
    let text = tables.text.to_mut();
    let mut keep = |string: &str| {
        text.push_str(string);
        Run((text.len() - string.len()) as u32, text.len() as u32)
    };
    let (id, reason, file) = (keep(id), keep(reason), keep(source.name));
    let strings = tables.strings.to_mut();
    let mut keep_all = |field: fn(&RuleSource) -> Vec<&String>| {
        let start = strings.len() as u32;
        strings.extend(
            parts
                .iter()
                .flat_map(|(_, part)| field(part))
                .map(|string| keep(string)),
        );
        Run(start, strings.len() as u32)
    };
    Ok(RuleInfo {
        kind,
        weight: *weight.get_ref(),
        topic: rule.topic,
        command: rule.command,
        builtin: source.builtin,
        id,
        reason,
        file,
        patterns: keep_all(|part| {
            part.patterns
                .iter()
                .chain(&part.regex)
                .map(toml::Spanned::get_ref)
                .collect()
        }),
        examples: keep_all(|part| part.examples.iter().collect()),
        counter_examples: keep_all(|part| part.counter_examples.iter().collect()),
    })
}

fn steps<'s>(
    elements: &[syntax::Element],
    place: Place<'s>,
    classes: &mut Classes<'s>,
    steps: &mut Vec<Step>,
) -> Result<Run, RuleError> {
    let start = steps.len() as u32;
    for &syntax::Element { item, gap, need } in elements {
        let class = if need == Need::ClauseEnd {
            0
        } else {
            classes.id(item, place)?
        };
        steps.push(Step { class, gap, need });
    }
    Ok(Run(start, steps.len() as u32))
}

/// Gives the sweep its anchors, and files each pattern under its rarest class.
fn index(
    patterns: &[(Pattern, Place)],
    classes: &Classes,
    tables: &mut Tables,
) -> Result<(), RuleError> {
    let mut anchors = Anchors::new(classes);
    let mut filed = Vec::new();
    for &(pattern, place) in patterns {
        let steps = &tables.steps[pattern.steps.range()];
        // A cue is looked for only beside a directive, so it needs no anchor.
        if !tables.rules[usize::from(pattern.rule)].is_cue()
            && !anchors.cover(steps, pattern.starts_clause)
        {
            return Err(place.error(
                "a pattern needs one required element that is all words: no shape, no lone ideograph, and no stem under six letters (four in Cyrillic or Arabic)",
            ));
        }
        filed.push((usize::from(anchors.rarest(steps)), pattern));
    }
    filed.sort_by_key(|&(class, _)| class);
    let first_of = |class| filed.partition_point(|&(filed_under, _)| filed_under < class) as u32;
    tables.patterns_by_class = (0..classes.all.len())
        .map(|class| Run(first_of(class), first_of(class + 1)))
        .collect();
    tables.patterns = filed.iter().map(|&(_, pattern)| pattern).collect();
    roles::build(classes, &anchors.plans, tables)
        .ok_or_else(|| RuleError("the rules have too many different anchor words".into()))
}

/// FNV-1a of the files, the same for either kind of line end.
fn fingerprint(sources: &[Source]) -> u64 {
    let bytes = sources
        .iter()
        .flat_map(|source| source.text.bytes())
        .chain(WORDING.bytes())
        .filter(|&byte| byte != b'\r');
    bytes.fold(0xCBF2_9CE4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3)
    })
}

/// The lines of a data file, without its comments.
fn data_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter(|line| !line.starts_with('#'))
}
