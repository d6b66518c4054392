//! The paths in an error log that can lead to its environment.

use serde::Serialize;

/// Each list begins with the path that the log names last, which is nearest to the error.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Places {
    /// The `site-packages` folders.
    pub sites: Vec<String>,
    /// The packages' own folders inside those, or inside a packed program's `_internal`.
    #[serde(skip)]
    pub packages: Vec<String>,
    #[serde(skip)]
    pub interpreters: Vec<String>,
    #[serde(skip)]
    pub scripts: Vec<String>,
}
