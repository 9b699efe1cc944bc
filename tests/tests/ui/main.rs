//! Mistakes that `cargo check` reports. `TRYBUILD=overwrite` rewrites the expected messages.

mod artifacts;
mod neighbours;

#[test]
fn each_mistake_is_one_error_at_its_own_token() {
    trybuild::TestCases::new().compile_fail("tests/ui/fail/*.rs");
}
