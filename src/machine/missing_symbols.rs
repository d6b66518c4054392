//! Functions that one NVIDIA library wants of another, and that the winning copy lacks: error 127.

use std::collections::{BTreeMap, BTreeSet};

use super::environment::Environment;
use super::snapshot::Machine;
use crate::catalog::component::Component;
use crate::cuda::discover::first_missing;
use crate::cuda::library::{LibraryFile, MissingSymbol};

pub fn record_missing(machine: &mut Machine) {
    // Environments mostly share their libraries, so each pair is read once.
    let mut known = BTreeMap::new();
    let mut missing = |(user, provider): (&LibraryFile, &LibraryFile)| {
        let pair = (user.path.clone(), provider.path.clone());
        let symbol =
            known.entry(pair.clone()).or_insert_with(|| first_missing(&user.path, provider));
        Some(MissingSymbol { user: pair.0, provider: pair.1, symbol: symbol.clone()? })
    };
    let missing_in = |environment: &Environment| -> Vec<_> {
        let views = environment.views();
        views.iter().flat_map(|view| links(machine, view)).filter_map(&mut missing).collect()
    };
    let found: Vec<_> = machine.environments.iter().map(missing_in).collect();
    for (environment, missing) in machine.environments.iter_mut().zip(found) {
        environment.missing_symbols = missing;
    }
}

/// Each winning library with each NVIDIA library that it imports.
fn links<'a>(
    machine: &'a Machine,
    environment: &'a Environment,
) -> Vec<(&'a LibraryFile, &'a LibraryFile)> {
    if environment.framework.is_none() {
        return Vec::new();
    }
    let is_nvidias = |name: &&String| Component::of_file(name).is_some();
    let files = machine.groups_for(Some(environment)).flat_map(|group| &group.files);
    let names: BTreeSet<_> = files
        .filter(|file| file.imports().iter().any(|name| is_nvidias(&name)))
        .map(|file| &file.name)
        .collect();
    let mut links = Vec::new();
    for name in names {
        let Some(&user) = machine.reachable(Some(environment), name).first() else { continue };
        let imports = user.imports().iter().filter(is_nvidias);
        let providers = imports.filter_map(|name| machine.provider(Some(environment), user, name));
        links.extend(providers.filter(|one| one.is_genuine()).map(|provider| (user, provider)));
    }
    links
}
