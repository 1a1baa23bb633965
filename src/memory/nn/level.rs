//! Choosing the instructions at run time.

use std::cell::Cell;

use fearless_simd::Level;

thread_local! {
    static CURRENT: Cell<Option<SimdLevel>> = const { Cell::new(None) };
}

/// A set of vector instructions that this processor has. Kernels use the best unless told otherwise.
#[derive(Clone, Copy, Debug)]
pub struct SimdLevel(pub(crate) Level);

impl SimdLevel {
    /// The level that kernels on this thread use.
    #[inline]
    pub fn current() -> Self {
        CURRENT.get().unwrap_or_else(|| {
            let best = Self::available()[0];
            CURRENT.set(Some(best));
            best
        })
    }

    /// Every level that this processor has, best first.
    pub fn available() -> Vec<Self> {
        let detected = Level::new();
        #[cfg(target_arch = "x86_64")]
        let levels = [
            detected.as_avx512().map(Level::Avx512),
            detected.as_avx2().map(Level::Avx2),
            detected.as_sse2().map(Level::Sse2),
        ];
        #[cfg(not(target_arch = "x86_64"))]
        let levels = [Some(detected)];
        levels.into_iter().flatten().map(Self).collect()
    }

    /// Runs `work` with this thread's kernels at this level. Other threads are not affected.
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        let before = CURRENT.replace(Some(self));
        let result = work();
        CURRENT.set(before);
        result
    }
}

/// Declares a function, generic over `T: Real`, whose body is compiled once for each SIMD level and
/// gets its lanes as the first argument.
///
/// Whatever the body calls with vectors must be `#[inline(always)]`, and must not be a closure:
/// only inlined code gets the level's instructions.
macro_rules! kernel {
    ($(#[$meta:meta])* $vis:vis fn $name:ident($l:ident $(, $arg:ident: $type:ty)* $(,)?) $(-> $out:ty)? $body:block) => {
        $(#[$meta])*
        $vis fn $name<T: $crate::memory::nn::Real>($($arg: $type),*) $(-> $out)? {
            #[inline(always)]
            #[allow(unused_mut)]
            fn body<T: $crate::memory::nn::Real, L: $crate::memory::nn::lanes::Lanes<T>>($l: L, $(mut $arg: $type),*) $(-> $out)? $body

            let level = $crate::memory::nn::SimdLevel::current().0;
            #[cfg(target_arch = "x86_64")]
            {
                use fearless_simd::{Level, Simd};
                match level {
                    Level::Avx512(simd) => simd.vectorize(#[inline(always)] || body(T::lanes(simd), $($arg),*)),
                    Level::Avx2(simd) => simd.vectorize(#[inline(always)] || body(T::lanes(simd), $($arg),*)),
                    _ => {
                        let simd = level.as_sse2().expect("x86-64 has SSE2");
                        $crate::memory::nn::level::out_of_line(#[inline(always)] || body(T::lanes(simd), $($arg),*))
                    }
                }
            }
            #[cfg(not(target_arch = "x86_64"))]
            fearless_simd::dispatch!(level, simd => body(T::lanes(simd), $($arg),*))
        }
    };
}
pub(crate) use kernel;

/// Keeps the portable body's stack frame out of the dispatching function.
#[cfg(target_arch = "x86_64")]
#[inline(never)]
pub(crate) fn out_of_line<R>(body: impl FnOnce() -> R) -> R {
    body()
}
