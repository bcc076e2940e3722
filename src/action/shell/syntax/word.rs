//! Reads one word: its quotes, escapes, variables and substitutions.

use std::borrow::Cow;

use super::{Dialect, Fault, Parser, Part, Word, push_sparingly};

impl<'s> Word<'s> {
    pub(super) fn push(&mut self, text: impl Into<Cow<'s, str>>) {
        match self.parts.last_mut() {
            Some(Part::Text(last)) => last.to_mut().push_str(&text.into()),
            _ => push_sparingly(&mut self.parts, Part::Text(text.into())),
        }
    }

    /// The word without its variables and substitutions.
    pub(crate) fn literal(&self) -> String {
        let texts = self.parts.iter().filter_map(|part| match part {
            Part::Text(text) => Some(&**text),
            _ => None,
        });
        texts.collect()
    }
}

impl<'s> Parser<'s> {
    /// The word that starts here, inside a substitution that `closer` ends.
    pub(super) fn word(&mut self, closer: Option<u8>) -> Word<'s> {
        use Dialect::{Cmd, Posix, PowerShell};
        let mut word = Word::default();
        while let [byte, next @ ..] = self.rest() {
            match (self.dialect, *byte) {
                _ if Some(*byte) == closer => break,
                (Posix, b'<' | b'>') if next.starts_with(b"(") => {
                    self.substitution(&mut word, 2, b')');
                    if let Some(Part::Commands(commands)) = word.parts.last_mut()
                        && let Some(first) = commands.first_mut()
                    {
                        first.piped = *byte == b'>';
                    }
                }
                (Posix, b'(') if self.script[..self.at].ends_with('=') => self.array(&mut word),
                (PowerShell, b'(') => self.substitution(&mut word, 1, b')'),
                (PowerShell, b'{') => self.substitution(&mut word, 1, b'}'),
                (_, b' ' | b'\t' | b'\r' | b'\n' | b'|' | b'&' | b'<' | b'>' | b'(' | b')') => {
                    break;
                }
                (Posix | PowerShell, b';') | (PowerShell, b'}') => break,
                (PowerShell, b'@') if matches!(next, [b'\'' | b'"', b'\r' | b'\n', ..]) => {
                    self.here_string(&mut word)
                }
                (PowerShell, b'@') if matches!(next, [b'(' | b'{', ..]) => self.at += 1,
                (Posix, b'$') if next.starts_with(b"'") => self.c_string(&mut word),
                (Posix, b'$') if next.starts_with(b"\"") => self.at += 1,
                (Posix | PowerShell, b'\'') => {
                    self.at += 1;
                    word.quoted = true;
                    word.push(self.take_until("'"));
                    if self.dialect == PowerShell && self.rest().starts_with(b"'") {
                        word.push("'");
                    }
                }
                (_, b'"') => {
                    self.at += 1;
                    word.quoted = true;
                    self.quoted_text(&mut word, Some(b'"'));
                }
                (Posix, b'\\') | (PowerShell, b'`') | (Cmd, b'^') => {
                    self.windows |= next
                        .first()
                        .is_some_and(|&c| c.is_ascii_alphanumeric() || c == b'.');
                    self.at += 1;
                    if !self.eat("\n") && !self.eat("\r\n") {
                        word.quoted = true;
                        word.push(self.take_char());
                    }
                }
                _ => self.expansion_or_text(&mut word),
            }
        }
        word
    }

    /// Text in which only variables, substitutions and escapes are special, up to `end`.
    pub(super) fn quoted_text(&mut self, word: &mut Word<'s>, end: Option<u8>) {
        loop {
            match (self.dialect, self.rest()) {
                (_, rest) if rest.first() == end.as_ref() => break,
                (_, []) => return self.fail(Fault::Unclosed),
                (Dialect::Posix, [b'\\', b'\n', ..]) => self.at += 2,
                (Dialect::Posix, [b'\\', b'"', ..]) if end.is_none() => word.push(self.take_char()),
                (Dialect::PowerShell, [b'`', b'n', ..]) => {
                    self.at += 2;
                    word.push("\n");
                }
                (Dialect::Posix, [b'\\', b'$' | b'`' | b'"' | b'\\', ..])
                | (Dialect::PowerShell, [b'`', ..]) => {
                    self.at += 1;
                    word.push(self.take_char());
                }
                _ => self.expansion_or_text(word),
            }
        }
        self.at += usize::from(end.is_some());
    }

    fn take_char(&mut self) -> &'s str {
        let start = self.at;
        self.at += self.script[start..]
            .chars()
            .next()
            .map_or(0, char::len_utf8);
        &self.script[start..self.at]
    }

    /// A variable, a substitution, or at least one character of plain text.
    fn expansion_or_text(&mut self, word: &mut Word<'s>) {
        use Dialect::{Cmd, Posix, PowerShell};
        let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let start = self.at;
        match (self.dialect, self.rest()) {
            (Posix | PowerShell, [b'$', b'(', ..]) => return self.substitution(word, 2, b')'),
            (Posix, [b'`', ..]) => return self.substitution(word, 1, b'`'),
            (Posix | PowerShell, [b'$', first, ..])
                if *first == b'{' || is_name(char::from(*first)) =>
            {
                self.at += 1;
                let braced = self.eat("{");
                if self
                    .rest()
                    .get(..4)
                    .is_some_and(|scope| scope.eq_ignore_ascii_case(b"env:"))
                {
                    self.windows = true;
                    self.at += if self.dialect == PowerShell { 4 } else { 0 };
                }
                let name = self.take_while(is_name);
                let mut operation = Word::default();
                if braced {
                    self.nested(|parser| parser.quoted_text(&mut operation, Some(b'}')));
                }
                return word.parts.push(Part::Variable(name, operation));
            }
            (Cmd, [b'%', ..]) => {
                self.at += 1;
                let name = self.take_while(is_name);
                if !name.is_empty() && self.eat("%") {
                    return word.parts.push(Part::Variable(name, Word::default()));
                }
            }
            _ => {
                self.take_char();
            }
        }
        self.take_while(|c| {
            is_name(c) || matches!(c, '-' | '.' | '/' | ':' | '=' | ',') || !c.is_ascii()
        });
        word.push(&self.script[start..self.at]);
    }

    fn substitution(&mut self, word: &mut Word<'s>, opener_len: usize, closer: u8) {
        self.at += opener_len;
        word.parts.push(Part::Commands(
            self.nested(|parser| parser.commands(Some(closer))),
        ));
    }

    /// The items of `name=(a b)`, as one word with spaces.
    fn array(&mut self, word: &mut Word<'s>) {
        self.at += 1;
        for item in self
            .nested(|parser| parser.commands(Some(b')')))
            .into_iter()
            .flat_map(|line| line.words)
        {
            word.parts.extend(item.parts);
            word.push(" ");
        }
    }

    /// PowerShell's `@'…'@` and `@"…"@`.
    fn here_string(&mut self, word: &mut Word<'s>) {
        word.quoted = true;
        if self.eat("@'") {
            word.push(self.take_until("\n'@"));
        } else {
            self.at += 2;
            let body = self.take_until("\n\"@");
            self.expanded_text(body, word);
        }
    }

    /// Bash's `$'…'`, with its C escapes.
    fn c_string(&mut self, word: &mut Word<'s>) {
        self.at += 2;
        word.quoted = true;
        loop {
            word.push(self.take_while(|c| c != '\'' && c != '\\'));
            if self.eat("'") {
                return;
            } else if !self.eat("\\") {
                return self.fail(Fault::Unclosed);
            }
            let (skip, radix, most) = match self.rest() {
                [b'x', ..] => (1, 16, 2),
                [b'u', ..] => (1, 16, 4),
                [b'0'..=b'7', ..] => (0, 8, 3),
                _ => {
                    word.push(match self.take_char() {
                        "n" => "\n",
                        "t" => "\t",
                        "r" => "\r",
                        other => other,
                    });
                    continue;
                }
            };
            self.at += skip;
            let digits = self
                .rest()
                .iter()
                .take(most)
                .map_while(|&byte| char::from(byte).to_digit(radix));
            let (len, code) =
                digits.fold((0, 0), |(len, code), digit| (len + 1, code * radix + digit));
            self.at += len;
            word.push(char::from_u32(code).map(String::from).unwrap_or_default());
        }
    }
}
