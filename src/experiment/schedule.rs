//! Sharing long jobs among the threads, so that cheap ones finish first and no thread idles.

use std::sync::Mutex;

use crate::{Error, Result};

/// Work that can be done a slice at a time, on any thread.
pub(super) trait Job: Send {
    /// Jobs of one kind take about as long as each other.
    fn kind(&self) -> usize;

    /// The share done.
    fn progress(&self) -> f64;

    /// Does a slice, and says whether the job is finished.
    fn advance(&mut self) -> Result<bool>;
}

struct JobQueue<J> {
    /// In reverse order, each with its place in the order.
    waiting: Vec<(usize, J)>,
    unfinished: usize,
    failure: Option<Error>,
}

impl<J: Job> JobQueue<J> {
    /// The first job in order. Near the end, the least advanced of its kind instead: three equal
    /// jobs then take two threads one and a half turns, not two.
    fn take(&mut self, threads: usize) -> Option<(usize, J)> {
        let kind = self.waiting.last().filter(|_| self.failure.is_none())?.1.kind();
        let considered = if self.unfinished < 2 * threads { self.waiting.len() } else { 1 };
        let candidates =
            self.waiting.iter().enumerate().rev().take(considered).filter(|(_, (_, job))| job.kind() == kind);
        let (chosen, _) = candidates.min_by(|(_, a), (_, b)| a.1.progress().total_cmp(&b.1.progress()))?;
        Some(self.waiting.remove(chosen))
    }
}

/// Runs the jobs on rayon's threads, and stops at the first error. A thread that finds no job
/// goes back to rayon, where it helps with the episodes of the jobs that remain.
pub(super) fn run_all<J: Job>(jobs: Vec<J>) -> Result<()> {
    let queue = Mutex::new(JobQueue {
        unfinished: jobs.len(),
        waiting: jobs.into_iter().enumerate().rev().collect(),
        failure: None,
    });
    let lock = || queue.lock().expect("no thread panics while it holds the queue");
    rayon::broadcast(|context| {
        let mut next = lock().take(context.num_threads());
        while let Some((place, mut job)) = next {
            let result = job.advance();
            let mut queue = lock();
            match result {
                Ok(true) => queue.unfinished -= 1,
                Ok(false) => {
                    let at = queue.waiting.partition_point(|&(other, _)| other > place);
                    queue.waiting.insert(at, (place, job));
                }
                Err(error) => queue.failure = queue.failure.take().or(Some(error)),
            }
            next = queue.take(context.num_threads());
        }
    });
    lock().failure.take().map_or(Ok(()), Err)
}
