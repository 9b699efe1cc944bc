//! `/metrics`, in Prometheus's text format. Counters come from the repository, so they cover every
//! process, and neither a restart of the server nor a purge sets them back.

use std::collections::BTreeSet;
use std::fmt::{Display, Write};

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use jiff::Timestamp;

use super::failure::Answer;
use super::service::Service;
use crate::BatchStatus::{Completed, Failed, Stopped};
use crate::operator::Total;

pub(super) async fn scrape(State(service): State<Service>) -> Answer {
    let text = service.call(|service| {
        let (mut out, totals) = (Exposition::default(), service.operator.totals()?);
        jobs(&mut out, service, &totals)?;
        steps(&mut out, service, &totals)?;
        schedules(&mut out, service)?;
        Ok(out.text)
    });
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text.await?).into_response())
}

fn jobs(out: &mut Exposition, service: &Service, totals: &[Total]) -> Answer<()> {
    let totals: Vec<_> = totals.iter().filter(|total| total.step.is_none()).collect();
    let running = service.running()?;
    let mut jobs: BTreeSet<_> = service.operator.jobs().iter().map(|job| job.launch_name).collect();
    jobs.extend(totals.iter().map(|total| total.job.as_str()));
    jobs.extend(running.iter().map(|it| it.execution.launch_name.as_str()));

    // A series that is there from the start, at 0, lets `increase` see a job's first failure.
    out.family("job_executions_total", "counter", "Executions that have ended.");
    for (&job, status) in jobs.iter().flat_map(|job| [Completed, Failed, Stopped].map(|s| (job, s)))
    {
        let total = totals.iter().find(|total| total.status == status && total.job == job);
        out.sample("", &[(JOB, job), ("status", status.as_str())], total.map_or(0, |it| it.runs));
    }
    for (name, help, died) in [
        ("job_running", "Executions that are running.", false),
        ("job_orphaned", "Executions whose process died, and that nothing has restarted.", true),
    ] {
        out.family(name, "gauge", help);
        let these = running.iter().filter(|it| it.process_died == died);
        for &job in &jobs {
            let count = these.clone().filter(|it| it.execution.launch_name == job).count();
            out.sample("", &[(JOB, job)], count);
        }
    }
    out.family("job_duration_seconds", "summary", "How long executions took.");
    totals.iter().for_each(|total| out.summary(total));
    out.family("job_last_duration_seconds", "gauge", "How long the last with this status took.");
    totals.iter().for_each(|total| out.sample("", &labels(total), seconds(total.last_millis)));
    out.family("job_last_success_timestamp_seconds", "gauge", "When the job last completed.");
    for total in totals.iter().filter(|total| total.status == Completed) {
        out.sample("", &[(JOB, &total.job)], seconds(total.last_end.as_millisecond()));
    }
    Ok(())
}

fn steps(out: &mut Exposition, service: &Service, totals: &[Total]) -> Answer<()> {
    out.family("step_duration_seconds", "summary", "How long the steps of ended executions took.");
    totals.iter().filter(|total| total.step.is_some()).for_each(|total| out.summary(total));
    out.family("items_total", "counter", "Items, up to the last commit.");
    for ((job, step), items) in &service.operator.item_totals()? {
        for (outcome, count) in ["read", "filtered", "written", "skipped"].into_iter().zip(items) {
            out.sample("", &[(JOB, job), ("step", step), ("outcome", outcome)], count);
        }
    }
    Ok(())
}

fn schedules(out: &mut Exposition, service: &Service) -> Answer<()> {
    let schedules = service.scheduler.list(Timestamp::now())?;
    out.family("schedule_overdue", "gauge", "1 if a time has passed and no clock has started it.");
    for it in &schedules {
        out.sample("", &[(JOB, &it.task), ("schedule", &it.name)], u8::from(it.overdue.is_some()));
    }
    out.family("schedule_unfinished", "gauge", "Fires that failed or stopped, until restarted.");
    for it in &schedules {
        out.sample("", &[(JOB, &it.task), ("schedule", &it.name)], it.unfinished.len());
    }
    out.family("schedule_next_timestamp_seconds", "gauge", "When the schedule is next due.");
    for (it, next) in schedules.iter().filter_map(|it| Some((it, it.next.first()?))) {
        out.sample("", &[(JOB, &it.task), ("schedule", &it.name)], next.as_second());
    }
    Ok(())
}

/// Prometheus keeps `job` for the name of the scrape.
const JOB: &str = "job_name";

fn labels(total: &Total) -> Vec<(&str, &str)> {
    let mut labels = vec![(JOB, total.job.as_str())];
    labels.extend(total.step.as_deref().map(|step| ("step", step)));
    labels.push(("status", total.status.as_str()));
    labels
}

fn seconds(millis: i64) -> f64 {
    millis as f64 / 1000.0
}

#[derive(Default)]
struct Exposition {
    text: String,
    family: &'static str,
}

impl Exposition {
    fn family(&mut self, name: &'static str, kind: &str, help: &str) {
        self.family = name;
        _ = writeln!(self.text, "# HELP batch_{name} {help}\n# TYPE batch_{name} {kind}");
    }

    fn sample(&mut self, suffix: &str, labels: &[(&str, &str)], value: impl Display) {
        let escape =
            |text: &str| text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
        let labels = labels.iter().map(|(name, value)| format!("{name}=\"{}\"", escape(value)));
        let labels = labels.collect::<Vec<_>>().join(",");
        _ = writeln!(self.text, "batch_{}{suffix}{{{labels}}} {value}", self.family);
    }

    fn summary(&mut self, total: &Total) {
        self.sample("_sum", &labels(total), seconds(total.millis));
        self.sample("_count", &labels(total), total.runs);
    }
}
