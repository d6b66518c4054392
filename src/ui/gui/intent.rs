//! What a screen can ask of the wizard.

use std::convert::Infallible;
use std::path::PathBuf;

use jiff::civil::Date;

use crate::base::version::Version;
use crate::catalog::component::Component;
use crate::home::settings::{Creating, Subject};
use crate::machine::environment::Environment;
use crate::repair::kind::Topic;
use crate::ui::text::Language;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Page {
    #[default]
    Welcome,
    Driver,
    Framework,
    Repair,
    Create,
    #[serde(rename = "recipe")]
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
pub enum Selection {
    /// An index into the machine's environments.
    Environment(usize),
    /// A requirement, as pip takes it.
    Framework(String),
    /// With the newest cuDNN that goes with it.
    Cuda(Version),
}

/// A change to the request, after which it is planned again.
#[derive(Clone, Debug)]
pub enum Revision {
    Pick(usize),
    Extra(Component),
    Step(Topic),
    Store(PathBuf),
    Archives(PathBuf),
    Trust,
    /// Lets companions go that have no fitting build.
    Without(Vec<String>),
    /// Takes a framework's builds from this address from now on, or with none from their origin.
    BuildsFrom(String),
    AskAgain,
    /// One of several files that could be meant.
    ProjectFile(PathBuf),
    Day(Option<Option<Date>>),
    AcceptAddresses,
}

#[derive(Clone, Debug)]
pub enum Intent<C = Infallible> {
    /// A command that the screen itself carries out.
    Own(C),
    Go(Page),
    Back,
    Speak(Language),
    Select(Selection),
    /// Selects an environment that the person has pointed at.
    Adopt(Box<Environment>),
    /// A file or a folder of any kind: an environment, a program, a project or a log.
    Open(PathBuf),
    NewEnvironment(Subject),
    ResumeCreation(Creating),
    Revise(Revision),
    /// Says yes to another release of the framework, and shows that plan.
    ReplaceFramework,
    Start,
    /// Starts again, and passes the proxy by for the rest of this run.
    StartDirect,
    /// Going on after a pause is also the yes to a changed plan.
    Pause(bool),
    Cancel,
    Check,
    /// Opens the settings at the mirrors.
    Mirrors,
    KeepCopy,
    Export,
    SaveLog(PathBuf),
    Dismiss,
    /// Asks first if work is going on.
    Close,
    CloseAnyway,
}

pub type Intents<C> = Vec<Intent<C>>;
