//! Which releases of a framework go with which of CUDA, and which of them a machine can run.

use serde::Serialize;

use super::{Need, Target};
use crate::catalog::Catalog;
use crate::machine::Driver;
use crate::os::Os;
use crate::version::Version;

#[derive(Clone, Debug, Default)]
pub struct Grid {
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
    pub fn new(catalog: &Catalog, os: Os, driver: &Driver) -> Self {
        let mut grid = Self { columns: catalog.cuda_releases(os), rows: Vec::new() };
        for series in catalog.tensorflow.releases.iter().map(|release| &release.series) {
            let requirement = format!("tensorflow-gpu=={series}");
            let Ok(Ok(need)) = Need::of_requirement(catalog, os, &requirement) else { continue };
            let target = Target::new(catalog, driver, &need);
            let runs = |release: &Version| {
                target.build(&catalog.cuda, &need).is_ok()
                    && target.cautions(&catalog.cuda, release).is_ok()
            };
            let cell = |release: &Version| match need.accepts_cuda(catalog, release) {
                Err(_) => Cell::Apart,
                Ok(()) if !runs(release) => Cell::Blocked,
                Ok(()) if *release == need.cuda => Cell::Built,
                Ok(()) => Cell::Works,
            };
            let cells: Vec<_> = grid.columns.iter().map(cell).collect();
            match grid.rows.last_mut() {
                Some(row) if row.cells == cells => row.last = series.clone(),
                _ => grid.rows.push(GridRow { first: series.clone(), last: series.clone(), cells }),
            }
        }
        // A family that no row uses would only take up room.
        let is_used = |family: u32| {
            let mut cells = grid.rows.iter().flat_map(|row| row.cells.iter().zip(&grid.columns));
            cells.any(|(cell, release)| *cell != Cell::Apart && release.major() == family)
        };
        let width = grid.columns.iter().rposition(|release| is_used(release.major()));
        let width = width.map_or(0, |last| last + 1);
        grid.columns.truncate(width);
        grid.rows.iter_mut().for_each(|row| row.cells.truncate(width));
        grid
    }
}

impl GridRow {
    pub fn covers(&self, version: &Version) -> bool {
        (&self.first..=&self.last).contains(&&version.series())
    }

    pub fn title(&self) -> String {
        match self.first == self.last {
            true => self.first.to_string(),
            false => format!("{}–{}", self.first, self.last),
        }
    }
}
