//! `/metrics` and the overview, from the repository.

use batch_core::Launch;
use batch_core::operator::Purge;
use batch_tests::TestDatabase;

use crate::site::Site;

batch_tests::on_each_database!(
    counters_cover_other_operators_and_outlive_a_purge,
    a_running_job_counts_up_to_its_last_commit,
    an_unfinished_execution_needs_attention_until_it_is_dealt_with,
);

#[track_caller]
fn metric(site: &Site, series: &str) -> f64 {
    let text = site.send("GET /metrics", &[], "").is(200).text;
    assert!(text.lines().all(|line| line.starts_with("batch_") || line.starts_with("# ")));
    let series = format!("batch_{} ", series.replace('\'', "\""));
    let value = text.lines().find_map(|line| line.strip_prefix(&series));
    value.unwrap_or_else(|| panic!("no {series} in\n{text}")).parse().unwrap()
}

fn counters_cover_other_operators_and_outlive_a_purge(database: &TestDatabase) {
    let (site, other) = (Site::on(database.url()), Site::on(database.url()));
    assert_eq!(metric(&site, "job_executions_total{job_name='billing',status='FAILED'}"), 0.0);
    let id = other.launch("billing", other.orders("day.txt", 250, &[220]));
    other.ends(id, "FAILED");
    other
        .operator
        .restart(batch_core::Restart::of(id).parameter("skip_limit", 1))
        .unwrap()
        .wait()
        .unwrap();
    other.orders("east.csv", 30, &[]);
    other.orders("west.csv", 12, &[]);
    let regions = || Launch::named("regions").parameter("input", other.path("*.csv").display());
    other.operator.run(regions()).unwrap();
    let ended = other.operator.run(regions().afresh()).unwrap().ended_at.unwrap();

    for _ in ["before a purge", "after it"] {
        for (series, expected) in [
            ("job_executions_total{job_name='billing',status='FAILED'}", 1.0),
            ("job_executions_total{job_name='billing',status='COMPLETED'}", 1.0),
            ("job_duration_seconds_count{job_name='regions',status='COMPLETED'}", 2.0),
            ("step_duration_seconds_count{job_name='regions',step='copy',status='COMPLETED'}", 2.0),
            ("items_total{job_name='billing',step='bill',outcome='written'}", 249.0),
            ("items_total{job_name='billing',step='bill',outcome='skipped'}", 1.0),
            ("items_total{job_name='regions',step='copy',outcome='read'}", 84.0),
            (
                "job_last_success_timestamp_seconds{job_name='regions'}",
                ended.as_millisecond() as f64 / 1e3,
            ),
        ] {
            assert_eq!(metric(&site, series), expected, "{series}");
        }
        site.operator.purge(Purge::all_but(0)).unwrap();
    }
}

fn a_running_job_counts_up_to_its_last_commit(database: &TestDatabase) {
    let site = Site::on(database.url());
    let id = site.launch_slow("slow.csv");
    let read = || metric(&site, "items_total{job_name='audit',step='check',outcome='read'}");
    assert_eq!(metric(&site, "job_running{job_name='audit'}"), 1.0);
    let mut counts = vec![1.0, read()];
    site.operator.stop(id).unwrap();
    while site.operator.execution(id).unwrap().status.is_running() {
        counts.push(read());
    }
    counts.push(read());
    assert!(counts.is_sorted(), "{counts:?}");
    assert_eq!(read(), site.operator.steps(id).unwrap()[0].counts.read as f64);
    assert_eq!(metric(&site, "job_running{job_name='audit'}"), 0.0);
}

fn an_unfinished_execution_needs_attention_until_it_is_dealt_with(database: &TestDatabase) {
    let site = Site::on(database.url());
    let first = site.launch("billing", site.orders("day.csv", 3, &[2]));
    site.ends(first, "FAILED");
    site.page("/").has(&format!("/executions/{first}\"")).has("line 3");
    site.page(&format!("/executions/{first}")).has("What went wrong");
    let second = site.operator.restart(first).unwrap().wait().unwrap().id;
    site.page("/").has(&format!("/executions/{second}\"")).lacks(&format!("/executions/{first}\""));
    site.operator.abandon(second).unwrap();
    site.page("/").has("All is well");
}
