//! Which environments are looked after when the person names none.

use super::environment::Environment;
use super::snapshot::Machine;
use crate::base::env::Env;
use crate::catalog::Catalog;
use crate::framework::installed::Framework;

/// Those with CPU builds alone count only where there are no others.
pub fn subjects<'a>(catalog: &Catalog, machine: &'a Machine) -> Vec<&'a Environment> {
    let is_meant_for_gpu = |found: &Framework| {
        !found.may_be_meant_for_the_cpu()
            && found.rules(catalog).is_some_and(|rules| rules.leads || found.has_gpu_code(rules))
    };
    let all = machine.environments.iter().filter(|found| found.framework.is_some());
    let meant: Vec<_> =
        all.clone().filter(|found| found.frameworks().any(is_meant_for_gpu)).collect();
    if meant.is_empty() { all.collect() } else { meant }
}

/// The active one, or else all of those that come first.
pub fn likeliest<'a>(catalog: &Catalog, machine: &'a Machine, env: &Env) -> Vec<&'a Environment> {
    let all = subjects(catalog, machine);
    let active = env.path("VIRTUAL_ENV").or_else(|| env.path("CONDA_PREFIX"));
    let is_active = |found: &Environment| {
        active.as_ref().is_some_and(|root| machine.os.same_path(&found.root, root))
    };
    let leads = |found: &Environment| found.frameworks().any(|framework| framework.leads(catalog));
    let merit = |found: &Environment| {
        (is_active(found), leads(found), found.frameworks().any(|one| !one.is_general))
    };
    let best = all.iter().map(|found| merit(found)).max();
    all.into_iter().filter(|found| Some(merit(found)) == best).collect()
}
