//! Times the scheduler from inside, and prints seconds: `clock fire` or `clock tick`.

use std::sync::mpsc::{Sender, channel};
use std::time::{Duration, Instant};

use batch_benches::plain::tables::connect;
use batch_core::prelude::*;
use batch_core::schedule::{Clock, Schedule, Scheduler};
use diesel::connection::SimpleConnection;
use jiff::Timestamp;

#[batchlet]
fn tell(#[resource] starts: &Sender<Timestamp>) -> Result<()> {
    Ok(starts.send(Timestamp::now())?)
}

job! { job Ring { step tell { batchlet: Tell } } }

fn main() -> Result<()> {
    let (sender, starts) = channel::<Timestamp>();
    let operator =
        Operator::builder().database("batch.db").job::<Ring>().resource(sender).build()?;
    let scheduler = Scheduler::new(&operator);
    connect("batch.db")?.batch_execute(
        "WITH RECURSIVE N(I) AS (SELECT 1 UNION ALL SELECT I + 1 FROM N WHERE I < 10000)
         INSERT INTO BATCH_SCHEDULE (SCHEDULE_NAME, TASK_NAME, CRON)
         SELECT 'leap-day-' || I, 'ring', (I % 60) || ' ' || (I % 24) || ' 29 2 *' FROM N",
    )?;
    // The first tick works out each new row's next time.
    let first = scheduler.tick(Timestamp::now())?;
    ensure!(first.problems.is_empty() && first.next.is_some(), "{first:?}");

    let took = if std::env::args().any(|argument| argument == "tick") {
        let began = Instant::now();
        scheduler.tick(Timestamp::now() + Duration::from_secs(1))?;
        began.elapsed()
    } else {
        // It is added early in a second, so that its first fire is not late already.
        let now = Timestamp::now();
        std::thread::sleep(Duration::from_millis(1100 - now.subsec_millisecond() as u64));
        let start = Timestamp::now();
        scheduler.add(Schedule::cron("ring", "* * * * * *"), start)?;
        let clock = Clock::default().start(&scheduler)?;
        let fired = starts.recv_timeout(Duration::from_secs(10))?;
        clock.stop()?;
        fired.duration_since(Timestamp::from_second(start.as_second() + 1)?).try_into()?
    };
    println!("{}", took.as_secs_f64());
    Ok(())
}
