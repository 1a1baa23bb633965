//! Ctrl-C and SIGTERM, caught for as long as there is work to save. SIGHUP is left as it is, so
//! that `nohup` works.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::terminal::note;

const LOOK_EVERY: Duration = Duration::from_millis(20);

/// While this lives, the first signal is only noted and acknowledged. Any other ends the process.
pub(super) struct Interrupts {
    came: Arc<AtomicBool>,
    /// The thread that acknowledges, which ends with its channel.
    watcher: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Interrupts {
    pub fn catch() -> Self {
        let came = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            // Failing to catch one loses only the work since the last checkpoint.
            let _ = flag::register_conditional_shutdown(signal, 130, came.clone())
                .and_then(|_| flag::register(signal, came.clone()));
        }
        let (alive, ended) = mpsc::channel();
        let watched = came.clone();
        let watcher = std::thread::spawn(move || {
            let mut alive = true;
            while alive {
                alive = ended.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout);
                if watched.load(Ordering::Relaxed) {
                    return note("Stopping after this update, with a checkpoint. Interrupt again to quit at once.");
                }
            }
        });
        Self { came, watcher: Some((alive, watcher)) }
    }

    pub fn came(&self) -> bool {
        self.came.load(Ordering::Relaxed)
    }
}

impl Drop for Interrupts {
    fn drop(&mut self) {
        if let Some((alive, watcher)) = self.watcher.take() {
            drop(alive);
            let _ = watcher.join();
        }
        self.came.store(true, Ordering::Relaxed);
    }
}
