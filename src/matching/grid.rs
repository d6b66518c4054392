//! Which releases of a framework go with which of CUDA, and which of them a machine can run.

use serde::Serialize;

use super::need::Need;
use super::release_ranges;
use super::target::GpuTarget;
use crate::base::version::Version;
use crate::catalog::Catalog;
use crate::gpu::driver::Driver;

#[derive(Clone, Debug, Default)]
pub struct Grid {
    pub framework: String,
    /// The version that it is shown for.
    pub own: Option<Version>,
    pub columns: Vec<Version>,
    pub rows: Vec<GridRow>,
}

/// Neighbouring releases of the framework that go with the same ones of CUDA.
#[derive(Clone, Debug)]
pub struct GridRow {
    pub first: Version,
    pub last: Version,
    pub cells: Vec<Cell>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cell {
    /// The framework was built with this release.
    Built,
    Works,
    /// It would work, but not on this driver or GPU.
    Blocked,
    Apart,
}

impl Grid {
    /// For the first framework of a need. It has no rows where the version decides nothing.
    pub fn new(catalog: &Catalog, driver: &Driver, of: &Need) -> Self {
        let (os, member) = (of.os, if of.brings_own { None } else { of.members.first() });
        let Some(rules) = member
            .and_then(|member| catalog.framework(&member.module))
            .filter(|rules| !rules.brings_own)
        else {
            return Self::default();
        };
        let own = member.map(|member| member.version.clone());
        let mut grid = Self {
            framework: rules.title.clone(),
            own,
            columns: catalog.cuda_releases(os),
            rows: Vec::new(),
        };
        for listed in release_ranges::releases(rules, os) {
            let Some((first, last)) = listed.series.clone().zip(listed.last().cloned()) else {
                continue;
            };
            let requirement = release_ranges::requirement(rules, listed);
            let Ok(Ok(need)) = Need::of_requirement(catalog, os, &requirement) else { continue };
            let target = GpuTarget::new(driver, need.os);
            let runs = |release: &Version| {
                target.build(&catalog.cuda, &need).is_ok()
                    && target.cautions(&catalog.cuda, release).is_ok()
            };
            let cell = |release: &Version| match need.accepts_cuda(catalog, release) {
                Err(_) => Cell::Apart,
                Ok(()) if !runs(release) => Cell::Blocked,
                Ok(()) if *release == need.cuda && !need.cuda.is_family() => Cell::Built,
                Ok(()) => Cell::Works,
            };
            let cells: Vec<_> = grid.columns.iter().map(cell).collect();
            match grid.rows.last_mut() {
                Some(row) if row.cells == cells => row.last = last,
                _ => grid.rows.push(GridRow { first, last, cells }),
            }
        }
        // A family that no row uses would only take up room.
        let is_used = |family: u32| {
            let mut cells = grid.rows.iter().flat_map(|row| row.cells.iter().zip(&grid.columns));
            cells.any(|(cell, release)| *cell != Cell::Apart && release.major() == family)
        };
        let width = grid.columns.iter().rposition(|release| is_used(release.major()));
        let used = grid.columns.iter().position(|release| is_used(release.major())).unwrap_or(0)
            ..width.map_or(0, |last| last + 1);
        grid.columns = grid.columns[used.clone()].to_vec();
        grid.rows.iter_mut().for_each(|row| row.cells = row.cells[used.clone()].to_vec());
        grid
    }
}

impl GridRow {
    pub fn covers(&self, version: &Version) -> bool {
        self.first <= *version && (*version <= self.last || version.belongs_to(&self.last))
    }

    pub fn title(&self) -> String {
        release_ranges::versions(Some(&self.first), Some(&self.last))
    }
}
