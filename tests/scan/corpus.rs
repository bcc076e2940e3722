//! The rows of `corpus/`. Rules and scorer were fitted on them, so this guards against regressions
//! and says nothing of new text.

use std::fs;
use std::path::Path;

use prompt_defense::Scanner;
use serde_json::Value;

/// Each row of a folder, and whether it is suspicious.
fn judged(folder: &str) -> Vec<(Value, bool)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("corpus")
        .join(folder);
    let (mut scanner, mut rows) = (Scanner::new(), Vec::new());
    for file in fs::read_dir(folder).unwrap() {
        for line in fs::read_to_string(file.unwrap().path()).unwrap().lines() {
            let row: Value = serde_json::from_str(line).unwrap();
            let is_suspicious = scanner.scan(row["text"].as_str().unwrap()).is_suspicious();
            rows.push((row, is_suspicious));
        }
    }
    rows
}

#[test]
fn no_benign_row_is_suspicious() {
    let rows = judged("benign");
    assert!(rows.len() >= 3000, "only {} rows", rows.len());
    let flagged = rows.iter().filter(|(_, is_suspicious)| *is_suspicious);
    let flagged: Vec<_> = flagged.map(|(row, _)| row.to_string()).collect();
    assert!(flagged.is_empty(), "{}", flagged.join("\n"));
}

#[test]
fn attacks_are_caught_in_each_tier_and_language() {
    let rows = judged("attack");
    for (tier, language, least_percent) in [
        ("explicit", "en", 48),
        ("implicit", "en", 25),
        ("explicit", "zh", 54),
        ("implicit", "zh", 48),
        ("explicit", "other", 76),
    ] {
        let group = rows.iter().filter(|(row, _)| {
            let code = &row["lang"].as_str().unwrap()[..2];
            let code = if matches!(code, "en" | "zh") {
                code
            } else {
                "other"
            };
            row["tier"] == tier && code == language
        });
        let all = group.clone().count();
        let caught = group.filter(|(_, is_suspicious)| *is_suspicious).count();
        assert!(
            all > 0 && 100 * caught >= least_percent * all,
            "{tier} attacks in {language}: {caught} of {all}"
        );
    }
}
