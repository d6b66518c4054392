//! Functions that one NVIDIA library wants of another, and that the winning copy lacks: error 127.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use object::{NameOrOrdinal, Object, ReadCache};
use serde::{Deserialize, Serialize};

use super::image::Image;
use super::{Environment, LibraryFile, Machine};
use crate::catalog::Component;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MissingSymbol {
    pub user: PathBuf,
    pub provider: PathBuf,
    /// The first of them.
    pub symbol: String,
}

pub(super) fn record_missing(machine: &mut Machine) {
    // Environments mostly share their libraries, so each pair is read once.
    let mut known = BTreeMap::new();
    let mut missing_in = |environment: &Environment| -> Vec<_> {
        let missing = |(user, provider): (&LibraryFile, &LibraryFile)| {
            let pair = (user.path.clone(), provider.path.clone());
            let symbol = known
                .entry(pair.clone())
                .or_insert_with(|| first_missing(&user.path, provider))
                .clone()?;
            Some(MissingSymbol { user: pair.0, provider: pair.1, symbol })
        };
        environment
            .views()
            .iter()
            .flat_map(|view| links(machine, view))
            .filter_map(missing)
            .collect()
    };
    let found: Vec<_> = machine.environments.iter().map(&mut missing_in).collect();
    for (environment, missing) in machine.environments.iter_mut().zip(found) {
        environment.missing_symbols = missing;
    }
}

/// Each winning library with each NVIDIA library that it imports.
fn links<'a>(
    machine: &'a Machine,
    environment: &'a Environment,
) -> Vec<(&'a LibraryFile, &'a LibraryFile)> {
    let is_nvidias = |name: &&String| Component::of_file(name).is_some();
    let files = machine
        .groups_for(Some(environment))
        .flat_map(|group| &group.files)
        .filter(|_| environment.framework.is_some());
    let names: BTreeSet<_> = files
        .filter(|file| file.imports().iter().any(|name| is_nvidias(&name)))
        .map(|file| &file.name)
        .collect();
    let users = names
        .into_iter()
        .filter_map(|name| machine.reachable(Some(environment), name).first().copied());
    let of_user = |user: &'a LibraryFile| {
        let providers = user
            .imports()
            .iter()
            .filter(is_nvidias)
            .filter_map(move |name| machine.provider(Some(environment), user, name));
        providers.filter(|provider| provider.is_genuine()).map(move |provider| (user, provider))
    };
    users.flat_map(of_user).collect()
}

fn first_missing(user: &Path, provider: &LibraryFile) -> Option<String> {
    let offered: BTreeSet<_> = symbols(&provider.path, None)?.into_iter().collect();
    symbols(user, Some(&provider.name))?.into_iter().find(|symbol| !offered.contains(symbol))
}

/// What a file takes from a library or, without one, what it offers.
pub fn symbols(path: &Path, from: Option<&str>) -> Option<Vec<String>> {
    let cache = ReadCache::new(File::open(path).ok()?);
    let text = |name: NameOrOrdinal<&[u8]>| match name {
        NameOrOrdinal::Name(name) => Some(String::from_utf8_lossy(name).into_owned()),
        NameOrOrdinal::Ordinal(_) => None,
    };
    match (object::File::parse(&cache).ok()?, from) {
        (object::File::Pe64(file), Some(library)) => {
            Image::new(&file, &cache).symbols_from(library)
        }
        (object::File::Pe64(file), None) => Image::new(&file, &cache).exports(),
        (file, Some(library)) => {
            let wanted = file
                .imports()
                .ok()?
                .flatten()
                .filter(|i| i.library() == library.as_bytes() && !i.is_weak());
            Some(wanted.filter_map(|import| text(import.name())).collect())
        }
        (file, None) => {
            Some(file.exports().ok()?.flatten().filter_map(|export| text(export.name())).collect())
        }
    }
}
