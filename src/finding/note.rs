//! Worth knowing, and no obstacle to computing on the GPU.

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Note {
    NoProfiler { library: String },
    TensorrtOptional { framework: String, major: u32 },
    NoCompilerTool { tool: String },
    NonAsciiFolder { path: String },
    OtherEnvironments { paths: Vec<String> },
    NewerGpuUnused { used: String, other: String, index: usize },
    PathTooLong { length: usize },
    SetUnused { path: String },
    SettingsUnreadable { path: String },
    BuildReplaced { package: String, build: String },
    PipLeftovers { package: String, paths: Vec<String> },
    CondaRecordStale { package: String, path: String },
}
