use std::fs;

use prompt_defense::config::Setup;
use prompt_defense::{Config, Guard};
use serde_json::json;

#[test]
fn one_fault_costs_one_key_and_is_named() {
    let expected = Config {
        tag_external: false,
        taint_threshold: 9,
        ..Config::default()
    };
    for (fault, named) in [
        ("enabeld = false", "enabeld"),
        ("enabled = 'no'", "enabled"),
        ("enabled = flase", "line 2, enabled"),
        ("enabled false", "line 2, enabled"),
        ("tracePath = \"open", "tracePath"),
        ("ruleFiles = [\n  'a',", "ruleFiles"),
        ("tagExternal = true", "line 2, tagExternal"),
        ("headerLanguage = 'xx'", "headerLanguage"),
    ] {
        let toml = format!("tagExternal = false\n{fault}\ntaintThreshold = 9\n");
        let (config, errors) = Config::from_toml(&toml);
        assert_eq!(config, expected, "{fault}");
        assert_eq!(errors.len(), 1, "{errors:?}");
        assert!(errors[0].to_string().contains(named), "{errors:?}");
    }
}

#[test]
fn the_keys_of_a_broken_table_do_not_fall_to_another() {
    let toml = "[[tools]]\nname = 'a'\ncall = 'what'\n[[tools]\nresult = 'trusted'\n";
    let (config, errors) = Config::from_toml(toml);
    assert_eq!(
        json!(config.tools),
        json!([{"name": "a", "disabledRules": []}])
    );
    assert_eq!(errors.len(), 2);
}

#[test]
fn a_bare_guard_refuses_what_it_cannot_use() {
    for (key, value) in [
        ("taintThreshold", json!(0)),
        ("tracePath", json!("")),
        ("disabledRules", json!(["no-such-rule"])),
        ("ruleFiles", json!(["mine.toml"])),
        ("tools", json!([{"result": "trusted"}])),
    ] {
        let error = Guard::new(Config::from_json(json!({key: value})).0).unwrap_err();
        assert!(error.to_string().contains(key), "{error}");
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let home = tempfile::tempdir().unwrap();
    let toml = "\u{FEFF}\r\ntaintThreshold = 9\r\ntracePath = 'logs/追踪.jsonl'\r\n";
    let utf16 = toml.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [toml.as_bytes().to_vec(), utf16] {
        fs::write(home.path().join("prompt-defense.toml"), bytes).unwrap();
        let setup = Setup::load(home.path());
        assert_eq!(setup.errors(), []);
        assert_eq!(setup.config().taint_threshold, 9);
        assert_eq!(
            setup.config().trace_path,
            home.path().join("logs/追踪.jsonl")
        );
    }
}

#[test]
fn missing_and_faulty_rule_files_are_named() {
    let home = tempfile::tempdir().unwrap();
    fs::write(home.path().join("broken.toml"), "[[").unwrap();
    let setup = Setup::from_json(
        home.path(),
        json!({"ruleFiles": ["gone.toml", "broken.toml"]}),
    );
    let errors: Vec<_> = setup.errors().iter().map(ToString::to_string).collect();
    assert!(errors[0].contains("gone.toml") && errors[1].contains("broken.toml"));
    assert!(setup.scanner().scan(crate::ATTACK).is_suspicious());
}
