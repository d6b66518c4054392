//! A loaded library, and calls of its functions that return a status.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use super::Fault;
use crate::base::error::shown;
use crate::base::system;

/// Never unloaded: NVIDIA's libraries leave threads and exit handlers behind.
pub struct OpenLibrary(ManuallyDrop<libloading::Library>);

impl OpenLibrary {
    /// The error is the loader's code, where it has one, and its message.
    pub fn load(path: &Path) -> Result<Self, (Option<i32>, String)> {
        // SAFETY: this process exists to take whatever a library's initialisers do.
        unsafe { system::load_library(path) }.map(|library| Self(ManuallyDrop::new(library)))
    }

    pub fn open(path: &Path) -> Result<Self, Fault> {
        Self::load(path).map_err(|(code, detail)| Fault::Load {
            library: shown(path),
            code,
            detail,
        })
    }

    /// # Safety
    /// `F` must be a pointer to what the symbol really is.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F, Fault> {
        // SAFETY: passed on to the caller. The library stays loaded.
        let symbol = unsafe { self.0.get::<F>(name) };
        symbol.map(|symbol| *symbol).map_err(|_| Fault::NoFunction { function: name.to_owned() })
    }

    /// The file that the loader took, told by one of its symbols.
    pub fn file(&self, symbol: &str) -> Option<PathBuf> {
        // SAFETY: any symbol has an address, and this one is not followed.
        system::library_at(unsafe { self.function::<*const c_void>(symbol) }.ok()?)
    }
}

/// `call!(library, name(argument => type, ...))` calls a C function whose status is 0 for success.
///
/// It must stand in an `unsafe` block: the types have to be those of the function's header.
macro_rules! call {
    ($library:expr, $name:ident($($argument:expr => $type:ty),* $(,)?)) => {{
        let function = stringify!($name);
        $library.function::<unsafe extern "C" fn($($type),*) -> i32>(function).and_then(|call| {
            match call($($argument),*) {
                0 => Ok(()),
                code => Err($crate::gpu::worker::Fault::Call { function: function.to_owned(), code }),
            }
        })
    }};
}

pub(super) use call;
