//! Runs each input in `regressions/fuzz/TARGET/` through that target's checks.

use std::{fs, panic};

use crate::checks::TARGETS;
use crate::corpus::entries;

#[test]
fn no_fuzzer_find_shows_again() {
    let (mut replayed, mut failed) = (0, Vec::new());
    for folder in entries("regressions/fuzz").iter().filter(|it| it.is_dir()) {
        let target = TARGETS.iter().find(|(name, _)| folder.ends_with(name));
        let (_, check) = target.unwrap_or_else(|| panic!("{folder:?} names no target"));
        for path in entries(folder) {
            let input = fs::read(&path).unwrap();
            replayed += 1;
            failed.extend(panic::catch_unwind(|| check(&input)).err().map(|_| path));
        }
    }
    assert!(failed.is_empty(), "{failed:#?}");
    assert!(replayed > 0);
}

#[test]
fn every_target_takes_nothing_and_an_attack() {
    for (_, check) in TARGETS {
        check(b"");
        check(crate::checks::ATTACK.as_bytes());
    }
}
