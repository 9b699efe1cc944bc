use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use batch_core::prelude::*;
use serde::{Deserialize, Serialize};

use crate::support::*;

#[derive(Artifact)]
struct Fields {
    #[property(name = "the.size", default = 3)]
    size: u8,
    #[property]
    flag: Option<bool>,
    #[property(default = "unset")]
    text: String,
    #[property(default = |number| number)]
    adjust: Arc<dyn Fn(u8) -> u8 + Send + Sync>,
    #[resource]
    log: Arc<Log>,
}

#[batchlet]
impl Fields {
    fn process(&self) {
        self.log.note(format!("{} {:?} {:?}", (self.adjust)(self.size), self.flag, self.text));
    }
}

#[test]
fn a_property_takes_a_template_an_expression_a_closure_or_its_default() {
    job! {
        job Values(size: Option<u8>, extra: u8) {
            step a -> b { batchlet: Fields }
            step b -> c { batchlet: Fields { "the.size": "#{jobParameters['extra']}", flag: "TRUE", text: "" } }
            step c { batchlet: Fields { size, flag: false, text: "#{jobParameters['size']}", adjust: |number| number + extra } }
        }
    }
    assert_eq!(
        log_of(Values { size: None, extra: 7 }),
        [r#"3 None "unset""#, r#"7 Some(true) """#, r#"10 Some(false) "unset""#]
    );
}

#[test]
fn under_jsr352_empty_text_leaves_the_default_and_any_other_word_is_false() {
    job! {
        #[allow(deprecated)]
        job Lenient {
            rules: jsr352,
            step a { batchlet: Fields { "text": "", "flag": "Nope", "unknown": "4", "the.size": "#{jobProperties['unknown']}" } }
        }
    }
    assert_eq!(log_of(Lenient), [r#"4 Some(false) "unset""#]);
}

#[test]
fn templates_see_the_nearest_property_and_every_operator() {
    job! {
        job Scopes(day: String, unset: Option<String>) {
            properties: { a: "job", b: "#{jobProperties['a']}", count: 1 + 1, following: "second" },
            step first -> "#{jobProperties['following']}" {
                properties: { a: "step" },
                batchlet: Say { text: "#{jobProperties['a']} #{jobProperties['b']} #{jobProperties['count']}" },
            }
            step second -> third {
                batchlet: Say { text: "#{jobParameters['unset']}?:#{systemProperties['site']};/#{jobParameters['day']}" },
            }
            step third { batchlet: Say { text: "#{environmentVariables['CARGO_PKG_NAME']}#{systemProperties['file.separator']}" } }
        }
    }
    let log = log_of(Scopes { day: "#{jobProperties['a']}".into(), unset: None });
    let third = format!("batch-tests{}", std::path::MAIN_SEPARATOR);
    assert_eq!(log, ["step job 2", "leeds/#{jobProperties['a']}", &third]);
}

#[test]
fn a_fault_in_a_later_step_refuses_the_launch() {
    struct Mailer;

    #[batchlet]
    fn mail(#[resource] _mailer: &Mailer) {}

    job! {
        job Late(size: Option<String>, text: Option<String>, chunk: i32, #[secret] token: Option<String>) {
            step a -> b { batchlet: Fields { size: "#{jobParameters['size']}#{jobParameters['token']}" } }
            step b -> c { batchlet: Say { text } }
            step c -> d { reader: Numbers { to: 1 }, writer: Show<u32>, chunk: chunk }
            step d { batchlet: Mail }
        }
    }
    let bench = Bench::of::<Late>();
    let good = || Late { size: None, text: Some("x".into()), chunk: 1, token: None };

    assert_eq!(
        bench.refusal(Late { size: Some("big".into()), ..good() }),
        "job `late`: step `a`: `Fields`: property `size` cannot be `big`: expected a whole number, 0 or more"
    );
    assert!(
        bench
            .refusal(Late { token: Some("hunter2".into()), ..good() })
            .ends_with("cannot take its value, which holds a secret")
    );
    assert_eq!(
        bench.refusal(Late { text: None, ..good() }),
        "job `late`: step `b`: `Say`: property `text` is required, but its value is empty"
    );
    assert_eq!(
        bench.refusal(Late { chunk: 0, ..good() }),
        "job `late`: step `c`: `chunk` cannot be `0`: expected a whole number, 1 or more"
    );
    assert!(
        bench
            .refusal(good())
            .starts_with("job `late`: step `d`: `Mail`: there is no resource of type")
    );
}

#[test]
fn an_expression_is_evaluated_once_however_many_partitions_use_it() {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    job! {
        job Once {
            step a {
                batchlet: Say { text: CALLS.fetch_add(1, Ordering::Relaxed).to_string() },
                partition: { partitions: 3 },
            }
        }
    }
    assert_eq!(log_of(Once), ["0"; 3]);
}

#[test]
fn a_partition_has_its_own_properties_and_settings() {
    #[derive(Serialize, Deserialize)]
    struct Share {
        from: u32,
        to: u32,
    }

    #[partition_mapper]
    fn shares() -> Vec<Share> {
        vec![Share { from: 0, to: 2 }, Share { from: 2, to: 5 }]
    }

    job! {
        job Shared {
            step mapped -> fixed {
                properties: { label: "from #{partitionPlan['from']}: " },
                reader: Numbers { from: "#{partitionPlan['from']}", to: partition.to },
                writer: Show<u32> { label: "#{jobProperties['label']}" },
                chunk: partition.from.max(1),
                partition: { mapper: Shares, threads: 1 },
            }
            step fixed {
                batchlet: Say { text: "#{partitionPlan['name']}?:nobody;" },
                partition: { partitions: 2, threads: 1, properties: { 1: { name: "second" } } },
            }
        }
    }
    assert_eq!(
        log_of(Shared),
        ["from 0: [0]", "from 0: [1]", "from 2: [2, 3]", "from 2: [4]", "nobody", "second"]
    );
}

#[test]
fn a_match_picks_an_artifact_at_launch() {
    job! {
        job Picked(which: String) {
            step a { batchlet: match which { "hello" => Say { text: "hi" }, "fields" => Fields } }
        }
    }
    assert_eq!(log_of(Picked { which: "hello".into() }), ["hi"]);
    assert_eq!(
        Bench::of::<Picked>().refusal(Picked { which: "helo".into() }),
        "job `picked`: step `a`: the choice cannot be `helo`; did you mean `hello`?"
    );
}

#[test]
fn a_job_can_be_written_by_another_macro() {
    macro_rules! saying {
        ($job:ident, $parameter:ident, $batchlet:ty, $template:literal, $expression:expr) => {
            job! {
                job $job($parameter: u8) {
                    step a -> b { batchlet: $batchlet { text: $template } }
                    step b { batchlet: $batchlet { text: $expression } }
                }
            }
        };
    }
    saying!(Wrapped, size, Say, "#{jobParameters['size']}", (size + 1).to_string());
    assert_eq!(log_of(Wrapped { size: 1 }), ["1", "2"]);
}

#[test]
fn a_database_that_a_template_leaves_empty_is_not_taken_for_the_repository() {
    job! {
        job Loading {
            step load { database: "#{systemProperties['url']}", batchlet: Say { text: "loaded" } }
        }
    }
    let refusal = Bench::of::<Loading>().refusal(Loading);
    assert!(refusal.contains("`database` is empty: `#{systemProperties['url']}`"), "{refusal}");
}
