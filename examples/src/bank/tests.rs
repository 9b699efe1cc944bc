use std::fs;
use std::path::Path;

use batch_core::prelude::*;
use batch_core::testing::JobTest;

use super::LoadTransfers;

const SAMPLE: &[u8] = include_bytes!("../../data/transfers.txt");
const RECORD: usize = 82;

fn job(folder: &Path, input: &[u8]) -> Result<LoadTransfers> {
    fs::write(folder.join("input"), input)?;
    let [input, rejects, report] = ["input", "rejects", "report"].map(|name| folder.join(name));
    Ok(LoadTransfers { input, rejects, report })
}

#[test]
fn every_yen_is_loaded_or_rejected_wherever_the_job_is_interrupted() -> Result<()> {
    for item in 1..=14 {
        let (folder, test) = (tempfile::tempdir()?, JobTest::new().fail_once_at(item));
        assert_eq!(test.run(job(folder.path(), SAMPLE)?)?.status, BatchStatus::Failed);
        assert_eq!(test.restart()?.error, None);

        assert_eq!(
            fs::read_to_string(folder.path().join("report"))?,
            "file 77 from ｶ)ﾐﾎﾝｼﾊﾗｲ, to be paid on 20270125\n\
             received: 5 transfers, 325560 yen\n\
             loaded:   3 transfers, 223560 yen\n\
             rejected: 2 transfers, 102000 yen\n"
        );
        let rejects = fs::read_to_string(folder.path().join("rejects"))?;
        let rejects: Vec<_> = rejects.lines().skip(1).collect();
        assert_eq!(rejects.len(), 2);
        assert!(rejects[0].contains("not seven digits") && rejects[0].contains("ﾕ)ﾃｽﾄﾌﾞﾂｻﾝ"));
        assert!(rejects[1].contains("duplicate") && rejects[1].contains("見本工業株式会社"));
    }
    Ok(())
}

#[test]
fn a_file_that_disagrees_with_its_trailer_loads_nothing() -> Result<()> {
    let without_a_transfer = [&SAMPLE[..RECORD], &SAMPLE[2 * RECORD..]].concat();
    for (input, reason) in [
        (&without_a_transfer[..], "says 5 transfers and 325560 yen, but the file has 4 and 200560"),
        (&SAMPLE[..SAMPLE.len() - RECORD], "no trailer"),
        (&SAMPLE[RECORD..], "must begin with its only header"),
    ] {
        let (folder, test) = (tempfile::tempdir()?, JobTest::new());
        let error = test.run(job(folder.path(), input)?)?.error.unwrap_or_default();
        assert!(error.contains(reason), "{error}");
        assert!(test.step("load").is_err());
    }
    Ok(())
}
