//! A framework's build as a step of a proposal, and the constraint that keeps it in place.

use std::slice;

use super::resolve::{Resolved, fill_in};
use crate::journal::step::Step;
use crate::machine::environment::Environment;
use crate::python::constraint::Constraint;
use crate::repair::builds::with_build;
use crate::repair::kind::{Repair, RepairKind};

/// Gives the step the person's wishes, and what the indexes have said to those.
pub(super) fn as_wished(mut repair: Repair, without: &[String], resolved: &Resolved) -> Repair {
    for order in repair.packages.iter_mut().flat_map(|work| &mut work.order.build) {
        order.without = without.to_vec();
    }
    fill_in(slice::from_mut(&mut repair), resolved);
    repair
}

/// The environment after that step. `None` if no build can be had.
pub(super) fn after(repair: &Repair, present: &Environment) -> Option<Environment> {
    let (order, build) = repair.packages.as_ref()?.build()?;
    Some(with_build(present, order, build))
}

/// Only for a GPU build that the step puts in place.
pub(super) fn constraint(repair: &Repair, environment: &Environment) -> Option<Repair> {
    let work = repair.packages.as_ref()?;
    let (order, build) =
        work.build().filter(|(_, build)| !build.is_present() && build.cuda.is_some())?;
    let planned = work.planned().iter().find(|package| package.change.name == order.package);
    let site = planned.map(|package| &package.site).or(work.order.site.as_ref())?;
    let pin = format!("{}=={}", order.package, build.version);
    match Constraint::plan(environment, site, pin) {
        Ok(constraint) => Repair::of(
            RepairKind::Constraint { framework: build.title(&order.package) },
            vec![Step::Constraint(constraint)],
        ),
        Err(reason) => Some(Repair::without_steps(RepairKind::NoConstraint { reason })),
    }
}
