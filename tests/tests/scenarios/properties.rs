//! Properties and contexts.

use std::path::MAIN_SEPARATOR;

use crate::prelude::*;

scenarios! {
    pr_1_an_artifact_gets_its_own_properties(Substituted::default() => JobProperties2);
    pr_2_templates_join_parameters_text_and_defaults(Substituted::default() => JobProperties2);
    pr_3_text_converts_to_typed_fields(Typed {} => BatchPropsNonString);
    pr_4_contexts_give_names_and_ids(
        Introspect::default() => JobContextTestBatchlet,
        Introspect::default() => StepContextTestBatchlet,
        Introspect::default() => ContextsGetidJobcontext,
        Introspect::default() => ContextsGetidStepcontext,
    );
    pr_5_the_step_context_keeps_what_is_set(Setter {} => TestBatchletStepCtx);
    pr_6_a_context_has_only_its_own_levels_properties(
        Introspect::default() => JobLevelPropertiesCount,
        Introspect::default() => JobLevelPropertiesValue,
        Introspect::default() => JobLevelPropertiesScope,
    );
}

job! {
    #[derive(Default)]
    job Substituted(
        #[name = "mySubmittedProp"] submitted: Option<String>,
        #[name = "myFilename"] stem: Option<String>,
        input: Option<String>,
    ) {
        properties: { following: "step2", batchletProp: "the job's" },
        step step1 -> "#{jobProperties['following']}" {
            properties: {
                batchletProp: "the step's",
                myProperty3: "the step's",
                sep: "#{systemProperties['file.separator']}",
                file: "#{jobParameters['myFilename']}.txt",
            },
            batchlet: Texts {
                first: "value1",
                "myProperty2": "value2",
                fourth: format!("value{}", 2 + 2),
                nearest: "batchletPropValue",
                submitted,
                joined: "#{jobProperties['file']}",
                path: "#{jobProperties['sep']}test#{jobProperties['sep']}#{jobProperties['file']}",
                defaulted: "#{jobParameters['input']}?:myfile1;.txt",
            },
        }
        step step2 { batchlet: Good }
    }
}

fn texts(run: &Run) -> Texts {
    run.steps[0].data().unwrap().unwrap()
}

fn pr_1_an_artifact_gets_its_own_properties(job: &Subject) {
    let texts = texts(&job.run(&[]).is(Completed).ran(&["step1", "step2"]));
    assert_eq!([texts.first, texts.second, texts.fourth], ["value1", "value2", "value4"]);
    assert_eq!([texts.third, texts.submitted], ["initial"; 2]);
    assert_eq!(texts.nearest, "batchletPropValue");
}

fn pr_2_templates_join_parameters_text_and_defaults(job: &Subject) {
    let texts = texts(&job.run(&[("mySubmittedProp", "v"), ("myFilename", "f")]).is(Completed));
    assert_eq!([texts.submitted, texts.joined, texts.defaulted], ["v", "f.txt", "myfile1.txt"]);
    assert_eq!(texts.path, format!("{MAIN_SEPARATOR}test{MAIN_SEPARATOR}f.txt"));
}

job! {
    job Typed {
        rules: jsr352,
        step convert {
            batchlet: Scalars {
                yes: "#{jobParameters['booleanProp1']}",
                no: "#{jobParameters['booleanProp2']}",
                double: "#{jobParameters['doubleProp1']}",
                float: "#{jobParameters['floatProp1']}",
                int: "#{jobParameters['intProp1']}",
                long: "#{jobParameters['longProp1']}",
                short: "#{jobParameters['shortProp1']}",
            },
        }
    }
    #[derive(Default)]
    job Introspect as "introspect" (extra: Option<String>) {
        name: "job1",
        properties: { foo: "bar", "super": "hero", me: "too" },
        step step1 { properties: { frozz: "bozz" }, batchlet: KeepContexts }
    }
    job Setter {
        step set { batchlet: UseStepContext }
    }
}

fn pr_3_text_converts_to_typed_fields(job: &Subject) {
    let run = job.run(&[
        ("refName", "scalars"),
        ("booleanProp1", "true"),
        ("booleanProp2", "Nope"),
        ("doubleProp1", "234.432"),
        ("floatProp1", "11234.432"),
        ("intProp1", "7777"),
        ("longProp1", "1234567890123"),
        ("shortProp1", "333"),
    ]);
    let expected = (true, false, 234.432, 11_234.432, 7777, 1_234_567_890_123, 333);
    assert_eq!(run.is(Completed).data::<ScalarValues>(), expected);
}

fn pr_4_contexts_give_names_and_ids(a: &Subject, b: &Subject, c: &Subject, d: &Subject) {
    for job in [a, b, c, d] {
        job.spread_ids();
        let run = job.run(&[]).is(Completed);
        let contexts: Contexts = run.data();
        assert_eq!(contexts.names, ["job1", "step1"]);
        assert_eq!(contexts.ids, [run.job.instance_id, run.job.id, run.last_step().id]);
    }
}

fn pr_5_the_step_context_keeps_what_is_set(job: &Subject) {
    job.run(&[]).ends(Completed, "SET ON THE JOB").steps_end(Completed, "SET ON THE STEP");
}

fn pr_6_a_context_has_only_its_own_levels_properties(a: &Subject, b: &Subject, scope: &Subject) {
    let contexts = |job: &Subject| job.run(&[("extra", "x")]).is(Completed).data::<Contexts>();
    for job in [a, b] {
        assert_eq!(contexts(job).job_properties, ["foo=bar", "me=too", "super=hero"]);
    }
    assert_eq!(contexts(scope).step_properties, ["frozz=bozz"]);
}
