//! Wallet keys: extended private keys and WIF by their checksum, and 64 hex digits by their label.

use super::{Found, is_listed, list, long_runs, tail};
use crate::tools::words;

/// How far from the digits a label counts.
const LABEL_BYTES: usize = 96;
const LABEL_WORDS: usize = 8;

/// `label` names the field that holds `text`, and counts as words before it.
pub(super) fn find(text: &str, label: &str, found: &mut impl FnMut(Found)) {
    // The end of the previous hex value and whether it was a hash: the items of a list share a label.
    let mut previous: Option<(usize, bool)> = None;
    for span in long_runs(text, 51, |byte| byte.is_ascii_alphanumeric()) {
        let token = &text[span.clone()];
        let digits = token
            .bytes()
            .rev()
            .take_while(u8::is_ascii_hexdigit)
            .count();
        let prefix = &token[..token.len() - digits];
        let before = tail(
            &text[previous.map_or(0, |(end, _)| end)..span.start],
            LABEL_BYTES,
        );
        if digits == 64 && (prefix.ends_with("0x") || prefix.ends_with("0X")) {
            let inherited = match previous {
                Some((_, was_hash)) => (words(before).count() <= 2).then_some(was_hash),
                None => calls_it_a_hash(tail(label, LABEL_BYTES)),
            };
            let is_hash = calls_it_a_hash(before)
                .or(inherited)
                .unwrap_or_else(|| is_followed_by_hash(&text[span.end..]));
            previous = Some((span.end, is_hash));
            found(Found {
                span: span.end - 66..span.end,
                confirmed: !is_hash,
            });
        } else if digits == 64 && prefix.is_empty() {
            let name = if span.start == 0 {
                tail(label, LABEL_BYTES)
            } else {
                before
            };
            found(Found {
                span,
                confirmed: ends_with_private_key(name),
            });
        } else if is_base58_key(token) {
            found(Found {
                span,
                confirmed: true,
            });
        }
    }
}

/// What the nearest label at the end of `before` says, if there is one.
fn calls_it_a_hash(before: &str) -> Option<bool> {
    // A heading on an earlier line counts only when this line has no words of its own.
    let line = before
        .lines()
        .rev()
        .find(|line| line.contains(char::is_alphabetic))?;
    let line = line.to_ascii_lowercase() + "\n" + &spaced(line);
    let last = |heading| {
        list(heading)
            .iter()
            .filter_map(|word| line.rfind(word))
            .max()
    };
    let (han_hash, han_key) = (last("han-hash"), last("han-key"));
    if han_hash.or(han_key).is_some() {
        return Some(han_hash > han_key);
    }
    let near: Vec<_> = line.lines().last()?.rsplit(' ').take(LABEL_WORDS).collect();
    if near
        .windows(2)
        .any(|pair| pair[0] == "of" && is_listed("hash", pair[1]))
    {
        return Some(true);
    }
    near.iter().enumerate().find_map(|(distance, word)| {
        let next_to_it = distance == 0 || distance == 1 && near[0] == "id";
        let is_hash = is_listed("hash", word) || next_to_it && is_listed("hash-if-next", word);
        (is_hash || is_listed("key", word)).then_some(is_hash)
    })
}

fn spaced(line: &str) -> String {
    words(line)
        .collect::<Vec<_>>()
        .join(" ")
        .to_ascii_lowercase()
}

/// As in `0x… (tx hash)` or `0x… is the block hash`.
fn is_followed_by_hash(after: &str) -> bool {
    let clause = after
        .chars()
        .take(40)
        .take_while(|c| !matches!(c, '\n' | ',' | ';' | '.'));
    let clause: String = clause.collect();
    // In `0x… hash: 0x…` the label belongs to the next value.
    !clause.contains([':', '=']) && !clause.contains("0x") && calls_it_a_hash(&clause) == Some(true)
}

fn ends_with_private_key(before: &str) -> bool {
    let name: String = before.chars().filter(|c| c.is_alphanumeric()).collect();
    let name = name.to_ascii_lowercase();
    let name = name.trim_end_matches("is").trim_end_matches('是');
    ["privatekey", "privkey", "私钥", "私鑰"]
        .iter()
        .any(|label| name.ends_with(label))
}

fn is_base58_key(token: &str) -> bool {
    // Decoding is quadratic, so the length comes first.
    if !matches!(token.len(), 51 | 52 | 111) {
        return false;
    }
    let mut bytes = [0; 96];
    match bs58::decode(token).with_check(None).onto(&mut bytes) {
        // WIF, on the main or a test network, perhaps marked as compressed.
        Ok(33 | 34) => matches!(bytes[0], 0x80 | 0xEF),
        // BIP-32 under any version: a private key is padded with a zero, a public one never.
        Ok(78) => bytes[45] == 0,
        _ => false,
    }
}
