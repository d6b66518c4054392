//! Stage 1 where there is no interpreter. `assets/python/load.py` speaks the same way.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::library::OpenLibrary;
use super::reply;
use crate::base::version::Version;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LibraryToLoad {
    pub name: String,
    /// The copy that the framework's search comes to first, if there is one.
    pub path: Option<PathBuf>,
    /// `cudaRuntimeGetVersion`, or a function such as `cublasGetProperty`.
    pub version_function: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum LoadReply {
    /// Said beforehand, so that a crash has a name.
    Touching {
        name: String,
    },
    Loaded {
        name: String,
        path: PathBuf,
    },
    Failed {
        name: String,
        code: Option<i32>,
        detail: String,
    },
    Version {
        name: String,
        version: Version,
    },
    /// Whatever goes wrong after this, the libraries have loaded.
    Done {},
}

pub fn load(libraries: &[LibraryToLoad]) {
    let mut loaded = Vec::new();
    for wanted in libraries {
        let name = wanted.name.clone();
        reply(&LoadReply::Touching { name: name.clone() });
        let path = wanted.path.clone().unwrap_or_else(|| name.clone().into());
        match OpenLibrary::load(&path) {
            Ok(library) => {
                let real = wanted.version_function.as_ref().and_then(|symbol| library.file(symbol));
                reply(&LoadReply::Loaded { name, path: real.unwrap_or(path) });
                loaded.push((wanted, library));
            }
            Err((code, detail)) => reply(&LoadReply::Failed { name, code, detail }),
        }
    }
    for (wanted, library) in loaded {
        let name = wanted.name.clone();
        reply(&LoadReply::Touching { name: name.clone() });
        if let Some(version) = wanted.version_function.as_ref().and_then(|f| version(&library, f)) {
            reply(&LoadReply::Version { name, version });
        }
    }
    reply(&LoadReply::Done {});
}

fn version(library: &OpenLibrary, function: &str) -> Option<Version> {
    let mut number = 0;
    // SAFETY: the headers give these two shapes, each with one `int` for its output.
    unsafe {
        if function == "cudaRuntimeGetVersion" {
            let get = library.function::<unsafe extern "C" fn(*mut u32) -> i32>(function).ok()?;
            return (get(&mut number) == 0 && number > 0)
                .then(|| Version::from_cuda_number(number));
        }
        let get = library.function::<unsafe extern "C" fn(i32, *mut u32) -> i32>(function).ok()?;
        let parts: Option<Vec<_>> =
            (0..3).map(|part| (get(part, &mut number) == 0).then_some(number)).collect();
        Some(Version::new(&parts?))
    }
}
