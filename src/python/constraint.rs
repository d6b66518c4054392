//! The entry in an environment's pip settings that keeps pip from replacing a mended framework.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// In the environment's folder. It holds the pin.
pub const CONSTRAINTS_FILE: &str = "cudafit-constraints.txt";
/// In `site-packages`. It keeps pip working once that file has moved or gone.
pub const GUARD_FILE: &str = "cudafit-pip.pth";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Constraint {
    /// The environment's own `pip.ini` or `pip.conf`.
    pub settings: PathBuf,
    pub site: PathBuf,
    /// Such as `torch==2.6.0`.
    pub pin: String,
    /// The text of the constraints file that an earlier repair wrote.
    pub earlier: Option<String>,
    /// What goes into the settings, unless they have it from that repair.
    pub lines: Option<String>,
    pub makes_settings: bool,
}

/// The words are in the translations, under `no-constraint-*`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum NoConstraint {
    NoPip,
    /// pip takes only one setting of that name, so ours would switch theirs off.
    HasOwn {
        value: String,
    },
    Shared {
        path: String,
    },
    OddFile {
        path: String,
    },
}

impl Constraint {
    pub fn file(&self) -> PathBuf {
        self.settings.with_file_name(CONSTRAINTS_FILE)
    }

    pub fn guard(&self) -> PathBuf {
        self.site.join(GUARD_FILE)
    }
}
