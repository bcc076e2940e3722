//! Splits a script into simple commands, in one pass, for POSIX shells, PowerShell and cmd.exe.
//!
//! Control flow is dropped: every command counts as if it ran, so `if`, loops, functions and groups
//! only separate commands, and their keywords stay as words. The parser recurses only into
//! substitutions, to a fixed depth. A full parser (brush-parser) knows one of the three dialects
//! and recurses without a bound, so it serves as the oracle in this module's tests.

#[cfg(test)]
mod oracle;
mod word;

use std::borrow::Cow;

use crate::action::limits::SHELL_DEPTH;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Dialect {
    Posix,
    PowerShell,
    Cmd,
}

#[derive(Debug, Default)]
pub(super) struct Command<'s> {
    pub source: &'s str,
    pub words: Vec<Word<'s>>,
    pub redirects: Vec<(Redirect, Word<'s>)>,
    /// Whether it reads the previous command's output.
    pub piped: bool,
    /// Whether a backslash or `$env:` in it suggests that it was meant for Windows.
    pub windows: bool,
}

#[derive(Debug, Default)]
pub(super) struct Word<'s> {
    pub parts: Vec<Part<'s>>,
    pub quoted: bool,
}

#[derive(Debug)]
pub(super) enum Part<'s> {
    Text(Cow<'s, str>),
    /// A name, and what follows it inside braces.
    Variable(&'s str, Word<'s>),
    Commands(Vec<Command<'s>>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Redirect {
    Read,
    Write,
    /// A here-document or here-string: the word is the input itself.
    Text,
    /// `>&3` or `<&3`.
    Duplicate,
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) enum Fault {
    Unclosed,
    TooDeep,
}

/// The commands of `script`. After a fault they may be incomplete.
pub(super) fn parse(
    script: &str,
    dialect: Dialect,
    depth: usize,
) -> (Vec<Command<'_>>, Option<Fault>) {
    let mut parser = Parser {
        script,
        at: 0,
        dialect,
        depth,
        fault: None,
        windows: false,
    };
    (parser.commands(None), parser.fault)
}

/// Most words have one part, and a flood of commands one word each: room for four would triple the memory.
fn push_sparingly<T>(items: &mut Vec<T>, item: T) {
    if items.is_empty() {
        items.reserve_exact(1);
    }
    items.push(item);
}

struct Parser<'s> {
    script: &'s str,
    at: usize,
    dialect: Dialect,
    depth: usize,
    fault: Option<Fault>,
    /// [`Command::windows`] for the command being read.
    windows: bool,
}

/// A here-document whose body starts after the current line.
struct Pending {
    command: usize,
    redirect: usize,
    strip_tabs: bool,
}

impl<'s> Parser<'s> {
    fn rest(&self) -> &'s [u8] {
        &self.script.as_bytes()[self.at..]
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.rest().starts_with(text.as_bytes());
        self.at += if found { text.len() } else { 0 };
        found
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> &'s str {
        let rest = &self.script[self.at..];
        let taken = &rest[..rest.find(|c| !belongs(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    /// The text up to `end`, which is consumed too.
    fn take_until(&mut self, end: &str) -> &'s str {
        let rest = &self.script[self.at..];
        let taken = &rest[..rest.find(end).unwrap_or(rest.len())];
        self.at += taken.len();
        if !self.eat(end) {
            self.fail(Fault::Unclosed);
        }
        taken
    }

    fn fail(&mut self, fault: Fault) {
        if self.fault < Some(fault) {
            self.fault = Some(fault);
        }
    }

    /// Runs `read` one level deeper. Every recursion passes through here.
    fn nested<T: Default>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= SHELL_DEPTH {
            self.fail(Fault::TooDeep);
            self.at = self.script.len();
            return T::default();
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    fn escape(&self) -> u8 {
        match self.dialect {
            Dialect::Posix => b'\\',
            Dialect::PowerShell => b'`',
            Dialect::Cmd => b'^',
        }
    }

    fn skip_blanks(&mut self) {
        loop {
            self.at += match self.rest() {
                [b' ' | b'\t' | b'\r', ..] => 1,
                [escape, b'\n', ..] if *escape == self.escape() => 2,
                [escape, b'\r', b'\n', ..] if *escape == self.escape() => 3,
                _ => return,
            };
        }
    }

    /// Commands up to `closer`, or to the end of the script.
    fn commands(&mut self, closer: Option<u8>) -> Vec<Command<'s>> {
        let outer_windows = std::mem::take(&mut self.windows);
        let mut commands = Vec::new();
        let mut command = Command::default();
        let mut pending = Vec::new();
        let (mut start, mut groups) = (self.at, 0usize);
        // Inside `((…))`, `<` and `>` compare and shift. This is the group depth where that began.
        let mut arithmetic = self.script[..self.at]
            .ends_with("$(")
            .then_some(0)
            .filter(|_| self.rest().starts_with(b"("));
        let (posix, powershell) = (
            self.dialect == Dialect::Posix,
            self.dialect == Dialect::PowerShell,
        );
        loop {
            self.skip_blanks();
            let is_empty = command.words.is_empty() && command.redirects.is_empty();
            if is_empty {
                start = self.at;
            }
            let byte = self.rest().first().copied();
            let closes = byte == closer && (groups == 0 || closer != Some(b')'));
            match self.rest() {
                _ if closes => {}
                [] | [b'\n' | b'|' | b')', ..] => {}
                [b'&', next @ ..] if !next.starts_with(b">") => {}
                [b';', ..] if self.dialect != Dialect::Cmd => {}
                [b'(', ..] if !powershell => {}
                [b'}', ..] if powershell => {}
                [b'#', ..] if self.dialect != Dialect::Cmd => {
                    self.take_while(|c| c != '\n' && (c != '`' || closer != Some(b'`')));
                    continue;
                }
                [b'<', b'#', ..] if powershell => {
                    self.take_until("#>");
                    continue;
                }
                [b'<' | b'>', ..] if arithmetic.is_some() => {
                    self.at += 1;
                    continue;
                }
                _ => {
                    let before = self.at;
                    match self.redirect_operator() {
                        Some((redirect, here_document)) => {
                            if let Some(strip_tabs) = here_document {
                                let (command, redirect) = (commands.len(), command.redirects.len());
                                pending.push(Pending {
                                    command,
                                    redirect,
                                    strip_tabs,
                                });
                            }
                            self.skip_blanks();
                            command.redirects.push((redirect, self.word(closer)));
                        }
                        None => push_sparingly(&mut command.words, self.word(closer)),
                    }
                    // An operator that starts nothing, as in `&>(`, must not stall the loop.
                    self.at += usize::from(self.at == before);
                    command.source = &self.script[start..self.at];
                    continue;
                }
            }

            // A pipe carries on over a line end or into a group.
            let piped = is_empty && command.piped;
            if !is_empty {
                command.windows = std::mem::take(&mut self.windows);
                commands.push(std::mem::take(&mut command));
            }
            command.piped = piped;
            if closes || byte.is_none() {
                if closes {
                    self.at += usize::from(byte.is_some())
                } else {
                    self.fail(Fault::Unclosed)
                }
                self.windows = outer_windows;
                return commands;
            }
            self.at += 1;
            match byte {
                Some(b'|') => command.piped = !self.eat("|"),
                Some(b'(') => {
                    if posix && self.rest().starts_with(b"(") {
                        arithmetic.get_or_insert(groups);
                    }
                    groups += 1;
                }
                Some(b')') => {
                    groups = groups.saturating_sub(1);
                    arithmetic = arithmetic.filter(|&began| began < groups);
                }
                Some(b'\n') => {
                    for Pending {
                        command,
                        redirect,
                        strip_tabs,
                    } in pending.drain(..)
                    {
                        let word = &mut commands[command].redirects[redirect].1;
                        *word = self.here_document(word, strip_tabs, closer);
                    }
                }
                _ => {}
            }
        }
    }

    /// Reads an operator such as `2>>`. For a here-document, also says whether to strip tabs.
    fn redirect_operator(&mut self) -> Option<(Redirect, Option<bool>)> {
        let rest = self.rest();
        let stream = match rest {
            [b'&' | b'*', b'>', ..] => 1,
            _ => rest
                .iter()
                .take(3)
                .take_while(|byte| byte.is_ascii_digit())
                .count(),
        };
        let posix = self.dialect == Dialect::Posix;
        let (len, redirect, here_document) = match rest[stream..] {
            [b'<' | b'>', b'(', ..] if posix => return None,
            [b'<', b'<', b'<', ..] if posix => (3, Redirect::Text, None),
            [b'<', b'<', b'-', ..] if posix => (3, Redirect::Text, Some(true)),
            [b'<', b'<', ..] if posix => (2, Redirect::Text, Some(false)),
            [b'<' | b'>', b'&', b'0'..=b'9' | b'-', ..] => (2, Redirect::Duplicate, None),
            [b'>', b'>' | b'|' | b'&', ..] | [b'<', b'>', ..] => (2, Redirect::Write, None),
            [b'>', ..] => (1, Redirect::Write, None),
            [b'<', ..] => (1, Redirect::Read, None),
            _ => return None,
        };
        self.at += stream + len;
        Some((redirect, here_document))
    }

    fn here_document(
        &mut self,
        delimiter: &Word<'s>,
        strip_tabs: bool,
        closer: Option<u8>,
    ) -> Word<'s> {
        let name = delimiter.literal();
        let start = self.at;
        let mut end = None;
        while end.is_none() && !self.rest().is_empty() {
            let line_start = self.at;
            if strip_tabs {
                self.take_while(|c| c == '\t');
            }
            if self.eat(&name) {
                if closer.is_some() && self.rest().first() == closer.as_ref() {
                    end = Some(line_start);
                    break;
                }
                end = matches!(self.rest(), [] | [b'\n', ..] | [b'\r', b'\n', ..])
                    .then_some(line_start);
            }
            self.take_while(|c| c != '\n');
            self.eat("\n");
        }
        if end.is_none() {
            self.fail(Fault::Unclosed);
        }
        let body = &self.script[start..end.unwrap_or(self.at)];
        let mut word = Word {
            parts: Vec::new(),
            quoted: true,
        };
        if delimiter.quoted {
            word.push(body);
        } else {
            self.expanded_text(body, &mut word);
        }
        word
    }

    /// Reads `body` as the inside of double quotes in which a quote is an ordinary character.
    fn expanded_text(&mut self, body: &'s str, word: &mut Word<'s>) {
        let mut inner = Parser {
            script: body,
            at: 0,
            ..*self
        };
        inner.nested(|inner| inner.quoted_text(word, None));
        // A stray backtick in a document is no reason to read the document as commands.
        if inner.fault == Some(Fault::TooDeep) {
            self.fail(Fault::TooDeep);
        }
    }
}
