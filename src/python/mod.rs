//! Pythons as they lie on disk: finding them, their packages, pip's constraint, and laying one out.

pub mod constraint;
pub mod discover;
pub mod inside;
pub mod layout;
pub mod new_environment;
pub mod new_python;
pub mod owned;
pub mod package;
pub mod platform;
mod poetry;
pub mod record;
mod sites;
pub mod wheel;

pub use layout::{Python, packages_at};

const STORE_MARK: &str = "PythonSoftwareFoundation.Python.";

#[rustfmt::skip] #[allow(unused_imports)] pub mod requirement { pub use crate::catalog::nvidia_packages::META_PACKAGE; pub use crate::catalog::nvidia_packages::stem; pub use crate::base::requirement::*; } // SHIM

#[rustfmt::skip] #[allow(unused_imports)] pub mod listed { pub use crate::python::record::*; } // SHIM

#[allow(dead_code)] // SHIM
pub fn discover(
    catalog: &crate::catalog::Catalog,
    search: &crate::base::search_paths::SearchPaths,
    own: Vec<std::path::PathBuf>,
) -> Vec<crate::machine::environment::Environment> {
    crate::machine::environment::Environment::open_all(
        catalog,
        &[discover::places(search), own].concat(),
    )
}
