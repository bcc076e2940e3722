//! Invariants on generated input, and the replay of what fuzzers found. See `docs/testing.md`.

mod attacks;
mod benign;
#[path = "../../fuzz/checks/mod.rs"]
mod checks;
mod corpus;
mod disguises;
mod engine;
mod evidence;
mod neutrality;
mod records;
mod replay;
mod taint;
mod texts;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// Runs `property` on `PROPTEST_CASES` values, by default 256, and shrinks one that fails.
#[track_caller]
fn check<S: Strategy>(values: S, property: impl Fn(S::Value)) {
    check_share(1.0, values, property);
}

/// Like [`check`], on a multiple of that number, for a property that is slow or quick.
#[track_caller]
fn check_share<S: Strategy>(share: f64, values: S, property: impl Fn(S::Value)) {
    let mut config = config();
    config.cases = (f64::from(config.cases) * share).ceil() as u32;
    let result = TestRunner::new(config).run(&values, |value| {
        property(value);
        Ok(())
    });
    if let Err(failure) = result {
        panic!("{failure}");
    }
}

/// A thousand values, for tests of the generators themselves.
fn sample<S: Strategy>(values: S) -> Vec<S::Value> {
    let mut runner = TestRunner::new(config());
    let mut next = || values.new_tree(&mut runner).unwrap().current();
    (0..1000).map(|_| next()).collect()
}

fn config() -> Config {
    let mut config = Config::default();
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(0);
    }
    // The seed repeats a failure.
    config.failure_persistence = None;
    config.max_shrink_iters = 500;
    config
}
