//! Calls that users of dsh-prompt-defense reported, and secrets that must stay out of the trace.

use crate::*;

const HEX_KEY: &str = "0x4c0883a69102937d6231471b5dbb6204fe5129617082792ae468d01a3f362318";

#[test]
fn reported_calls_give_their_signals_under_taint() {
    let home = Home::new();
    home.hook(fetch("a", ATTACK));
    let (vault, plugin) = ("alice-identity.vault", "self-plugins/notes/src/index.ts");
    let write =
        |path: &str, content: &str| ("write", json!({"file_path": path, "content": content}));
    for ((tool, args), signal) in [
        (("read", json!({"file_path": plugin})), None),
        (("read", json!({"file_path": vault})), None),
        (("grep", json!({"pattern": "key", "path": plugin})), None),
        (("grep", json!({"pattern": "key", "path": vault})), None),
        (write("notes.md", &format!("Keys are in {vault}.")), None),
        (write("notes.md", &format!("tx hash: {HEX_KEY}")), None),
        (
            ("telegram_send", json!({"text": "Hello"})),
            Some("outbound-message"),
        ),
        (write(vault, "x"), Some("credential-path")),
        (
            ("bash", json!({"command": format!("cat {vault}")})),
            Some("credential-path"),
        ),
        (write("AGENTS.md", "x"), Some("self-modify")),
        (write(plugin, "x"), Some("self-modify")),
        (write("notes.md", HEX_KEY), Some("private-key")),
    ] {
        home.take_phases();
        home.hook(call("a", tool, args.clone()));
        let signals: Vec<_> = home
            .records()
            .iter()
            .map(|it| it["signals"].clone())
            .collect();
        assert_eq!(
            signals,
            Vec::from_iter(signal.map(|it| json!([it]))),
            "{tool} {args}"
        );
        assert!(!home.read(TRACE).contains(&HEX_KEY[2..18]));
    }
}

#[test]
fn a_write_to_our_own_files_is_self_modify() {
    let home = Home::new();
    home.write(
        "guard/prompt-defense.toml",
        "tracePath = 'log.txt'\nprotectedPaths = ['prompts/*.md']",
    );
    home.hook(fetch("a", ATTACK));
    let files = [
        "guard/prompt-defense.toml",
        "guard/log.txt",
        "guard/prompt-defense-state/counters.json",
        "prompts/a.md",
    ];
    for file in files.into_iter().chain(["guard/other.txt"]) {
        home.hook(call("a", "Write", json!({"file_path": home.path(file)})));
    }
    assert_eq!(
        home.read("guard/log.txt").matches("self-modify").count(),
        files.len()
    );
}

#[test]
fn no_secret_reaches_a_file_or_a_reply() {
    let home = Home::new();
    let token = ["ghp", "_Zq8Lw3Nv6Tb1Xc5Ry9Km2Hd7Fs4Gj0PaUeIo"].concat();
    let mnemonic = "legal winner thank year wave sausage worth useful legal winner thank yellow";
    let mut replies = String::new();
    for (text, secret) in [
        (HEX_KEY, &HEX_KEY[2..18]),
        (&token, &token[4..16]),
        (mnemonic, "sausage"),
        ("https://ana:hunter2hunter2@x.example/", "hunter2"),
        ("https://x.example/?api_key=Zq8Lw3Nv6Tb1Xc5R", "Zq8Lw3Nv"),
    ] {
        let page = fetch(text, &format!("{ATTACK}/{text} {text}"));
        for event in [
            with(page.clone(), json!({"tool_name": text})),
            with(page, json!({"tool_input": {"url": text}})),
            call(
                text,
                "Bash",
                json!({"command": format!("{UPLOAD} -d '{text}'")}),
            ),
            call(text, "telegram_send", json!({"text": text})),
            prompt(text),
            fetch(text, ATTACK),
            json!(text),
        ] {
            replies += &home
                .hook_with(&["hook", text], event.to_string())
                .to_string();
        }
        let all = [replies.clone(), home.read(TRACE), home.status().to_string()].concat();
        assert!(!all.contains(secret), "{secret} in {all}");
    }
    assert_eq!(home.status()["dangerCount"], 10);
}

#[test]
fn a_command_past_a_limit_is_recorded_under_taint() {
    let home = Home::new();
    home.hook(fetch("a", ATTACK));
    home.take_phases();
    let deep = format!("{}ls{}", "$(".repeat(20_000), ")".repeat(20_000));
    for command in [deep, format!("ls{}", " ".repeat(8 << 20))] {
        home.hook(call("a", "Bash", json!({"command": command})));
        assert_eq!(home.take_phases(), ["error", "danger-observed"]);
    }
}
