//! The way that the loader takes for one file: where it looks, and which copy it stops at.

use std::path::PathBuf;

use super::table::LibraryRow;
use crate::catalog::component::Component;
use crate::cuda::library::LibraryFile;
use crate::machine::environment::Environment;
use crate::machine::snapshot::Machine;

#[derive(Debug, PartialEq)]
pub enum Stop<'a> {
    /// Folders that are searched one after another, and do not have it.
    Empty(Vec<PathBuf>),
    Wins(&'a LibraryFile),
    Hidden(&'a LibraryFile),
    Unsearched(&'a LibraryFile),
}

pub fn route<'a>(
    machine: &Machine,
    environment: &Environment,
    row: &'a LibraryRow,
) -> Vec<Stop<'a>> {
    let mut ahead = machine.search_order(Some(environment));
    // XLA looks for its tools in places of its own.
    if row.component.is_some_and(Component::is_compiler_tool) {
        ahead.clear();
    }
    let wired: Vec<_> = environment.active_wiring().iter().flat_map(|w| w.files()).collect();
    let mut stops = Vec::new();
    for (index, file) in row.copies.iter().enumerate() {
        let place = ahead.iter().position(|folder| machine.os.same_path(folder, &file.folder));
        if let Some(place) = place
            && !wired.contains(&file.path.as_path())
        {
            let passed: Vec<_> = ahead.drain(..=place).take(place).collect();
            stops.extend((index == 0 && !passed.is_empty()).then_some(Stop::Empty(passed)));
        }
        stops.push(if index == 0 { Stop::Wins(file) } else { Stop::Hidden(file) });
    }
    stops.extend((row.copies.is_empty() && !ahead.is_empty()).then_some(Stop::Empty(ahead)));
    stops.extend(row.unsearched.iter().map(Stop::Unsearched));
    stops
}
