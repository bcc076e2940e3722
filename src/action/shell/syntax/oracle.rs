//! Checks the POSIX dialect against brush-parser's tokeniser, on the tests' table of commands.

use brush_parser::{Token, TokenizerOptions, uncached_tokenize_str, unquote_str};

use super::{Dialect, Part, Redirect, parse};

/// For each command: whether it is piped into, its words, and how many files it writes. A word with
/// an expansion or a backslash is `None`, since the oracle does not resolve those.
type Outline = Vec<(bool, Vec<Option<String>>, usize)>;

fn plain(word: String) -> Option<String> {
    (!word.contains(['$', '`', '\\'])).then_some(word)
}

fn theirs(script: &str) -> Option<Outline> {
    let tokens = uncached_tokenize_str(script, &TokenizerOptions::default()).ok()?;
    let mut outline: Outline = vec![Default::default()];
    let mut tokens = tokens.iter().peekable();
    while let Some(token) = tokens.next() {
        let command = outline.last_mut()?;
        match token {
            Token::Word(word, place) => {
                let joins = |next: &&Token| {
                    next.location().start.index == place.end.index
                        && next.to_str().starts_with(['<', '>'])
                };
                let is_stream = word.parse::<u8>().is_ok() && tokens.peek().is_some_and(joins);
                if !is_stream {
                    command
                        .1
                        .push(plain(word.clone()).map(|word| unquote_str(&word)));
                }
            }
            Token::Operator(operator, _) if operator.contains(['<', '>']) => {
                let target = tokens.next()?.to_str();
                let duplicates =
                    operator.ends_with('&') && (target == "-" || target.parse::<u8>().is_ok());
                command.2 += usize::from(operator.contains('>') && !duplicates);
                if operator == "<<" || operator == "<<-" {
                    // The body and the closing delimiter.
                    tokens.nth(1);
                }
            }
            Token::Operator(operator, _) => {
                let is_empty = command.1.is_empty() && command.2 == 0;
                let piped = matches!(&**operator, "|" | "|&") || is_empty && command.0;
                outline.truncate(outline.len() - usize::from(is_empty));
                outline.push((piped, Vec::new(), 0));
            }
        }
    }
    outline.retain(|command| !command.1.is_empty() || command.2 > 0);
    Some(outline)
}

fn ours(script: &str) -> Option<Outline> {
    let (commands, fault) = parse(script, Dialect::Posix, 0);
    let outline = commands.iter().map(|command| {
        let words = command.words.iter().map(|word| {
            word.parts
                .iter()
                .all(|part| matches!(part, Part::Text(_)))
                .then(|| word.literal())
        });
        // The oracle's unquoting also drops a quote that stands inside the other kind.
        let words = words.map(|word| Some(word?.replace(['"', '\''], "")));
        let writes = command
            .redirects
            .iter()
            .filter(|(redirect, _)| *redirect == Redirect::Write);
        (command.piped, words.collect(), writes.count())
    });
    fault.is_none().then(|| outline.collect())
}

fn agree(ours: &Outline, theirs: &Outline) -> bool {
    ours.len() == theirs.len()
        && ours.iter().zip(theirs).all(|(ours, theirs)| {
            let mut words = ours.1.iter().zip(&theirs.1);
            (ours.0, ours.1.len(), ours.2) == (theirs.0, theirs.1.len(), theirs.2)
                && words.all(|(ours, theirs)| theirs.is_none() || ours == theirs)
        })
}

#[test]
fn commands_words_and_redirects_agree() {
    let table = include_str!("../../../../tests/action/posix.txt");
    // The oracle leaves arrays, arithmetic and process substitutions to its grammar.
    let is_comparable = |line: &&str| {
        !["=(", "((", "<(", ">("]
            .iter()
            .any(|form| line.contains(form))
    };

    let mut compared = 0;
    for line in table.lines().filter(is_comparable) {
        let script = line.replace('⏎', "\n") + "\n";
        match (ours(&script), theirs(&script)) {
            (Some(ours), Some(theirs)) if agree(&ours, &theirs) => compared += 1,
            (None, None) => {}
            (ours, theirs) => panic!("{script}ours:   {ours:?}\ntheirs: {theirs:?}"),
        }
    }

    assert!(compared > 300);
}
