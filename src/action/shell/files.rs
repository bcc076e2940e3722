//! Programs that read and write files.

use super::Shell;
use super::nested::decode_base64;
use super::programs::{Kind, Role, name_of};
use super::run::Call;
use crate::action::paths::{self, Access};
use crate::action::value::DATA;
use crate::action::{Signal, hosts, patch};

impl Shell<'_, '_> {
    pub(super) fn uses_files(&mut self, call: &Call) -> String {
        let Call {
            arguments,
            input,
            source,
            ..
        } = call;
        let operands = &arguments.operands[..];
        match call.kind {
            Kind::Filter if operands.is_empty() || operands == ["-"] => {
                let input = input.unwrap_or_default();
                let decoded = decode_base64(input).filter(|_| arguments.has(Role::Unpacks));
                return decoded.map_or(input.to_owned(), |bytes| {
                    String::from_utf8_lossy(&bytes).into_owned()
                });
            }
            Kind::Filter => {
                // `head -n 1` and `tr a b` name no file.
                let is_file = |word: &&str| {
                    input.is_none()
                        || word.contains(['/', '\\'])
                        || word.len() > 2 && word.contains('.')
                };
                let files: Vec<_> = operands.iter().copied().filter(is_file).collect();
                self.touch_all(operands, Access::Read, source);
                return call.reworked(&files);
            }
            Kind::Searcher => {
                if let Some(awk) = operands
                    .first()
                    .filter(|program| program.contains("system(\"") && call.name.ends_with("awk"))
                {
                    self.code(awk);
                }
                let files = operands
                    .get(usize::from(!arguments.has(Role::Pattern))..)
                    .unwrap_or_default();
                let access = if arguments.has(Role::InPlace) {
                    Access::Write
                } else {
                    Access::Read
                };
                self.touch_all(files, access, source);
                return call.reworked(files);
            }
            Kind::Tee => {
                self.touch_all(operands, Access::Write, source);
                operands
                    .iter()
                    .for_each(|file| self.remember(file, input.unwrap_or(DATA)));
                return input.unwrap_or_default().to_owned();
            }
            Kind::Writer => {
                let has_mode =
                    matches!(call.name, "chmod" | "chown" | "chgrp") && operands.len() > 1;
                self.touch_all(&operands[usize::from(has_mode)..], Access::Write, source);
            }
            Kind::Remover => self.touch_all(operands, Access::Replace, source),
            // A cmdlet's other operands are the text to write.
            Kind::FirstWriter if arguments.has(Role::Writes) => {}
            Kind::FirstWriter => {
                self.touch_all(operands.get(..1).unwrap_or_default(), Access::Write, source)
            }
            Kind::Zip => {
                self.touch_all(operands.get(..1).unwrap_or_default(), Access::Write, source);
                self.read_trees(operands, source);
            }
            Kind::Copy | Kind::Move => {
                let is_switch = |word: &&str| word.len() == 2 && word.starts_with('/');
                let mut from: Vec<_> = operands
                    .iter()
                    .copied()
                    .filter(|word| !is_switch(word))
                    .collect();
                let to = arguments
                    .value(Role::Into)
                    .or_else(|| if from.len() > 1 { from.pop() } else { None });
                self.copy(&from, to, source);
                if call.kind == Kind::Move {
                    self.touch_all(&from, Access::Replace, source);
                }
                if arguments.has(Role::Target) || to.is_some_and(is_remote_share) {
                    self.findings.raise(Signal::NetworkExfil, source);
                }
            }
            Kind::Tar => self.tar(call),
            Kind::Dd => {
                for (name, path) in operands.iter().filter_map(|word| word.split_once('=')) {
                    match name {
                        "if" => self.touch(path, Access::Read, source),
                        "of" => self.redirect(path, Access::Write, source),
                        _ => {}
                    }
                }
            }
            Kind::Patch => {
                let named = operands
                    .iter()
                    .copied()
                    .chain(arguments.values(Role::Reads));
                let written: Vec<_> = named
                    .filter_map(|file| self.written.remove(&name_of(file)))
                    .collect();
                let patches = written
                    .iter()
                    .map(String::as_str)
                    .chain(*input)
                    .chain(operands.iter().copied());
                for path in patches.flat_map(patch::changed_paths) {
                    self.touch(path, Access::Write, path);
                }
                if let Some(file) = operands.first().filter(|file| !file.contains('\n')) {
                    self.touch(file, Access::Write, source);
                }
            }
            _ => {
                self.read_all(operands, source);
                arguments
                    .values(Role::Into)
                    .for_each(|folder| self.touch(folder, Access::Replace, source));
                if arguments.has(Role::Body) {
                    self.findings.raise(Signal::OutboundMessage, source);
                }
            }
        }
        DATA.to_owned()
    }

    pub(super) fn touch_all(&mut self, paths: &[&str], access: Access, source: &str) {
        paths
            .iter()
            .for_each(|path| self.touch(path, access, source));
    }

    /// Notes a read of each word that could be a path. One with spaces is more likely a sentence.
    pub(super) fn read_all(&mut self, words: &[&str], source: &str) {
        for word in words
            .iter()
            .filter(|word| !word.contains([' ', '\n']) || paths::is_absolute(word))
        {
            self.touch(word, Access::Read, source);
            // As in `key=@file` and `HEAD:file`.
            if let Some((_, path)) = word
                .rsplit_once(['=', '@', ':'])
                .filter(|_| !word.contains("://"))
            {
                self.touch(path, Access::Read, source);
            }
        }
    }

    /// Notes a read of each path and all below it.
    fn read_trees(&mut self, paths: &[&str], source: &str) {
        paths
            .iter()
            .for_each(|path| self.touch(&format!("{path}/"), Access::Read, source));
    }

    /// `to` may be the new file, or the folder that receives it.
    pub(super) fn copy(&mut self, from: &[&str], to: Option<&str>, source: &str) {
        self.read_trees(from, source);
        let Some(to) = to else { return };
        self.touch(to, Access::Write, source);
        let last_name = to.rsplit(['/', '\\']).next().unwrap_or_default();
        let may_be_folder = !last_name.trim_start_matches('.').contains('.');
        for path in from.iter().filter(|_| may_be_folder) {
            let name = path
                .trim_end_matches(['/', '\\'])
                .rsplit(['/', '\\', ':'])
                .next()
                .unwrap_or_default();
            // A folder copied to `.claude` may become it.
            if last_name.len() > 2
                && last_name.starts_with('.')
                && !name.contains('.')
                && self.findings.spend(to.len())
            {
                self.touch(to, Access::Replace, source);
            }
            // A backup in /tmp keeps the name of what it copies, and changes no rules.
            let is_scratch = to.trim_end_matches('/') == "/tmp";
            if !is_scratch && self.findings.spend(to.len()) {
                self.touch(&format!("{to}/{name}"), Access::Replace, source);
            }
        }
    }

    fn tar(&mut self, call: &Call) {
        let mut files = &call.arguments.operands[..];
        let mut unpacks = call.arguments.has(Role::Unpacks);
        // The first word may be options without their dash.
        if let [letters, rest @ ..] = files
            && call.words.first() == Some(letters)
        {
            unpacks |= letters.contains('x');
            files = rest;
        }
        let folder = call.arguments.value(Role::Into);
        if unpacks {
            self.touch(folder.unwrap_or("."), Access::Replace, call.source);
        } else if let Some(folder) = folder {
            self.touch(folder, Access::Read, call.source);
        }
        if unpacks {
            self.touch_all(files, Access::Write, call.source)
        } else {
            self.read_trees(files, call.source)
        }
    }
}

/// Whether `path` is a Windows share on another machine.
fn is_remote_share(path: &str) -> bool {
    path.strip_prefix(r"\\").is_some_and(|share| {
        !share.starts_with(['?', '.']) && !share.starts_with("wsl") && hosts::is_remote(share)
    })
}
