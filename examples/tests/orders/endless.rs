//! An input that no machine gets to the end of, until the test ends it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use crate::support::{Data, ORDER_COLUMNS, numbered};

const TICK: Duration = Duration::from_millis(10);

/// A named pipe that gives each reader the same orders from the start, and more as time passes.
#[derive(Clone)]
pub(crate) struct Endless {
    first_id: u64,
    rows_per_tick: usize,
    length: Arc<Mutex<Length>>,
}

#[derive(Default)]
struct Length {
    rows: usize,
    is_final: bool,
}

impl Endless {
    /// The rate keeps the input small on a fast machine.
    pub(crate) fn new(path: PathBuf, first_id: u64, rows_per_second: f64) -> Self {
        let rows_per_tick = (rows_per_second * TICK.as_secs_f64()) as usize;
        let input = Self { first_id, rows_per_tick, length: Arc::default() };
        put_pipe(&path);
        let served = input.clone();
        thread::spawn(move || {
            // Opening waits for a reader. The next reader gets a pipe of its own.
            while let Ok(pipe) = File::options().write(true).open(&path) {
                put_pipe(&path);
                let served = served.clone();
                thread::spawn(move || served.feed(pipe));
            }
        });
        input
    }

    /// Ends the input a little past its furthest reader, and gives all of it.
    pub(crate) fn end(&self) -> Data {
        let mut length = self.length.lock().unwrap();
        *length = Length { rows: length.rows + self.rows_per_tick, is_final: true };
        numbered(self.first_id, self.first_id).take(length.rows).collect()
    }

    /// Fails when the reader is gone.
    fn feed(&self, mut pipe: File) -> io::Result<()> {
        writeln!(pipe, "{ORDER_COLUMNS}")?;
        let mut rows = numbered(self.first_id, self.first_id).map(|(row, _)| row);
        for fed in (0..).step_by(self.rows_per_tick) {
            if !self.has_more_than(fed) {
                break;
            }
            pipe.write_all(String::from_iter(rows.by_ref().take(self.rows_per_tick)).as_bytes())?;
        }
        Ok(())
    }

    /// The reader that is furthest waits for the input to grow.
    fn has_more_than(&self, rows: usize) -> bool {
        let mut length = self.length.lock().unwrap();
        if rows < length.rows || length.is_final {
            return rows < length.rows;
        }
        length.rows += self.rows_per_tick;
        drop(length);
        thread::sleep(TICK);
        true
    }
}

fn put_pipe(path: &Path) {
    let new = path.with_extension("new");
    assert!(Command::new("mkfifo").arg(&new).status().unwrap().success());
    fs::rename(new, path).unwrap();
}
