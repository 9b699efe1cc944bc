//! Imports the job files of the Jakarta Batch TCK for the conformance scenarios, if
//! `BATCH_JSL_CORPUS` is the absolute path of a folder that has them in `tck/`.

use std::path::Path;
use std::{env, fs, io};

use batch_xml_codegen::Config;

/// The starts of the names of files that are invalid on purpose, or that no scenario runs.
const LEFT_OUT: [&str; 10] = [
    "batch.xml",
    "cdi_",
    "chunkSkipLimitTest",
    "chunkSkipOnErrorCallTest",
    "decider_as_first_job_element_fails",
    "decider_receives_correct_step_execution_after_step",
    "flow_transition_to_step_out_of_scope",
    "job_executable_sequence_invalid",
    "split_transition_to_step_out_of_scope",
    "test_artifact_load_classloader",
];

/// Each type of `tests/scenarios/artifacts`, and the refs that it stands in for.
const ARTIFACTS: &[(&str, &str)] = &[
    ("Good", "myBatchletImpl myParallelSubJobsExitStatusBatchlet PCPPartitionBatchlet"),
    ("Tracker", "transitionTrackerBatchlet flowTransitionWithinFlowTestBatchlet"),
    ("Tracker", "splitTransitionToStepTestBatchlet splitTransitionToDecisionTestBatchlet"),
    ("CountSteps", "flowTransitionToDecisionTestDecider splitTransitionToDecisionTestDecider"),
    ("Act", "deciderTestsBatchlet"),
    ("ReadAction", "deciderTestsDecider"),
    ("ExpectTwoActs", "deciderTestsJobListener"),
    ("Gate", "multipleExitStatusBatchlet"),
    ("NumberDecisions", "transitionDecider"),
    ("Spinner", "myLongRunningBatchlet"),
    ("FailFirst", "jobAttributesTestBatchlet failRestartBatchlet"),
    ("KeepCount", "batchletUsingStepContextImpl"),
    ("NameStep", "overrideOnAttributeValuesUponRestartBatchlet"),
    ("PlayMoves", "batchletRestartStateMachineImpl"),
    ("ThirdFails", "thirdFails"),
    ("FifthWavers", "fifthWavers"),
    ("Texts", "myBatchletWithPropertiesImpl"),
    ("Scalars", "scalars"),
    ("KeepContexts", "jobContextTestBatchlet stepContextTestBatchlet"),
    ("KeepContexts", "contextsGetIdJobContextTestBatchlet contextsGetIdStepContextTestBatchlet"),
    ("KeepContexts", "jobLevelPropertiesCountBatchlet jobLevelPropertiesPropertyValueBatchlet"),
    ("KeepContexts", "jobLevelPropertiesShouldNotBeAvailableThroughStepContextBatchlet"),
    // Chunks
    ("Nine", "doSomethingItemReaderImpl listenerOnErrorReader retryInitReader"),
    ("Array", "doSomethingArrayItemReaderImpl doSomethingSimpleTimeArrayReader"),
    ("Faulty<Child>", "skipReader"),
    ("Faulty<Grandchild>", "skipReaderMultipleExceptions"),
    ("Twenty", "retryReader"),
    ("Pass", "doSomethingItemProcessorImpl doSomethingArrayItemProcessorImpl skipProcessor"),
    ("Pass", "listenerOnErrorProcessor retryInitProcessor retryProcessor"),
    ("Tally", "doSomethingItemWriterImpl doSomethingSimpleArrayWriter defaultValueArrayWriter"),
    ("Tally", "doSomethingSimpleTimeArrayWriter listenerOnErrorWriter skipWriter"),
    ("Tally", "retryInitWriter retryWriter"),
    ("NoInput", "nullChkPtInfoReader artifactInstanceTestReader"),
    ("NoOutput", "nullChkPtInfoWriter artifactInstanceTestWriter"),
    ("AtPoints", "myCustomCheckpointAlgorithm"),
    ("OneProduct", "inventoryInitReader"),
    ("Quantity", "inventoryInitProcessor"),
    ("FillStock", "inventoryInitWriter"),
    ("WhileInStock", "inventoryReader"),
    ("TakeUnit", "inventoryProcessor"),
    ("InsertOrders", "inventoryWriter"),
    // Listeners
    ("AroundJob", "artifactInstanceTestJobListener startLimitJobListener"),
    ("AroundStep", "artifactInstanceTestStepListener inventoryStepListener"),
    ("AroundChunk", "artifactInstanceTestChunkListener"),
    ("Universal", "myUniversalListener"),
    ("WatchErrors", "myChunkListener chunkOnErrorCheckpointListener"),
    ("WatchErrors", "myCustomCheckpointListener myTimeCheckpointListener"),
    ("WatchCounts", "metricsStepListener"),
    ("WatchReads", "myItemReadListenerImpl"),
    ("WatchProcessing", "myItemProcessListenerImpl"),
    ("WatchWrites", "myItemWriteListenerImpl"),
    ("SkipRead", "mySkipReadListener mySkipReaderExceedListener numbersSkipReadListener"),
    ("SkipProcess", "mySkipProcessListener numbersSkipProcessListener"),
    ("SkipWrite", "mySkipWriteListener numbersSkipWriteListener"),
    ("RetryRead", "myRetryReadListener numbersRetryReadListener"),
    ("RetryProcess", "myRetryProcessListener numbersRetryProcessListener"),
    ("RetryWrite", "myRetryWriteListener numbersRetryWriteListener"),
    // Partitions
    ("CheckProperties", "myPartitionedBatchletImpl"),
    ("Shares", "myPartitionMapper"),
    ("SendIndex", "myPartitionCollector"),
    ("TraceData", "myPartitionAnalyzer"),
    ("TraceReducer", "myPartitionReducer"),
    ("CountGood", "parsingPartitionAnalyzer"),
    ("SendContexts", "PCPCollector"),
    ("GatherContexts", "PCPAnalyzer"),
];

fn main() -> io::Result<()> {
    println!("cargo::rustc-check-cfg=cfg(tck)");
    println!("cargo::rerun-if-env-changed=BATCH_JSL_CORPUS");
    let Some(corpus) = env::var_os("BATCH_JSL_CORPUS") else { return Ok(()) };
    let folder = Path::new(&corpus).join("tck");
    let unreadable = |error| io::Error::other(format!("{}: {error}", folder.display()));

    let mut config = Config::new();
    for file in fs::read_dir(&folder).map_err(unreadable)? {
        let name = file?.file_name().display().to_string();
        if name.ends_with(".xml") && !LEFT_OUT.iter().any(|start| name.starts_with(start)) {
            config.jobs(folder.join(name));
        }
    }
    for (rust_type, references) in ARTIFACTS {
        for reference in references.split(' ') {
            config.artifact(reference, rust_type);
        }
    }
    for class in ["Parent", "Child", "Grandchild"] {
        config.error(&format!("com.ibm.jbatch.tck.artifacts.reusable.My{class}Exception"), class);
    }
    config
        .error("java.io.FileNotFoundException", "std::io::Error")
        .artifact_in("test_batchlet_stepCtx", "batchletUsingStepContextImpl", "UseStepContext")
        .choices("batchletRefVal", ["thirdFails", "fifthWavers"])
        .choices("refName", ["scalars"])
        .name("tck")
        .quiet()
        .build();
    println!("cargo::rustc-cfg=tck");
    Ok(())
}
