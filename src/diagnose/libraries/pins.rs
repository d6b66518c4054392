//! NVIDIA's Python packages that a framework uses, in other versions than it pins.

use super::LibraryJudge;
use crate::catalog::component::Component;
use crate::catalog::nvidia_packages::{component_of, family_in};
use crate::cuda::library::Origin;
use crate::diagnose::table::LibraryRow;
use crate::finding::Finding;
use crate::framework::installed::OffPin;
use crate::matching::installed_need::off_pin;

impl LibraryJudge<'_> {
    /// A finding and a note. Only a framework that counts on these packages refuses an older one.
    pub(super) fn off_pins(&self) -> (Option<Finding>, Option<Finding>) {
        let Some(framework) = &self.environment.framework else { return (None, None) };
        let insists = self.catalog.framework(&framework.module).is_some_and(|r| r.brings_own);
        let in_use =
            framework.pins.off_pins.iter().filter(|pin| self.need.brings_own || self.wins(pin));
        let (short, others): (Vec<_>, Vec<_>) = in_use.partition(|pin| insists && pin.falls_short);
        let finding = |pins| off_pin(self.machine.os, self.environment, framework, pins);
        (finding(&short), finding(&others))
    }

    /// cuDNN's version is judged from its own files.
    fn wins(&self, pin: &OffPin) -> bool {
        let component = component_of(&pin.package).filter(|part| *part != Component::Cudnn);
        let winner = component.and_then(|part| self.rows_of(part).find_map(LibraryRow::winner));
        // The packages for CUDA 11 and 12 end in their family. Later ones do not.
        let major = self.need.cuda.major();
        family_in(&pin.package).map_or(major >= 13, |family| family.major() == major)
            && winner.is_some_and(|file| {
                matches!(self.origin(file), Some(Origin::Pip | Origin::Bundled))
            })
    }
}
