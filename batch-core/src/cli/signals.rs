//! SIGINT and SIGTERM: the first asks for an orderly end, the second ends the process.

use std::time::{Duration, Instant};

use anyhow::Context;
use tokio::runtime::Builder;

use crate::Result;

/// `timeout` and the like signal a process and then its group, which is one request, not two.
const ECHO: Duration = Duration::from_millis(100);

/// Calls `stop`, on a thread of its own, at the first signal. Call it once in a process.
pub(super) fn on_first(stop: impl FnOnce() + Send + 'static) -> Result<()> {
    // The runtime is made on the thread that will drop it, in case the caller is inside another.
    let (ready, listening) = std::sync::mpsc::channel();
    std::thread::Builder::new().name("batch-signals".into()).spawn(move || {
        let listened = Builder::new_current_thread().enable_io().build().and_then(|runtime| {
            runtime.block_on(async {
                let mut signals = Signals::new()?;
                drop(ready.send(Ok(())));
                signals.next().await;
                tracing::warn!("stopping at the next checkpoint; a second signal exits at once");
                tokio::task::spawn_blocking(stop);
                let first = Instant::now();
                loop {
                    let code = signals.next().await;
                    if first.elapsed() > ECHO {
                        std::process::exit(code);
                    }
                }
            })
        });
        drop(ready.send(listened));
    })?;
    listening.recv()?.context("cannot listen for signals")
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn new() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    /// The exit code by which shells report the next signal.
    async fn next(&mut self) -> i32 {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => 130,
            _ = terminate.recv() => 143,
        }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn new() -> std::io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) -> i32 {
        self.0.recv().await;
        130
    }
}
