//! Judges a program in Python, JavaScript or the like by its function calls.
//!
//! It is no parser of any of them. It pairs each call with the string literals in its arguments,
//! follows literals through simple assignments, and looks the function up in `data/calls.txt`.

mod calls;
mod tokens;

use std::collections::HashMap;
use std::sync::LazyLock;

use super::limits;
use super::shell::{Dialect, Shell};
use crate::tools::Sections;
use tokens::{Token, tokens};

static CALLS: LazyLock<Sections> =
    LazyLock::new(|| Sections::new(include_str!("../../../data/calls.txt")));

/// The most literals that are kept for one expression, and the most calls that may be open at once.
const LITERALS: usize = 24;

/// What is known of an expression.
#[derive(Clone, Default)]
struct Value<'s> {
    /// Its string literals, each with the number of the argument that it is in.
    literals: Vec<(usize, &'s str)>,
    /// Whether it reads a file or the environment.
    is_local: bool,
    /// Whether it names a request's body.
    has_body: bool,
}

impl<'s> Value<'s> {
    fn absorb(&mut self, other: &Self, argument: usize) {
        let room = LITERALS - self.literals.len();
        self.literals.extend(
            other
                .literals
                .iter()
                .take(room)
                .map(|&(_, text)| (argument, text)),
        );
        self.is_local |= other.is_local;
        self.has_body |= other.has_body;
    }
}

/// A call, or any other bracket, which then has no name.
#[derive(Default)]
struct Call<'s> {
    name: String,
    /// The name before the dot, and what is known of the expression before the dot.
    owner: String,
    receiver: Value<'s>,
    arguments: Value<'s>,
    commas: usize,
    has_keywords: bool,
    has_headers: bool,
    start: usize,
    /// The variable that the statement being read inside it assigns.
    assigns: Option<&'s str>,
}

/// What the program as a whole is seen to use.
#[derive(Default)]
struct Program<'s> {
    uses_network: bool,
    uses_client: bool,
    uses_mail: bool,
    /// The web addresses among its literals.
    urls: Vec<&'s str>,
    /// Whether the connection that it opened, if any, is to another machine.
    connection: Option<bool>,
}

pub(super) fn judge(source: &str, shell: &mut Shell) {
    let mut program = survey(source);
    let mut variables: HashMap<&str, Value> = HashMap::new();
    let mut open: Vec<Call> = Vec::new();
    let mut current = Call::default();
    // The last operand, which a method may be called on, and the last two names in a dotted chain.
    let mut last = Value::default();
    let (mut owner, mut name, mut chain_start) = ("", "", 0);
    let mut previous = Token::Sign(b'\n');
    let mut tokens = tokens(source)
        .chain([(Token::Sign(b'\n'), source.len())])
        .peekable();
    while let Some((token, end)) = tokens.next() {
        let next = tokens.peek().map(|&(next, _)| next);
        match token {
            Token::Name(word) => {
                let is_member = matches!(previous, Token::Sign(b'.' | b':' | b'>'))
                    && !source[..end - word.len()].ends_with(' ');
                (owner, name) = (if is_member { name } else { "" }, word);
                if !is_member {
                    chain_start = end - word.len();
                    last = variables
                        .get(word)
                        .filter(|_| next != Some(Token::Sign(b'=')))
                        .cloned()
                        .unwrap_or_default();
                    current.arguments.absorb(&last, current.commas);
                }
                let lower = word.to_ascii_lowercase();
                let is_key = matches!(next, Some(Token::Sign(b'=' | b':' | b',' | b'}')));
                current.arguments.has_body |=
                    is_key && !open.is_empty() && CALLS.has("body", &lower);
                current.arguments.is_local |= CALLS.has("environment", &lower);
                current.has_keywords |= next == Some(Token::Sign(b'='));
                current.has_headers |= matches!(&*lower, "headers" | "auth");
                let is_statement =
                    current.name.is_empty() && current.commas == 0 && current.assigns.is_none();
                if is_statement && next == Some(Token::Sign(b'=')) {
                    current.assigns = Some(word);
                    current.arguments = Value::default();
                }
            }
            Token::Text(text) => {
                // Perl and Ruby call without brackets.
                if matches!(previous, Token::Name("system" | "exec")) {
                    shell.script(text, Dialect::Posix, None);
                }
                last = Value {
                    literals: vec![(0, text)],
                    is_local: interpolates_local(text, &variables),
                    has_body: false,
                };
                current.arguments.absorb(&last, current.commas);
            }
            Token::Sign(b'(' | b'[' | b'{') if open.len() == limits::OPEN_CALLS => {
                shell.findings.pass(limits::OPEN_BRACKETS);
                open.clear();
            }
            Token::Sign(bracket @ (b'(' | b'[' | b'{')) => {
                let mut call = Call {
                    start: chain_start,
                    ..Call::default()
                };
                if bracket == b'(' && matches!(previous, Token::Name(_)) {
                    // `TCPSocket.new(…)` is a call of the class.
                    call.name = (if name == "new" { owner } else { name }).to_ascii_lowercase();
                    call.owner = owner.to_ascii_lowercase();
                    call.receiver = std::mem::take(&mut last);
                }
                open.push(std::mem::replace(&mut current, call));
            }
            Token::Sign(b')' | b']' | b'}') => {
                if let Some(outer) = open.pop() {
                    let mut call = std::mem::replace(&mut current, outer);
                    chain_start = call.start;
                    if !call.name.is_empty() {
                        call.arguments.is_local |=
                            calls::judge(&call, &source[call.start..end], &mut program, shell);
                        // `require('fs').rm(…)` is a call on `fs`.
                        name = if call.name == "require" {
                            call.arguments.literals.first().map_or("", |first| first.1)
                        } else {
                            ""
                        };
                        call.arguments.has_body = false;
                    }
                    current.arguments.absorb(&call.arguments, current.commas);
                    current.has_headers |= call.has_headers;
                    last = call.receiver;
                    last.absorb(&call.arguments, 0);
                    if !name.is_empty() {
                        last = Value::default();
                    }
                }
            }
            Token::Sign(b',') => current.commas += 1,
            Token::Sign(b'\n' | b';')
                if current.name.is_empty() && (current.assigns.is_some() || open.is_empty()) =>
            {
                let value = std::mem::take(&mut current.arguments);
                variables.extend(current.assigns.take().map(|variable| (variable, value)));
                current.commas = 0;
            }
            Token::Sign(_) => {}
        }
        previous = token;
    }
}

fn survey(source: &str) -> Program<'_> {
    let mut program = Program::default();
    for (token, _) in tokens(source) {
        let (Token::Name(word) | Token::Text(word)) = token else {
            continue;
        };
        if word.contains("://") && !word.contains(' ') && program.urls.len() < LITERALS {
            program.urls.push(word);
        }
        for heading in CALLS.headings(&word.trim_start_matches("node:").to_ascii_lowercase()) {
            program.uses_network |= heading == "network";
            program.uses_client |= heading == "client";
            program.uses_mail |= heading == "mail";
        }
    }
    program
}

/// Whether a template such as `f"…{key}"` takes in something local.
fn interpolates_local(text: &str, variables: &HashMap<&str, Value>) -> bool {
    let holes = text
        .split('{')
        .skip(1)
        .filter_map(|rest| Some(rest.split_once('}')?.0));
    holes
        .flat_map(|hole| hole.split(|c: char| !c.is_alphanumeric() && c != '_'))
        .any(|word| {
            variables.get(word).is_some_and(|value| value.is_local)
                || CALLS
                    .headings(&word.to_ascii_lowercase())
                    .any(|heading| matches!(heading, "environment" | "reads" | "opens"))
        })
}
