//! When schedules fire.

use batch_core::schedule::{Schedule, When};
use batch_model::schedule::{Calendar, zone};
use jiff::{Timestamp, ToSpan};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::support::*;

/// The next three fires, as listed and then as run, which must agree.
#[track_caller]
fn assert_fires(when: When, expected: [&str; 3]) {
    let rig = Rig::new();
    let added = rig.scheduler.add(Schedule::new("note", when).parameter("text", "x"), at("00:00"));
    assert_eq!(added.unwrap().next, expected.map(at));
    for time in expected {
        assert_eq!(rig.scheduler.tick(at(time) - 1.second()).unwrap().started, []);
        rig.run(time);
    }
    assert_eq!(Vec::from_iter(rig.fires().iter().map(|it| it.scheduled_at)), expected.map(at));
    assert_eq!(rig.desk.notes().len(), 3);
}

#[test]
fn pexas_fields_fire_when_all_of_them_match() {
    for (fields, expected) in [
        ("* * 1 0,12 0 *", ["2027-02-01T00:00", "2027-02-01T12:00", "2027-03-01T00:00"]),
        ("* * * 0 0 2", ["2027-01-04T00:00", "2027-01-11T00:00", "2027-01-18T00:00"]),
        ("* 6,12 1 1 0 *", ["2027-06-01T01:00", "2027-12-01T01:00", "2028-06-01T01:00"]),
        ("* 6,12 1,15 1 0 *", ["2027-06-01T01:00", "2027-06-15T01:00", "2027-12-01T01:00"]),
        ("* * 31 0 0 *", ["2027-01-31T00:00", "2027-03-31T00:00", "2027-05-31T00:00"]),
        ("* 2 29 0 0 *", ["2028-02-29T00:00", "2032-02-29T00:00", "2036-02-29T00:00"]),
        ("* * 13 0 0 6", ["2027-08-13T00:00", "2028-10-13T00:00", "2029-04-13T00:00"]),
        ("* * * 0 0 1,7", ["2027-01-03T00:00", "2027-01-09T00:00", "2027-01-10T00:00"]),
        ("2028,2030 1,7 01 0 0 *", ["2028-01-01T00:00", "2028-07-01T00:00", "2030-01-01T00:00"]),
    ] {
        assert_fires(When::Fields(fields.into()), expected);
    }
}

#[test]
fn a_past_year_never_fires() {
    let past = Calendar::fields("2026 * * 0 0 *", zone("UTC").unwrap()).unwrap();
    assert_eq!(past.after(at("00:00")).next(), None);
}

#[test]
fn a_cron_expression_means_what_it_does_in_a_crontab() {
    let sundays = ["2027-01-03T00:00", "2027-01-10T00:00", "2027-01-17T00:00"];
    for (cron, expected) in [
        ("0 0 * * 0", sundays),
        ("0 0 * * 7", sundays),
        ("0 0 * * sun", sundays),
        ("@weekly", sundays),
        ("0 0 13 * 5", ["2027-01-08T00:00", "2027-01-13T00:00", "2027-01-15T00:00"]),
        ("0 0 */2 * 5", ["2027-01-15T00:00", "2027-01-29T00:00", "2027-02-05T00:00"]),
        ("0 0 L * *", ["2027-01-31T00:00", "2027-02-28T00:00", "2027-03-31T00:00"]),
        ("*/20 * * * * *", ["00:00:20", "00:00:40", "00:01:00"]),
    ] {
        assert_fires(When::Cron(cron.into()), expected);
    }
}

/// Ticks every ten minutes for four hours, and gives the UTC time of each fire.
fn in_new_york(schedule: Schedule, from: &str) -> Vec<String> {
    let rig = Rig::new();
    rig.scheduler.add(schedule.zone("America/New_York"), at(from)).unwrap();
    for now in at(from).series(10.minutes()).take(25) {
        rig.scheduler.tick(now).unwrap();
        rig.scheduler.wait();
    }
    rig.outcomes().iter().map(|it| it.strip_suffix(" COMPLETED").unwrap().to_owned()).collect()
}

const SPRING: &str = "2027-03-14T05:00";
const AUTUMN: &str = "2027-11-07T04:00";

#[test]
fn a_time_that_spring_removes_fires_once_just_after_the_gap() {
    assert_eq!(in_new_york(note("30 2 * * *"), SPRING), ["07:00"]);
    assert_eq!(in_new_york(note("*/10 2 * * *"), SPRING), ["07:00"]);
    assert_eq!(in_new_york(note("30 1,2,3 * * *"), SPRING), ["06:30", "07:00", "07:30"]);
    let once = Schedule::new("note", When::At("2027-03-14 02:30".into())).parameter("text", "x");
    assert_eq!(in_new_york(once, SPRING), ["07:00"]);
}

#[test]
fn a_fixed_hour_that_autumn_repeats_fires_on_the_first_pass_only() {
    assert_eq!(in_new_york(note("30 1 * * *"), AUTUMN), ["05:30"]);
    assert_eq!(in_new_york(note("*/30 1 * * *"), AUTUMN), ["05:00", "05:30"]);
}

#[test]
fn every_hour_means_every_real_hour() {
    assert_eq!(in_new_york(note("30 * * * *"), AUTUMN), ["04:30", "05:30", "06:30", "07:30"]);
    assert_eq!(in_new_york(note("30 * * * *"), SPRING), ["05:30", "06:30", "07:30", "08:30"]);
}

#[test]
fn a_minutely_schedule_fires_every_real_minute_through_both_changes() {
    for from in [SPRING, AUTUMN].map(at) {
        let minutely = Calendar::fields("* * * * * *", zone("America/New_York").unwrap()).unwrap();
        assert!(minutely.after(from).take(240).eq(from.series(1.minute()).skip(1).take(240)));
    }
}

#[test]
fn parameters_have_the_scheduled_time_in_the_schedules_zone() {
    let rig = Rig::new();
    let text = "#{date} #{time} #{timestamp} #{date - 1 day} #{date-1mo:%Y%m} #{#}{date}";
    rig.add(Schedule::cron("note", "0 0 * * *").zone("Asia/Tokyo").parameter("text", text));
    rig.run("15:40");
    let filled = "2027-01-03 00:00:00 2027-01-03T00:00:00+09:00 2027-01-02 202612 #{date}";
    assert_eq!(rig.desk.notes(), [filled]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400, rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Default::default()
    })]

    /// A tick looks back from now, and a row's next fire is found by looking ahead.
    #[test]
    fn looking_back_finds_the_fires_that_looking_ahead_does(
        minute in select(&["0", "30", "*/20", "0,45"][..]),
        hour in select(&["*", "0", "1", "2", "23", "1-3", "*/2", "0,2"][..]),
        days in select(&["* * *", "* * 0", "* * 6"][..]),
        name in select(&["America/New_York", "Europe/London", "Australia/Lord_Howe", "America/Santiago", "America/Havana"][..]),
        change in 0..2usize, before in 0..20_000i64, after in 0..20_000i64,
    ) {
        let zone = zone(name).unwrap();
        let change = zone.following(at("00:00")).nth(change).unwrap().timestamp();
        let calendar = Calendar::cron(&format!("{minute} {hour} {days}"), zone).unwrap();
        let (first, last) = (change - before.seconds(), change + after.seconds());

        let ahead = calendar.after(first - 1.second()).take_while(|it| *it <= last);
        let mut back: Vec<Timestamp> = calendar.back(last, first).take(1000).collect();
        back.reverse();
        prop_assert_eq!(back, Vec::from_iter(ahead));
    }

    #[test]
    fn no_text_makes_a_calendar_or_a_placeholder_panic(text in "([0-9*,/L#W?@-]{1,4} ){4,6}|#\\{(date|time)[-+: %0-9a-zé]{0,9}\\}") {
        let utc = zone("UTC").unwrap();
        for calendar in [Calendar::cron, Calendar::fields, Calendar::once].map(|read| read(&text, utc.clone())).iter().flatten() {
            prop_assert!(calendar.after(at("00:00")).take(2).all(|it| it > at("00:00")));
            prop_assert!(calendar.to_string().ends_with("(UTC)"));
        }
        drop(batch_model::schedule::fill(&text, &at("00:00").to_zoned_datetime(utc)));
    }
}
