//! Libraries that load, and have no code for the card.

use super::Judge;
use crate::base::error::shown;
use crate::diagnose::finding::{Finding, WrongFile};
use crate::diagnose::table::Row;
use crate::gpu::fit::Target;

impl Judge<'_> {
    /// Not where the framework itself cannot use the card, which says it already.
    pub(super) fn without_kernels(&self) -> Vec<Finding> {
        let target = Target::new(&self.machine.driver, self.need.os);
        let usable = target.build(&self.catalog.cuda, self.need).is_ok();
        let Some(capability) = target.capability.filter(|_| usable) else { return Vec::new() };
        let unfit = self.table.iter().filter_map(Row::winner).filter_map(|file| {
            Some(WrongFile::LibraryWithoutKernels {
                built: file.unfit_for(Some(&capability))?.clone(),
                libraries: vec![file.name.clone()],
                path: shown(&file.path),
                capability: capability.clone(),
            })
        });
        unfit.map(Finding::from).collect()
    }
}
