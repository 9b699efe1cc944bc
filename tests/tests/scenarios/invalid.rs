//! Jobs that never run, since the checker refuses them at build time.
//!
//! `job!` has the same checker; `ui/fail/graph.rs` shows these mistakes as its compile errors.

use std::path::Path;

use batch_xml_codegen::{Config, Problem};

/// The mistakes in a job file.
fn refusal(file: &Path) -> String {
    let error = Config::new().jobs(file).load().unwrap_err();
    Vec::from_iter(error.problems().iter().map(Problem::message)).join("\n")
}

/// The mistakes in a job of these elements, in which `WORK` stands for a batchlet.
fn refusal_of(elements: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("invalid.xml");
    let elements = elements.replace("WORK", "<batchlet ref='work'/>");
    std::fs::write(&file, format!("<job id='invalid'>{elements}</job>")).unwrap();
    refusal(&file)
}

fn refusal_of_tck(name: &str) -> String {
    let corpus =
        option_env!("BATCH_JSL_CORPUS").map(Path::new).expect("build with BATCH_JSL_CORPUS set");
    refusal(&corpus.join(format!("tck/{name}.xml")))
}

#[track_caller]
fn assert_says(refusal: &str, words: &str) {
    assert!(refusal.contains(words), "{refusal}");
}

mod tr_8_a_target_that_is_no_sibling_is_refused {
    use super::*;

    fn scenario([out_of_flow, out_of_split, unknown]: [String; 3]) {
        assert_says(&out_of_flow, "a transition cannot enter or leave a flow");
        assert_says(&out_of_split, "a transition cannot enter or leave a flow");
        assert_says(&unknown, "has no step `unknown`");
    }

    #[test]
    fn native() {
        let jobs = [
            "<flow id='f'><step id='a' next='b'>WORK</step></flow> <step id='b'>WORK</step>",
            "<split id='s'>
               <flow id='f'><step id='a' next='b'>WORK</step></flow>
               <flow id='g'><step id='b'>WORK</step></flow>
             </split>",
            "<step id='a' next='unknown'>WORK</step>",
        ];
        scenario(jobs.map(refusal_of));
    }

    #[test]
    #[cfg_attr(not(tck), ignore = "needs BATCH_JSL_CORPUS at build time")]
    fn tck() {
        let files = [
            "flow_transition_to_step_out_of_scope",
            "split_transition_to_step_out_of_scope",
            "job_executable_sequence_invalid",
        ];
        scenario(files.map(refusal_of_tck));
    }
}

mod de_3_a_decision_cannot_come_first {
    use super::*;

    fn scenario(refusal: &str) {
        assert_says(refusal, "cannot come first");
    }

    #[test]
    fn native() {
        scenario(&refusal_of(
            "<decision id='d' ref='pick'><next on='*' to='a'/></decision> <step id='a'>WORK</step>",
        ));
    }

    #[test]
    #[cfg_attr(not(tck), ignore = "needs BATCH_JSL_CORPUS at build time")]
    fn tck() {
        scenario(&refusal_of_tck("decider_as_first_job_element_fails"));
    }
}

#[test]
fn a_loop_is_refused_whatever_it_goes_through() {
    let refuses = |cycle, elements| assert_says(&refusal_of(elements), cycle);
    refuses("a -> a", "<step id='a'>WORK<next on='AGAIN' to='a'/></step>");
    refuses("a -> b -> a", "<step id='a' next='b'>WORK</step> <step id='b' next='a'>WORK</step>");
    refuses(
        "a -> d -> a",
        "<step id='a' next='d'>WORK</step>
         <decision id='d' ref='pick'><next on='*' to='a'/></decision>",
    );
    refuses(
        "f -> b -> f",
        "<flow id='f' next='b'><step id='a'>WORK</step></flow> <step id='b' next='f'>WORK</step>",
    );
    refuses(
        "a -> a",
        "<split id='s'><flow id='f'><step id='a' next='a'>WORK</step></flow></split>",
    );
}
