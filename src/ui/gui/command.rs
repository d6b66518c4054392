//! What a screen can ask the wizard for.

use std::path::PathBuf;

use crate::base::version::Version;
use crate::ui::gui::state::bundle::BundleCommand;
use crate::ui::gui::state::clean::CleanCommand;
use crate::ui::gui::state::create::CreateCommand;
use crate::ui::gui::state::matching::MatchCommand;
use crate::ui::gui::state::repair::RepairCommand;
use crate::ui::gui::state::settings::SettingsCommand;
use crate::ui::text::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Page {
    Welcome,
    Driver,
    Framework,
    Repair,
    Create,
    Spec,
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
    /// With the newest cuDNN that goes with it.
    Cuda(Version),
}

#[derive(Clone, Copy, Debug)]
pub enum Dialog {
    Environment,
    Store,
    Archives,
    /// An environment, a program, a project or a log, whichever it turns out to be.
    AnyFile,
    AnyFolder,
    SaveLog,
    UsualStore,
    BundleLog,
    BundleProject,
    BundleFolder,
    Project,
    NewEnvironment,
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
    ExplainPasted,
    /// In place of what the box holds.
    Paste(String),
    Match(MatchCommand),
    Start,
    /// Starts again, and passes the proxy by for the rest of this run.
    StartDirect,
    Bundle(BundleCommand),
    /// Going on after a pause is also the yes to a changed plan.
    Pause(bool),
    Cancel,
    KeepWaiting,
    Check,
    Clean(CleanCommand),
    Undo {
        id: u32,
        force: bool,
    },
    AskToUndo(u32),
    /// Opens the settings at the mirrors.
    Mirrors,
    Repair(RepairCommand),
    Create(CreateCommand),
    Settings(SettingsCommand),
    /// Goes on with the unfinished work, or forgets it.
    Resume(bool),
    Export,
    Dismiss,
    /// Asks first if work is going on.
    Close,
    CloseAnyway,
}
