use prompt_defense::Rules;

use crate::Scratch;

#[test]
fn every_rule_is_listed() {
    let mut run = Scratch::new().run("rules").exits(0);
    for rule in Rules::builtin().iter() {
        run = run.prints(rule.id()).prints(rule.reason());
    }
    let listed = Scratch::new().run("rules --format json").json();
    assert_eq!(
        listed.as_array().unwrap().len(),
        Rules::builtin().iter().len()
    );
}

#[test]
fn a_rule_is_explained_by_its_id_or_kind() {
    let rules = Rules::builtin();
    let rule = rules.iter().next().unwrap();
    let (id, scratch) = (rule.id(), Scratch::new());
    let example = prompt_defense::text::visible(rule.examples().next().unwrap());
    scratch
        .run(&format!("rules {id}"))
        .exits(0)
        .prints(&example)
        .omits("switched off");
    scratch
        .run(&format!("rules {} --disable {id}", rule.kind()))
        .prints(&example)
        .prints("switched off");
    scratch
        .run(&format!("rules {id}x"))
        .exits(2)
        .complains(&format!("the closest is `{id}`"));
}

#[test]
fn the_built_in_rules_pass_their_check() {
    Scratch::new()
        .run("rules --check")
        .exits(0)
        .prints(": 0 failed.");
}
