//! The fuzz targets' checks, on their seeds and on seeded mutations of those.

mod checks;

use std::{fs, panic::catch_unwind, path::Path};

use fastrand::Rng;

/// Pieces that change what a message or a URI means, which random bytes seldom spell.
const TOKENS: &str = r#"{ } [ ] , : " \ null true 0 -1 7.0 1e2 255 256 1e999 "7" "true" "[1]" "" \u0000
    \ud800 é % %2e%2e %2F %00 %ff .. / ? & = # ; * + {a} {+b} {?c,d} {/e*} "id":1 "method":"ping""#;

fn mutate(random: &mut Rng, seeds: &[Vec<u8>]) -> Vec<u8> {
    let tokens: Vec<_> = TOKENS.split_whitespace().chain(["\n", " "]).collect();
    let mut input = seeds[random.usize(..seeds.len())].clone();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..=input.len());
        let end = input.len().min(start + random.usize(..4));
        let other = &seeds[random.usize(..seeds.len())];
        let piece = match random.u8(..5) {
            0 => Vec::new(),
            1 => vec![random.u8(..)],
            2 => other.iter().skip(random.usize(..other.len())).take(20).copied().collect(),
            _ => tokens[random.usize(..tokens.len())].into(),
        };
        input.splice(start..end, piece);
    }
    input
}

/// `check` says whether an input got as far as a handler or a match. Many must, or it proves little.
fn explore(target: &str, rounds: usize, check: fn(&[u8]) -> bool) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/seeds").join(target);
    let files = fs::read_dir(folder).unwrap().map(|file| fs::read(file.unwrap().path()).unwrap());
    let mut seeds: Vec<_> = files.collect();
    seeds.sort();
    let mut random = Rng::with_seed(7);
    let mutations = (0..rounds).map(|_| mutate(&mut random, &seeds));
    let went_deep = |input: &Vec<u8>| {
        catch_unwind(|| check(input)).unwrap_or_else(|_| panic!("on {}", input.escape_ascii()))
    };
    let deep = seeds.iter().cloned().chain(mutations).filter(went_deep).count();
    assert!(deep > rounds / 50, "only {deep} of {rounds} inputs went deep");
}

#[test]
fn every_request_is_answered_whatever_surrounds_it() {
    explore("envelope", 3_000, checks::envelope);
}

#[test]
fn no_uri_hands_over_a_dangerous_or_altered_value() {
    explore("uris", 10_000, checks::uris);
}

#[test]
fn a_handler_runs_on_what_its_schema_allows_and_on_nothing_else() {
    explore("arguments", 10_000, checks::arguments);
}
