//! Checks a new set by its own files, before anything is pointed at it.

use std::path::Path;

use serde::Serialize;

use crate::base::error::{Error, Failure, Result};
use crate::base::os::Os;
use crate::base::version::Version;
use crate::catalog::Catalog;
use crate::catalog::archive::HashSource;
use crate::cuda::discover::first_missing;
use crate::cuda::library::{LibraryFile, LibraryGroup, Origin};
use crate::gpu::binary::fat::FatBinaries;
use crate::gpu::kernels::Kernels;
use crate::matching::set_plan::SetPlan;

/// Of a set that was put together from sound archives.
#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum SetError {
    IncompleteSet { libraries: Vec<String> },
    WithoutKernels { archive: String, library: String, capability: Version, built: Kernels },
    OutOfStep { archive: String, library: String, provider: String, symbol: String },
}

impl Failure for SetError {}

/// The name of a sound archive whose files do not suit, so that another may do better.
pub fn unfit_archive(error: &Error) -> Option<&str> {
    match error.get()? {
        SetError::WithoutKernels { archive, .. } | SetError::OutOfStep { archive, .. } => {
            Some(archive)
        }
        SetError::IncompleteSet { .. } => None,
    }
}

/// `card` is the compute capability that the plan is for, where that is known.
pub fn ensure(
    catalog: &Catalog,
    plan: &SetPlan,
    staging: &Path,
    card: Option<&Version>,
) -> Result<()> {
    ensure_complete(catalog, plan, staging)?;
    let Some(set) = LibraryGroup::read_toolkit(Origin::Set, staging) else { return Ok(()) };
    for file in &set.files {
        let Some(take) = file.component.and_then(|part| plan.combination.take_of(part)) else {
            continue;
        };
        let (archive, library) = (take.archive.file_name().to_owned(), file.name.clone());
        if LibraryFile::speaks_for_its_component(&file.name)
            && let Some(capability) = card.cloned()
            && let Some(built) =
                FatBinaries::kernels_for(&file.path, std::slice::from_ref(&capability))
            && !built.run_on(&capability)
        {
            return Err(SetError::WithoutKernels { archive, library, capability, built }.into());
        }
        // The catalogue's archives of one release are known to go together.
        if plan
            .combination
            .takes
            .iter()
            .all(|take| take.archive.hash_source == HashSource::Catalogue)
        {
            continue;
        }
        let reused = plan.combination.reused.iter().flat_map(|reuse| &reuse.files);
        let mut providers = set.files.iter().chain(reused).filter(|provider| {
            file.imports().iter().any(|name| Os::HOST.same_name(name, &provider.name))
        });
        if let Some((provider, symbol)) =
            providers.find_map(|one| Some((one.name.clone(), first_missing(&file.path, one)?)))
        {
            return Err(SetError::OutOfStep { archive, library, provider, symbol }.into());
        }
    }
    Ok(())
}

fn ensure_complete(catalog: &Catalog, plan: &SetPlan, staging: &Path) -> Result<()> {
    let is_there = |name: &str| staging.join(Os::HOST.library_folder()).join(name).is_file();
    let mut libraries =
        plan.need.with_cudnn(plan.combination.cudnn.as_ref()).with_optional(catalog);
    libraries.retain(|l| plan.combination.take_of(l.component).is_some() && !is_there(&l.file));
    if libraries.is_empty() {
        return Ok(());
    }
    let libraries = libraries.into_iter().map(|library| library.file).collect();
    Err(SetError::IncompleteSet { libraries }.into())
}
