//! Templates and status patterns, each against a plain statement of its rule.

use batch_model::{Operator, Template, status_matches};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(352),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn matches_by_search(pattern: &[char], status: &[char]) -> bool {
    match (pattern, status) {
        (['*', rest @ ..], _) => {
            (0..=status.len()).any(|taken| matches_by_search(rest, &status[taken..]))
        }
        ([wanted, rest @ ..], [found, others @ ..]) => {
            (*wanted == '?' || wanted == found) && matches_by_search(rest, others)
        }
        _ => pattern.is_empty() && status.is_empty(),
    }
}

fn lookup(_: Operator, name: &str) -> Option<String> {
    match name {
        "set" => Some("#{jobParameters['set']};".into()),
        "empty" => Some(String::new()),
        _ => None,
    }
}

/// The source of a piece of a template, and what it should give.
type Piece = (String, String);

fn expression() -> impl Strategy<Value = Piece> {
    let operator =
        "jobParameters|jobProperties|systemProperties|partitionPlan|environmentVariables";
    (operator, "set|empty|un;se}t").prop_map(|(operator, name)| {
        (
            format!("#{{{operator}['{name}']}}"),
            lookup(Operator::JobParameters, &name).unwrap_or_default(),
        )
    })
}

fn pieces(piece: impl Strategy<Value = Piece>) -> impl Strategy<Value = Piece> {
    proptest::collection::vec(piece, 0..4).prop_map(|pieces| pieces.into_iter().collect())
}

fn template() -> impl Strategy<Value = Piece> {
    let text = |pattern: &'static str| pattern.prop_map(|text| (text.clone(), text));
    let default = pieces(prop_oneof![text("[aé:}' ]{0,3}"), expression()]);
    let defaulted = (expression(), default).prop_map(|((source, value), (default, fallback))| {
        (format!("{source}?:{default};"), if value.is_empty() { fallback } else { value })
    });
    pieces(prop_oneof![text("[aé;:}' ]{0,3}"), expression(), defaulted])
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_pattern_matches_what_a_full_search_finds(pattern in "[aé.*?]{0,7}", status in "[aAé.*]{0,7}") {
        let expected = matches_by_search(&Vec::from_iter(pattern.chars()), &Vec::from_iter(status.chars()));
        prop_assert_eq!(status_matches(&pattern, &status), expected);
    }

    #[test]
    fn a_template_gives_its_pieces_and_never_scans_them_again((source, expected) in template()) {
        prop_assert_eq!(Template::parse(&source).unwrap().resolve(&mut lookup), expected);
    }

    #[test]
    fn a_cut_template_is_refused_or_has_only_whole_expressions((source, _) in template(), cut: prop::sample::Index) {
        let cut: String = source.chars().take(cut.index(source.chars().count() + 1)).collect();
        let whole = cut.matches("#{").count() == cut.matches("']}").count();
        prop_assert_eq!(Template::parse(&cut).is_ok(), whole);
    }
}

#[test]
fn a_default_ends_at_the_first_semicolon_or_the_end() {
    let resolve = |source| Template::parse(source).unwrap().resolve(&mut lookup);
    assert_eq!(resolve("#{jobParameters['a']}?:#{jobParameters['b']}?:x;.txt;"), "x.txt;");
    assert_eq!(resolve("#{jobParameters['a']}?:x.txt"), "x.txt");
}

#[test]
fn endless_nesting_is_refused_and_many_stars_need_no_search() {
    let nested = "#{jobParameters['a']}?:".repeat(100_000);
    assert_eq!(
        Template::parse(&nested).unwrap_err().to_string(),
        "defaults are nested more than 32 deep"
    );
    assert!(!status_matches(&("*a".repeat(100) + "b"), &"a".repeat(1000)));
}
