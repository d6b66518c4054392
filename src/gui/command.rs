//! What a screen can ask the wizard for.

use std::path::PathBuf;

use super::bundle::BundleCommand;
use super::repair::RepairCommand;
use super::settings::SettingsCommand;
use crate::catalog::Component;
use crate::text::Language;
use crate::version::Version;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Page {
    Welcome,
    Driver,
    Paste,
    Framework,
    Repair,
    Match,
    Download,
    Extract,
    Check,
    Clean,
    History,
    Bundle,
    Settings,
}

/// What the libraries are for.
#[derive(Clone, Debug, PartialEq)]
pub enum Choice {
    /// An index into the machine's environments.
    Environment(usize),
    /// A requirement, as pip takes it.
    Framework(String),
    Cuda(Version),
}

#[derive(Clone, Copy, Debug)]
pub enum Dialog {
    Environment,
    Store,
    Archives,
    ErrorLog,
    SaveLog,
    UsualStore,
    BundleLog,
    BundleFolder,
}

#[derive(Clone, Debug)]
pub enum Command {
    Go(Page),
    Speak(Language),
    LookAgain,
    Choose(Choice),
    Browse(Dialog),
    /// A path from a dialog, or a typed one.
    Use(Dialog, PathBuf),
    Combination(usize),
    Toggle(Component),
    Start,
    /// Starts again, and passes the proxy by for the rest of this run.
    StartDirect,
    Bundle(BundleCommand),
    Pause(bool),
    Cancel,
    KeepWaiting,
    Check,
    Trust,
    Repairing(bool),
    Repair(RepairCommand),
    Settings(SettingsCommand),
    /// Goes on with the unfinished work, or forgets it.
    Resume(bool),
    Export,
    Dismiss,
    /// Asks first if work is going on.
    Close,
    CloseAnyway,
}
