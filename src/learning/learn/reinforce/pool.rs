//! Working space that threads take in turn.

use std::sync::Mutex;

/// Values of which any one will do. The last to come back is the next to go out, so a thread goes on
/// with the one that is in its cache.
pub(super) struct Pool<T>(Mutex<Vec<Box<T>>>);

impl<T> Pool<T> {
    /// `size` is the most that are ever in use at once.
    pub fn new(size: usize, make: impl Fn() -> T) -> Self {
        Self(Mutex::new((0..size).map(|_| Box::new(make())).collect()))
    }

    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let idle = || self.0.lock().expect("no thread panics while it holds the pool");
        let mut value = idle().pop().expect("the pool has one for each user");
        let result = work(&mut value);
        idle().push(value);
        result
    }
}
