//! Replays each fixture in `regressions/`. CONTRIBUTING.md says how to add one.

#![cfg(feature = "cli")]

use std::process::Command;

#[test]
fn no_stored_fault_shows() {
    let output = Command::new(env!("CARGO_BIN_EXE_prompt-defense"))
        .args(["regress", "replay", "regressions"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    let report = [output.stdout, output.stderr].concat();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&report)
    );
}
