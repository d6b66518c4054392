//! Why no wheels could be chosen.

use serde::Serialize;

use crate::base::error::Failure;

#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum ResolveError {
    /// No place has the wheel of uv that the catalogue names.
    NoUv { file: String },
}

impl Failure for ResolveError {}
