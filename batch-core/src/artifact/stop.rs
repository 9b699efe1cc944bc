//! The request to stop, as running code sees it.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;

/// Tells whether the job has been asked to stop. It can be cloned and sent to other threads.
///
/// A batchlet that learns of a stop through it ends STOPPED, and runs again on a restart. One that
/// never does has done all its work, and completes.
#[derive(Clone, Default)]
pub struct StopSignal {
    request: Arc<Request>,
    heeded: Arc<AtomicBool>,
}

#[derive(Default)]
struct Request {
    made: AtomicBool,
    next_hook: AtomicU64,
    hooks: Mutex<BTreeMap<u64, Box<dyn FnOnce() + Send>>>,
}

impl StopSignal {
    /// Whether a stop has been asked for.
    pub fn is_requested(&self) -> bool {
        let requested = self.is_pending();
        if requested {
            self.heeded.store(true, Ordering::Relaxed);
        }
        requested
    }

    /// Sleeps, and returns `false` if a stop cut the sleep short.
    pub fn sleep(&self, duration: Duration) -> bool {
        let (wake, woken) = std::sync::mpsc::channel();
        let _hook = self.on_stop(move || wake.send(()).unwrap_or_default());
        woken.recv_timeout(duration).is_err()
    }

    /// Resolves when a stop is asked for.
    pub async fn requested(&self) {
        let (wake, woken) = tokio::sync::oneshot::channel();
        let _hook = self.on_stop(move || wake.send(()).unwrap_or_default());
        woken.await.unwrap_or_default();
    }

    /// Calls `hook`, on the thread that brings the request, unless the result is dropped first.
    pub fn on_stop(&self, hook: impl FnOnce() + Send + 'static) -> StopHook {
        let id = self.request.next_hook.fetch_add(1, Ordering::Relaxed);
        let heeded = self.heeded.clone();
        let heed = move || {
            heeded.store(true, Ordering::Relaxed);
            hook();
        };
        self.request.hooks.lock().insert(id, Box::new(heed));
        if self.is_pending() {
            self.request();
        }
        StopHook { request: self.request.clone(), id }
    }

    pub(crate) fn request(&self) {
        self.request.made.store(true, Ordering::SeqCst);
        let hooks = std::mem::take(&mut *self.request.hooks.lock());
        for hook in hooks.into_values() {
            // This thread may be the one that renews the job's lease.
            drop(std::panic::catch_unwind(std::panic::AssertUnwindSafe(hook)));
        }
    }

    /// `is_requested` for the engine, whose looking does not count as the step's.
    #[inline]
    pub(crate) fn is_pending(&self) -> bool {
        self.request.made.load(Ordering::SeqCst)
    }

    /// The same request, for one step to heed.
    pub(crate) fn for_step(&self) -> Self {
        Self { request: self.request.clone(), heeded: Arc::default() }
    }

    pub(crate) fn was_heeded(&self) -> bool {
        self.heeded.load(Ordering::Relaxed)
    }
}

/// Keeps a hook of [`StopSignal::on_stop`] in place.
#[must_use = "the hook is removed when this is dropped"]
pub struct StopHook {
    request: Arc<Request>,
    id: u64,
}

impl Drop for StopHook {
    fn drop(&mut self) {
        self.request.hooks.lock().remove(&self.id);
    }
}
