//! Python packages, changed by the environment's own installer.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::child::{self, Ending};
use crate::error::{Error, Result, shown};
use crate::machine::{Environment, Machine};
use crate::os::Os;
use crate::progress::Control;
use crate::version::Version;
use crate::{files, worker};

/// A framework is half a gigabyte, and lines are slow.
const TIME_LIMIT: Duration = Duration::from_secs(4 * 3600);

const NO_INDEX: &str = "--no-index";

pub type Versions = BTreeMap<String, String>;

/// A program and its arguments. No shell ever reads them.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Invocation {
    pub program: PathBuf,
    pub arguments: Vec<String>,
}

impl Invocation {
    pub fn new(program: &Path, arguments: impl IntoIterator<Item = impl ToString>) -> Self {
        Self {
            program: program.to_owned(),
            arguments: arguments.into_iter().map(|word| word.to_string()).collect(),
        }
    }

    pub fn needs_network(&self) -> bool {
        !self.arguments.iter().any(|word| word == NO_INDEX || word == "uninstall")
    }

    /// As one would type it: for sh on Linux, for cmd on Windows.
    pub fn line(&self, os: Os) -> String {
        let quoted = |word: &String| match os {
            _ if word.chars().all(|c| {
                c.is_alphanumeric() || "-_./:".contains(c) || c == '\\' && os == Os::Windows
            }) =>
            {
                word.clone()
            }
            Os::Windows => format!("\"{word}\""),
            Os::Linux => format!("'{}'", word.replace('\'', r"'\''")),
        };
        [shown(&self.program)]
            .iter()
            .chain(&self.arguments)
            .map(quoted)
            .collect::<Vec<_>>()
            .join(" ")
    }

    pub fn run(&self, control: &Control) -> Result<()> {
        let mut command = Command::new(&self.program);
        command
            .args(&self.arguments)
            .env("PIP_DISABLE_PIP_VERSION_CHECK", "1")
            .current_dir(std::env::temp_dir());
        // Without activation, conda's Python for Windows finds its OpenSSL only through PATH.
        let conda = self
            .program
            .ancestors()
            .skip(1)
            .take(2)
            .map(|root| root.join(r"Library\bin"))
            .filter(|folder| folder.is_dir());
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        command.env(
            "PATH",
            worker::joined(&conda.chain(std::env::split_paths(&inherited)).collect::<Vec<_>>()),
        );
        let finished = child::run(&mut command, "", TIME_LIMIT, control, || {})?;
        if finished.ending == Ending::Exited {
            return Ok(());
        }
        let detail = finished.output[finished.output.len().saturating_sub(4)..].join("\n");
        Err(Error::CommandFailed { command: self.line(Os::HOST), detail })
    }
}

/// pip, or uv for an environment that has none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Installer {
    pub python: PathBuf,
    pub uv: Option<PathBuf>,
    /// A bundle's folder of wheels, which takes the place of the index while it has what is asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wheels: Option<PathBuf>,
}

impl Installer {
    pub fn of(machine: &Machine, environment: &Environment) -> Option<Self> {
        let uv = machine
            .tools
            .iter()
            .find(|tool| is_uv(tool))
            .filter(|_| !environment.packages.contains_key("pip"));
        Some(Self { python: environment.interpreter.clone()?, uv: uv.cloned(), wheels: None })
    }

    pub fn install(&self, words: &[String]) -> Invocation {
        let is_there = |folder: &Path, requirement: &String| {
            let name = requirement
                .split(['<', '>', '=', '~', '!'])
                .next()
                .unwrap_or_default()
                .replace('-', "_");
            let start = requirement
                .split_once("==")
                .map_or(format!("{name}-"), |(_, version)| format!("{name}-{version}-"));
            files::children(folder)
                .iter()
                .any(|wheel| files::file_name(wheel).to_lowercase().starts_with(&start))
        };
        let has_all = |folder: &&PathBuf| {
            words.iter().all(|word| word.starts_with('-') || is_there(folder, word))
        };
        let local = self
            .wheels
            .iter()
            .filter(has_all)
            .flat_map(|folder| [NO_INDEX.into(), "--find-links".into(), shown(folder)]);
        self.invocation("install", &local.chain(words.iter().cloned()).collect::<Vec<_>>())
    }

    /// One wheel for another machine, without what it depends on.
    pub fn download_for(
        &self,
        os: Os,
        python: &Version,
        folder: &Path,
        requirement: &str,
    ) -> Invocation {
        let platforms: &[&str] = match os {
            Os::Windows => &["win_amd64"],
            Os::Linux => &["manylinux2014_x86_64", "manylinux_2_28_x86_64"],
        };
        let platforms = platforms.iter().map(|platform| format!("--platform={platform}"));
        let rest = [
            "--no-deps",
            "--only-binary=:all:",
            &format!("--python-version={python}"),
            "--dest",
            &shown(folder),
            requirement,
        ]
        .map(String::from);
        self.invocation("download", &platforms.chain(rest).collect::<Vec<_>>())
    }

    pub fn download(&self, folder: &str, requirements: &[String]) -> Option<Invocation> {
        let words = [&["--dest".into(), folder.into()], requirements].concat();
        self.uv.is_none().then(|| self.invocation("download", &words))
    }

    pub fn uninstall(&self, names: &[String]) -> Invocation {
        self.invocation("uninstall", names)
    }

    fn invocation(&self, verb: &str, words: &[String]) -> Invocation {
        let (program, start) = match &self.uv {
            Some(uv) => {
                (uv, vec!["pip".to_owned(), verb.into(), "--python".into(), shown(&self.python)])
            }
            None if verb == "uninstall" => {
                (&self.python, ["-m", "pip", verb, "--yes"].map(String::from).into())
            }
            None => (&self.python, ["-m", "pip", verb].map(String::from).into()),
        };
        Invocation::new(program, start.iter().chain(words))
    }

    /// `None` once the environment is gone.
    pub fn versions(&self) -> Option<Versions> {
        versions_in(&self.python)
    }

    /// Puts back the packages that differ between `before` and `after`, and touches no others.
    pub(super) fn restore(&self, before: &Versions, after: Option<&Versions>) -> Result<()> {
        let Some(now) = self.versions() else { return Ok(()) };
        let stale = || {
            touched(before, after.unwrap_or(&now))
                .filter(|name| before.get(*name) != now.get(*name))
        };
        let added: Vec<_> = stale().filter(|name| !before.contains_key(*name)).cloned().collect();
        let earlier: Vec<_> =
            stale().filter_map(|name| Some(format!("{name}=={}", before.get(name)?))).collect();
        if !added.is_empty() {
            self.uninstall(&added).run(&Control::default())?;
        }
        if !earlier.is_empty() {
            self.install(&[vec!["--no-deps".into()], earlier].concat()).run(&Control::default())?;
        }
        Ok(())
    }
}

pub fn is_uv(tool: &Path) -> bool {
    shown(tool).trim_end_matches(".exe").rsplit(['/', '\\']).next() == Some("uv")
}

pub fn versions_in(location: &Path) -> Option<Versions> {
    Environment::open(location).ok().map(|environment| environment.packages)
}

/// The packages that came, went or changed.
pub fn touched<'a>(before: &'a Versions, after: &'a Versions) -> impl Iterator<Item = &'a String> {
    let changed = before.keys().filter(|name| before.get(*name) != after.get(*name));
    changed.chain(after.keys().filter(|name| !before.contains_key(*name)))
}
