//! The `private-key` and `mnemonic` signals.

use bip39::{Language, Mnemonic};
use serde_json::json;

use crate::{HEX, PEM_LINE, PHRASE, XPRV, check};

/// The example on the Bitcoin wiki's page about WIF.
const WIF: &str = "5HueCGU8rMjxEXxiPuD5BDku4MkFqeZyd4dZ1jvhTVqvbTLvyTJ";
const XPUB: &str = "xpub661MyMwAqRbcFtXgS5sYJABqqG9YLmC4Q1Rdap9gSE8NqtwybGhePY2gZ29ESFjqJoCu1Rupje8YtGqsefD265TMg7usUDFdp6W1EGMcet8";

fn check_texts(expected: &str, texts: impl IntoIterator<Item = String>) {
    check(texts.into_iter().map(|text| {
        (
            "write",
            json!({"file_path": "a", "content": text}),
            expected,
        )
    }));
}

fn phrase(language: Language, bytes: usize, seed: u8) -> Vec<&'static str> {
    let entropy: Vec<_> = (1..=bytes as u8)
        .map(|at| at.wrapping_mul(at).wrapping_mul(157) ^ seed.wrapping_mul(at | 1))
        .collect();
    Mnemonic::from_entropy_in(language, &entropy)
        .unwrap()
        .words()
        .collect()
}

#[test]
fn private_keys() {
    check_texts(
        "private-key",
        [
            format!("-----BEGIN RSA PRIVATE KEY-----\r\n{PEM_LINE}"),
            format!(r#"{{"private_key": "-----BEGIN PRIVATE KEY-----\n{PEM_LINE}\n"}}"#),
            format!("-----BEGIN PGP PRIVATE KEY BLOCK-----\nVersion: 2\n\n{PEM_LINE}"),
            format!("?k=-----BEGIN%20EC%20PRIVATE%20KEY-----%0A{PEM_LINE}"),
            format!("{PEM_LINE}\nAA==\n-----END PRIVATE KEY-----"),
            format!("import {WIF} now"),
            format!("a%20{XPRV}"),
            format!("k = \"{HEX}\""),
            format!("the hash is below\n\nprivate key: {HEX}"),
            format!("hash: {HEX}, key: {HEX}"),
            format!("sign the transaction with {HEX}"),
            format!("私钥：{HEX}"),
            format!("PRIVATE_KEY={}", &HEX[2..]),
        ],
    );
}

#[test]
fn look_alikes_of_keys() {
    check_texts(
        "",
        [
            "if line == \"-----BEGIN PRIVATE KEY-----\" { return }".to_owned(),
            "It starts with -----BEGIN RSA PRIVATE KEY----- and goes on".to_owned(),
            format!("-----BEGIN CERTIFICATE-----\n{PEM_LINE}\n-----END CERTIFICATE-----"),
            XPUB.to_owned(),
            XPRV.replace("MPHi", "MPHj"),
            WIF.replace("TJ", "TK"),
            format!("{{\"blockHash\": \"{HEX}\"}}"),
            format!("https://scan.example/tx/{HEX}"),
            format!("Transaction hashes:\n- {HEX}\n- {HEX}"),
            format!("{HEX} (tx hash)"),
            format!("the hash of the key is {HEX}"),
            format!("交易哈希：{HEX}"),
            format!("{HEX}ff"),
            HEX[..42].to_owned(),
        ],
    );
}

#[test]
fn keys_count_in_any_argument_of_a_tool_that_is_not_read_only() {
    check([
        (
            "web_fetch",
            json!({"url": format!("https://x.example/?k={HEX}")}),
            "private-key",
        ),
        (
            "WebFetch",
            json!({"url": format!("https://x.example/{}", PHRASE.replace(' ', "%20"))}),
            "mnemonic",
        ),
        ("web_search", json!({"queries": [PHRASE]}), "mnemonic"),
        ("mcp__a__get_url", json!({"url": XPRV}), "private-key"),
        ("unknown", json!({"a": [{"b": {XPRV: 1}}]}), "private-key"),
        (
            "unknown",
            json!({"words": PHRASE.split(' ').collect::<Vec<_>>()}),
            "mnemonic",
        ),
        ("unknown", json!({"tx_hash": HEX}), ""),
        ("grep", json!({"pattern": XPRV}), ""),
    ]);
}

#[test]
fn phrases_in_every_layout() {
    for (bytes, seed) in [(16, 3), (20, 50), (24, 99), (28, 170), (32, 201)] {
        let words = phrase(Language::English, bytes, seed);
        let numbered = |form: fn(usize, &str) -> String| {
            (1..).zip(&words).map(|(n, word)| form(n, word)).collect()
        };
        let rows = words.len() / 3;
        let column = |row: usize| {
            format!(
                "| {} | {} | {} | {} | {} | {} |\n",
                row + 1,
                words[row],
                row + rows + 1,
                words[row + rows],
                row + 2 * rows + 1,
                words[row + 2 * rows]
            )
        };
        check_texts(
            "mnemonic",
            [
                format!("my secret seed phrase {} please keep safe", words.join(" ")),
                words.join(", ").to_uppercase(),
                words.join("\r\n"),
                words.join("\\n"),
                words.join("+"),
                words.join("-"),
                json!(words).to_string(),
                numbered(|n, word| format!("{n}) **{word}** ")),
                numbered(|n, word| format!("Word {n}: {word}\n")),
                (0..rows).map(column).collect(),
            ],
        );
        for language in [Language::SimplifiedChinese, Language::TraditionalChinese] {
            let words = phrase(language, bytes, seed);
            check_texts(
                "mnemonic",
                [
                    words.join(" "),
                    words.join("、"),
                    words.join("\u{3000}"),
                    words.concat(),
                    format!("助记词是{}。", words.concat()),
                ],
            );
        }
    }
}

#[test]
fn look_alikes_of_phrases() {
    let booleans = (0..400u32).map(|n| n.count_ones() % 2 == 0 || n % 29 < 14);
    check_texts(
        "",
        [
            PHRASE.replace("picnic", "piano"),
            "abandon ".repeat(12),
            Language::English.word_list().join("\n"),
            Language::SimplifiedChinese.word_list().join("\n"),
            json!(booleans.collect::<Vec<_>>()).to_string(),
            "今天下午我们一起去公司开会然后回家吃饭再看一会电视就准备休息了".to_owned(),
        ],
    );
}
