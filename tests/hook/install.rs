use crate::*;

const CLAUDE: &str = ".claude/settings.json";
const HOSTS: [(&str, &str, &str); 4] = [
    ("claude-code", CLAUDE, "/hooks/PostToolUse/0/hooks/0"),
    ("codex", ".codex/hooks.json", "/hooks/PostToolUse/0/hooks/0"),
    (
        "gemini",
        ".gemini/settings.json",
        "/hooks/AfterTool/0/hooks/0",
    ),
    ("cursor", ".cursor/hooks.json", "/hooks/postToolUse/0"),
];

fn settings(home: &Home, file: &str) -> Value {
    serde_json::from_str(&home.read(file)).unwrap()
}

#[test]
fn install_is_repeatable_and_uninstall_undoes_it() {
    let home = Home::new();
    assert!(home.stdout(&["status"]).contains("no hooks were found"));
    for (host, file, hook) in HOSTS {
        home.stdout(&["install", host]);
        let once = home.read(file);
        assert!(home.stdout(&["install", host]).contains("already"));
        assert_eq!(home.read(file), once);
        let timeout = if host == "gemini" { 10_000 } else { 10 };
        assert_eq!(
            settings(&home, file).pointer(hook).unwrap()["timeout"],
            timeout
        );
        assert!(!once.contains("Permission") && !once.contains("preToolUse"));
        assert_eq!(home.status()["hooks"][0]["host"], host);

        home.stdout(&["uninstall", host]);
        let left = if host == "cursor" {
            json!({"version": 1})
        } else {
            json!({})
        };
        assert_eq!(settings(&home, file), left);
    }
}

#[test]
fn every_other_byte_stays() {
    let theirs = "{\r\n\t\"z\": 1.50,\r\n\t\"hooks\": {\r\n\t\t\"PreToolUse\": [\r\n\t\t\t\
        {\"hooks\": [{\"command\": \"prompt-defense hook && mine\"}]}\r\n\t\t],\r\n\t\t\
        \"Stop\": []\r\n\t},\r\n\t\"a\": \"\\u00e9\"\r\n}";
    let commented = "\u{FEFF}// Mine\n{\n  \"theme\": \"dark\" /* for now */\n}\n";
    let home = Home::new();
    for (host, file, text) in [
        ("claude", CLAUDE, theirs),
        ("gemini", HOSTS[2].1, commented),
    ] {
        home.write(file, text);
        home.stdout(&["install", host]);
        assert_ne!(home.read(file), text);
        home.stdout(&["uninstall", host]);
        assert_eq!(home.read(file), text);
    }
}

#[test]
fn an_older_entry_is_replaced_and_its_neighbour_kept() {
    let home = Home::new();
    let hooks = json!([{"command": "/old/prompt-defense hook"}, {"command": "lint"}]);
    home.write(
        CLAUDE,
        json!({"hooks": {"PreToolUse": [{"hooks": hooks}]}}).to_string(),
    );
    home.stdout(&["install", "claude-code"]);
    let groups = &settings(&home, CLAUDE)["hooks"]["PreToolUse"];
    assert_eq!(groups[0], json!({"hooks": [{"command": "lint"}]}));
    assert_eq!(groups.as_array().unwrap().len(), 2);
}

#[test]
fn a_file_that_cannot_be_understood_is_refused() {
    let home = Home::new();
    let deep = "[".repeat(100_000);
    for text in [
        "{",
        "[]",
        "{\"a\":1,}",
        "{/**/}",
        "{\"hooks\":3}",
        "{\"hooks\":{},\"hooks\":{}}",
        "{\"hooks\":{\"UserPromptSubmit\":{}}}",
        &deep,
    ] {
        home.write(CLAUDE, text);
        let output = home.run(&["install", "claude-code"]);
        assert_eq!(output.status.code(), Some(2), "{text}");
        assert!(
            String::from_utf8_lossy(&output.stderr).contains("settings.json was left as it is")
        );
        assert_eq!(home.read(CLAUDE), text);
    }
}

#[test]
fn only_the_chosen_settings_are_touched() {
    let home = Home::new();
    home.stdout(&["uninstall", "codex"]);
    home.write("app/README", "");
    home.stdout(&["install", "codex", "--project", "app"]);
    assert!(home.path("app/.codex/hooks.json").exists());
    let mut moved = home.command(BINARY, &["install", "codex"]);
    moved
        .env("CODEX_HOME", home.path("moved"))
        .output()
        .unwrap();
    assert!(home.path("moved/hooks.json").exists());

    home.write("guard/prompt-defense.toml", "enabled = false");
    assert_eq!(home.run(&["install", "codex"]).status.code(), Some(2));
    assert!(!home.path(".codex").exists());
}

#[cfg(unix)]
#[test]
fn links_and_modes_stay() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let home = Home::new();
    home.write("dotfiles/claude.json", "{}");
    let real = home.path("dotfiles/claude.json");
    fs::set_permissions(&real, PermissionsExt::from_mode(0o640)).unwrap();
    fs::create_dir(home.path(".claude")).unwrap();
    symlink("../dotfiles/claude.json", home.path(CLAUDE)).unwrap();
    home.stdout(&["install", "claude-code"]);
    assert!(home.path(CLAUDE).is_symlink() && home.read(CLAUDE).contains("PreToolUse"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(home.path("dotfiles")).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn the_command_runs_from_an_awkward_path_and_cannot_block_once_it_is_gone() {
    let home = Home::new();
    let folder = tempfile::Builder::new()
        .prefix("my $tools' ")
        .tempdir_in(env!("CARGO_TARGET_TMPDIR"));
    let folder = folder.unwrap();
    let binary = folder.path().join("prompt-defense");
    fs::hard_link(BINARY, &binary).unwrap();
    let shell = |(_, file, hook): (&str, &str, &str)| {
        let settings = settings(&home, file);
        let command = settings.pointer(hook).unwrap()["command"].as_str().unwrap();
        home.command("/bin/sh", &["-c", command])
    };
    for host in HOSTS {
        let mut install = home.command(&binary, &["install", host.0, "--home", "own home"]);
        assert!(install.output().unwrap().status.success());
        reply(shell(host), fetch("a", ATTACK).to_string().as_bytes());
    }
    assert_eq!(
        home.read("own home/prompt-defense-trace.jsonl")
            .lines()
            .count(),
        8
    );

    fs::remove_file(binary).unwrap();
    assert!(shell(HOSTS[2]).output().unwrap().status.success());
    assert!(home.stdout(&["status"]).contains("is gone"));
    assert!(home.stdout(&["uninstall", "gemini"]).contains("Removed"));
}
