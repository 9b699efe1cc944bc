use std::io;

use batch_core::prelude::*;

use crate::support::*;

#[derive(Debug, thiserror::Error, ErrorFamily)]
#[error("parent")]
#[family(Child)]
struct Parent;

#[derive(Debug, thiserror::Error, ErrorFamily)]
#[error("child")]
#[family(Grandchild)]
struct Child;

#[derive(Debug, thiserror::Error)]
#[error("grandchild")]
struct Grandchild;

#[derive(Debug, thiserror::Error)]
enum Remote {
    #[error("timeout")]
    Timeout,
    #[error("status {0}")]
    Status(u16),
}

const ERRORS: [&str; 9] =
    ["parent", "child", "grandchild", "timeout", "404", "503", "busy", "denied", "fatal"];

#[item_processor]
fn raise(_: u32, #[property] error: &str) -> Result<u32> {
    let error: Error = match error {
        "parent" => Parent.into(),
        "child" => Child.into(),
        "grandchild" => Grandchild.into(),
        "timeout" => Remote::Timeout.into(),
        "busy" => io::Error::from(io::ErrorKind::ResourceBusy).into(),
        "denied" => io::Error::from(io::ErrorKind::PermissionDenied).into(),
        "fatal" => Fatal::wrap(Parent),
        status => Remote::Status(status.parse()?).into(),
    };
    Err(error.context("while working"))
}

/// Which of [`ERRORS`] a step with this `skip` survives.
macro_rules! skipped {
    ($error:ident, $($filter:tt)*) => {{
        job! {
            job Skipping($error: String) {
                step a { reader: Numbers { to: 1 }, processor: Raise { error: $error }, writer: Show<u32>, skip: { $($filter)* } }
            }
        }
        let bench = Bench::of::<Skipping>();
        let survives = |error: &&str| bench.run(Skipping { $error: error.to_string() }).status == BatchStatus::Completed;
        Vec::from_iter(ERRORS.into_iter().filter(survives))
    }};
}

#[test]
fn the_nearest_generation_of_a_family_decides() {
    assert_eq!(skipped!(name, on: [Parent], limit: 1), ["parent", "child", "grandchild"]);
    assert_eq!(
        skipped!(name, on: [Parent, Grandchild], except: [Child], limit: 1),
        ["parent", "grandchild"]
    );
}

#[test]
fn a_pattern_is_nearer_than_its_type() {
    assert_eq!(
        skipped!(name, on: [Remote::Timeout, Remote::Status(500..)], except: [Remote], limit: 1),
        ["timeout", "503"]
    );
    assert_eq!(
        skipped!(name, on: [Remote], except: [Remote::Status(code) if *code < 500], limit: 1),
        ["timeout", "503"]
    );
}

#[test]
fn a_condition_sees_the_error_and_the_parameters() {
    assert_eq!(
        skipped!(name, on: [io::Error if error.kind() == io::ErrorKind::ResourceBusy], limit: 1),
        ["busy"]
    );
    assert_eq!(skipped!(name, on: [Remote if name == "404"], limit: 1), ["404"]);
}

#[test]
fn any_error_is_the_farthest_class_and_never_holds_a_fatal_one() {
    assert_eq!(
        skipped!(name, on: [AnyError], except: [Child, Remote, io::Error], limit: 1),
        ["parent"]
    );
}

#[test]
fn a_match_picks_a_class_at_launch() {
    assert_eq!(
        skipped!(name, on: [match name { "child" => Child, _ => io::Error }], limit: 1),
        ["child", "busy", "denied"]
    );
}

#[test]
fn a_limit_of_none_skips_nothing() {
    assert_eq!(skipped!(name, on: [AnyError], limit: None::<u32>), [""; 0]);
}
