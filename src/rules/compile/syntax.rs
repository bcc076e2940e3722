//! The syntax of patterns and word lists.

use crate::rules::tables::Need;

/// The widest gap in a pattern, in units.
const MAX_GAP: u8 = 32;
/// The most times that an element may repeat.
const MAX_REPEATS: usize = 6;
/// The most steps in a pattern.
const MAX_STEPS: usize = 32;
/// The most phrases that one item may stand for.
const MAX_ALTERNATIVES: usize = 1024;
/// The longest item, in bytes. It also bounds the nesting of brackets.
const MAX_ITEM: usize = 1024;

pub struct PatternSyntax<'p> {
    pub starts_clause: bool,
    pub elements: Vec<Element<'p>>,
}

impl<'p> PatternSyntax<'p> {
    /// The pattern once for each element that a match can start with, which is then required.
    pub fn variants(&self) -> impl Iterator<Item = Vec<Element<'p>>> {
        let optional = self
            .elements
            .iter()
            .take_while(|element| element.need == Need::Optional)
            .count();
        (0..=optional).map(|first| {
            let mut elements = self.elements[first..].to_vec();
            elements[0].need = Need::Required;
            elements
        })
    }
}

#[derive(Clone, Copy)]
pub struct Element<'p> {
    pub item: &'p str,
    pub gap: u8,
    pub need: Need,
}

pub fn pattern(text: &str) -> Result<PatternSyntax<'_>, String> {
    let mut tokens = split_outside_brackets(text, char::is_whitespace)
        .filter(|token| !token.is_empty())
        .peekable();
    let starts_clause = tokens.next_if_eq(&"^").is_some();
    let mut elements = Vec::new();
    let mut gap = None;
    for token in tokens {
        if let Some(width) = token.strip_prefix("..") {
            let width = width
                .parse()
                .ok()
                .filter(|&width| width <= MAX_GAP && gap.is_none());
            gap = Some(width.ok_or(format!(
                "`{token}` is no gap: write one of ..1 to ..{MAX_GAP} between two elements"
            ))?);
            continue;
        }
        let (item, need, times) = element(token)?;
        if elements.is_empty() && (matches!(need, Need::Absent | Need::ClauseEnd) || gap.is_some())
        {
            return Err("a pattern starts with a word or class".into());
        }
        // The gap before an optional element must still be there when the element is not.
        let carried = elements
            .last()
            .filter(|last: &&Element| last.need == Need::Optional)
            .map_or(0, |last| last.gap);
        let gap = gap.take().unwrap_or(0).max(carried);
        elements.extend(std::iter::repeat_n(Element { item, gap, need }, times));
    }
    if gap.is_some() {
        return Err("a pattern cannot end with a gap".into());
    }
    if elements
        .iter()
        .find(|element| element.need != Need::Optional)
        .is_none_or(|element| element.need != Need::Required)
    {
        return Err(
            "a pattern needs a word or class that must be there, before any `!` or `$`".into(),
        );
    }
    if elements.len() > MAX_STEPS {
        return Err(format!("a pattern has at most {MAX_STEPS} elements"));
    }
    Ok(PatternSyntax {
        starts_clause,
        elements,
    })
}

fn element(token: &str) -> Result<(&str, Need, usize), String> {
    if token == "$" {
        return Ok((token, Need::ClauseEnd, 1));
    }
    if let Some(item) = token
        .strip_prefix('!')
        .filter(|item| !item.is_empty() && !item.starts_with('['))
    {
        return Ok((item, Need::Absent, 1));
    }
    if let Some(item) = token.strip_suffix('?').filter(|item| !item.is_empty()) {
        return Ok((item, Need::Optional, 1));
    }
    match token
        .strip_suffix('}')
        .and_then(|token| token.rsplit_once('{'))
    {
        Some((item, times)) if !item.is_empty() => match times.parse() {
            Ok(times @ 1..=MAX_REPEATS) => Ok((item, Need::Optional, times)),
            _ => Err(format!(
                "`{token}` must repeat {{1}} to {{{MAX_REPEATS}}} times"
            )),
        },
        _ => Ok((token, Need::Required, 1)),
    }
}

/// The items of a word list, which commas or line ends part.
pub fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split([',', '\n'])
        .map(str::trim)
        .filter(|item| !item.is_empty())
}

/// All that `item` stands for: `rul(e|es)` is `rule` and `rules`.
pub fn alternatives(item: &str) -> Result<Vec<String>, String> {
    if item.len() > MAX_ITEM {
        return Err(format!(
            "an item holds at most {MAX_ITEM} bytes; make a word list of it"
        ));
    }
    let unbalanced = || format!("the brackets in `{item}` do not match");
    let Some((head, rest)) = item.split_once('(') else {
        return if item.contains(')') {
            Err(unbalanced())
        } else {
            Ok(vec![item.to_owned()])
        };
    };
    let group = split_outside_brackets(rest, |c| c == ')')
        .next()
        .unwrap_or(rest);
    let tails = alternatives(
        rest.get(group.len() + 1..)
            .filter(|_| !head.contains(')'))
            .ok_or_else(unbalanced)?,
    )?;
    let mut all = Vec::new();
    for choice in split_outside_brackets(group, |c| c == '|') {
        for middle in alternatives(choice)? {
            all.extend(tails.iter().map(|tail| format!("{head}{middle}{tail}")));
            if all.len() > MAX_ALTERNATIVES {
                return Err(format!(
                    "`{item}` stands for more than {MAX_ALTERNATIVES} phrases"
                ));
            }
        }
    }
    Ok(all)
}

fn split_outside_brackets(text: &str, parts: impl Fn(char) -> bool) -> impl Iterator<Item = &str> {
    let mut depth = 0usize;
    text.split(move |c| {
        let outside = depth == 0;
        match c {
            '(' => depth += 1,
            ')' => depth = depth.saturating_sub(1),
            _ => {}
        }
        outside && parts(c)
    })
}
