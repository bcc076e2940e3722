//! Rule files and config files.

use prompt_defense::{Config, Guard, Rules, Scanner, text};

use super::scanner::{assert_same_as_reference, assert_sound};
use super::without_allocating;

/// A file is refused with its line, or gives rules that scan as soundly as the built-in ones.
pub fn rules(input: &[u8]) {
    let file = text::decode(input);
    assert_config(&file);
    let rules = match Rules::of_one_file("file.toml", &file) {
        Ok(rules) => rules,
        Err(error) => {
            let message = error.to_string();
            assert!(message.starts_with("file.toml:"), "{message}");
            return assert_eq!(message.lines().count(), 2, "{message}");
        }
    };
    let mut scanner = Scanner::with_rules(rules.clone());
    // A regex is outside the promise not to allocate. TOML can also spell its key with escapes.
    if !file.contains("regex") && !file.contains('\\') {
        without_allocating(|| scanner.scan(&*file));
    }
    // The file itself has all of its rules' words, and their examples.
    assert_sound(&scanner.scan(&*file), file.as_bytes());
    for example in rules.iter().flat_map(|rule| rule.examples()) {
        assert_same_as_reference(&mut scanner, example.as_bytes());
    }
}

/// Whatever is faulty is named, and what remains is a config that reads back as itself.
fn assert_config(file: &str) {
    let (config, errors) = Config::from_toml(file);
    for error in errors.iter().map(ToString::to_string) {
        assert!(error.starts_with("config: "), "{error}");
    }
    let json = serde_json::to_value(&config).expect("a config is JSON");
    assert_eq!(Config::from_json(json), (config.clone(), Vec::new()));
    // A bare guard opens none of the paths that a config names.
    if let Ok(guard) = Guard::new(config.clone()) {
        assert_eq!(guard.status(0).enabled, config.enabled);
    }
}
