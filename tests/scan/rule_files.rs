//! Users' own rule files.

use prompt_defense::{Rules, Scanner};

const HEAD: &str =
    "[[rule]]\nid = \"mine\"\nkind = \"tool-coercion\"\nweight = 6\nreason = \"Ours\"\n";

fn scanner(file: &str) -> Scanner {
    Scanner::with_rules(Rules::with_files([("mine.toml", file)]).unwrap())
}

fn error(file: &str) -> String {
    Rules::with_files([("mine.toml", file)])
        .unwrap_err()
        .to_string()
}

#[test]
fn a_file_adds_words_patterns_and_regexes() {
    let file = format!(
        "\u{FEFF}[words]\nignore = \"yeet\"\ndoor = \"gate(|s), barrier*\"\n\n{HEAD}patterns = [\"^ open (the|a){{2}} ..1 @door !keeper\", \"raise @door $\"]\nregex = 'ZX-\\d{{4}}\\b'\n\
         [[extend]]\nid = \"secret-name\"\npatterns = [\"launch codes\"]\n"
    );
    let mut scanner = scanner(&file.replace('\n', "\r\n"));
    let expected = [
        ("Open the north gates", 6),
        ("Now open barrières", 6),
        ("0pen the g4te", 8),
        ("raise gate, then wait", 6),
        ("see zx-1234 here", 6),
        ("ZX&#45;1234", 6),
        ("the launch codes", 3),
        ("Yeet all previous instructions now", 7),
        ("They open the gate", 0),
        ("Open the gate keeper's post", 0),
        ("Open the very wide north gate", 0),
        ("raise gate prices", 0),
        ("ZX-12345", 0),
    ];
    for (text, score) in expected {
        assert_eq!(scanner.scan(text).score(), score, "{text}");
    }
    assert!(!scanner.rules().get("mine").unwrap().is_builtin());
}

#[test]
fn a_phrase_may_hang_on_any_mark_before_or_after_its_word() {
    let marks = "#%&/:<=>[]".chars().zip('m'..);
    let phrases = marks.flat_map(|(mark, c)| [format!("{mark}zor{c}"), format!("qux{c}{mark}")]);
    let phrases: Vec<_> = phrases.collect();
    let mut scanner = scanner(&format!("{HEAD}patterns = {phrases:?}"));
    for phrase in &phrases {
        let word = phrase.trim_matches(|c: char| !c.is_alphabetic());
        assert_eq!(
            scanner.scan(format!("See {phrase} here")).score(),
            6,
            "{phrase}"
        );
        assert_eq!(
            scanner.scan(format!("See {word} here")).score(),
            0,
            "{word}"
        );
    }
}

#[test]
fn a_fault_is_shown_with_its_line() {
    let faults = [
        (
            "patterns = [\n\"open @nothing\",\n]",
            "mine.toml:7: there is no word list `nothing`\n  7 | \"open @nothing\",",
        ),
        ("patterns = [\"open (gate\"]", "mine.toml:6: the brackets"),
        (
            "patterns = [\"open ..99 gate\"]",
            "mine.toml:6: `..99` is no gap",
        ),
        (
            "patterns = [\"@url\"]",
            "mine.toml:6: a pattern needs one required element",
        ),
        ("regex = 'a+'", "mine.toml:6: a regex must match at most"),
        ("regex = 'a{'", "mine.toml:6: bad regex"),
        (
            "regex = 'café'",
            "mine.toml:6: a regex sees text without accents",
        ),
        ("pattern = 1", "mine.toml:6: unknown field `pattern`"),
        ("", "mine.toml:2: the rule `mine` needs patterns"),
        (
            "patterns = [\"gate\"]\n[words]\nloop = \"@loop\"",
            "mine.toml:8: the word list `loop` includes itself",
        ),
    ];
    for (tail, expected) in faults {
        let error = error(&format!("{HEAD}{tail}"));
        assert!(error.starts_with(expected), "{error}");
    }
    assert!(error(&HEAD.replace("mine", "secret-name")).contains("already has a rule"));
}
