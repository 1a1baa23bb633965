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
/// `timeout` signals both a program and its group, so a second signal this soon is the same one.
const ECHO: Duration = Duration::from_millis(500);

/// While this lives, the first signal is only noted and acknowledged. Any other ends the process.
pub(super) struct Interrupts {
    came: Arc<AtomicBool>,
    /// Whether a signal ends the process.
    fatal: Arc<AtomicBool>,
    /// The thread that acknowledges, which ends with its channel.
    watcher: Option<(Sender<()>, JoinHandle<()>)>,
}

impl Interrupts {
    pub fn catch() -> Self {
        let [came, fatal]: [Arc<AtomicBool>; 2] = Default::default();
        for signal in [SIGINT, SIGTERM] {
            // Failing to catch one loses only the work since the last checkpoint.
            let _ = flag::register_conditional_shutdown(signal, 130, fatal.clone())
                .and_then(|_| flag::register(signal, came.clone()));
        }
        let (alive, ended) = mpsc::channel();
        let (watched, armed) = (came.clone(), fatal.clone());
        let watcher = std::thread::spawn(move || {
            let mut alive = true;
            while alive {
                alive = ended.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout);
                if watched.load(Ordering::Relaxed) {
                    note("Stopping after this update, with a checkpoint. Interrupt again to quit at once.");
                    let _ = ended.recv_timeout(ECHO);
                    return armed.store(true, Ordering::Relaxed);
                }
            }
        });
        Self { came, fatal, watcher: Some((alive, watcher)) }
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
        self.fatal.store(true, Ordering::Relaxed);
    }
}
