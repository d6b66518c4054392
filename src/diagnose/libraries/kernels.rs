//! Libraries that load, and have no code for the card.

use super::LibraryJudge;
use crate::base::error::shown;
use crate::diagnose::table::LibraryRow;
use crate::finding::{Finding, WrongFile};
use crate::matching::target::GpuTarget;

impl LibraryJudge<'_> {
    /// Not where the framework itself cannot use the card, which says it already.
    pub(super) fn without_kernels(&self) -> Vec<Finding> {
        let target = GpuTarget::new(&self.machine.driver, self.need.os);
        let usable = target.build(&self.catalog.cuda, self.need);
        let (Some(capability), Ok(())) = (&target.capability, usable) else { return Vec::new() };
        let unfit = self.table.iter().filter_map(LibraryRow::winner).filter_map(|file| {
            Some(WrongFile::LibraryWithoutKernels {
                built: file.unfit_for(Some(capability))?.clone(),
                libraries: vec![file.name.clone()],
                path: shown(&file.path),
                capability: capability.clone(),
            })
        });
        unfit.map(Finding::from).collect()
    }
}
