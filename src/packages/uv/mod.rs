//! Runs uv, which works out the versions that go together. It installs and builds nothing.

pub mod stub_wheel;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use jiff::civil::Date;
pub use stub_wheel::StubWheel;
use url::Url;

use super::index::Places;
use crate::archive;
use crate::base::child;
use crate::base::child::Ending;
use crate::base::control::Control;
use crate::base::error::{At, Error, Result, RunError};
use crate::base::files;
use crate::base::version::Version;
use crate::catalog::archive::Format;
use crate::journal::error::ChangeError;
use crate::net::{Network, ProxyRoute};
use crate::python::package::Package;
use crate::python::requirement::parse;

const TIME_LIMIT: Duration = Duration::from_secs(600);
const LAST_DAY: Date = Date::constant(2200, 1, 1);

#[derive(Default)]
pub struct Task {
    pub requirements: Vec<String>,
    pub constraints: Vec<String>,
    /// Packages that are not taken, whoever asks for them.
    pub left_out: Vec<String>,
    /// Packages that no index has, or not in this version.
    pub stubs: Vec<StubWheel>,
    /// Pins that are kept where they fit.
    pub preferred: Vec<String>,
    /// Nothing that came out after it is taken, but for the packages in `later`, which have days
    /// of their own or none.
    pub day: Option<Date>,
    pub later: Vec<(String, Option<Date>)>,
}

pub struct Uv<'a> {
    /// A new folder for the program and its files.
    pub bench: &'a Path,
    pub network: &'a Network,
    pub places: &'a Places,
    /// Any that runs. uv asks it about the machine.
    pub interpreter: &'a Path,
    pub python: &'a Version,
}

impl Uv<'_> {
    /// Takes the program out of its verified wheel.
    pub fn unpack(&self, wheel: &Path) -> Result<PathBuf> {
        let name = format!("uv{}", std::env::consts::EXE_SUFFIX);
        let program = self.bench.join(&name);
        fs::write(&program, archive::member(wheel, Format::Zip, &format!("/scripts/{name}"))?)
            .at(&program)?;
        #[cfg(unix)]
        fs::set_permissions(&program, std::os::unix::fs::PermissionsExt::from_mode(0o700))
            .at(&program)?;
        Ok(program)
    }

    /// An exact requirement for each package that is needed. The installed ones keep their versions
    /// where they can, even versions that no index has.
    pub fn resolve(
        &self,
        program: &Path,
        requirements: &[String],
        installed: &[Package],
        control: &Control,
    ) -> Result<Vec<String>> {
        let task = Task {
            requirements: requirements.to_vec(),
            stubs: installed.iter().map(StubWheel::of).collect(),
            preferred: installed
                .iter()
                .map(|one| format!("{}=={}", one.name, one.version))
                .collect(),
            ..Task::default()
        };
        self.compile(program, &task, control)?.map_err(|said| {
            let detail = said.lines().take(12).collect::<Vec<_>>().join("\n");
            ChangeError::NoFittingPackages { requirements: requirements.to_vec(), detail }.into()
        })
    }

    /// Whether the index says when its files came out. To uv, a file without that is not there.
    pub fn knows_days(&self, program: &Path, control: &Control) -> Result<bool> {
        // uv's own wheel has come from this index, and needs no other.
        let task = Task { requirements: vec!["uv".into()], day: Some(LAST_DAY), ..Task::default() };
        let with_a_wheel = Uv { python: &Version::new(&[3, 12]), ..*self };
        Ok(with_a_wheel.compile(program, &task, control)?.is_ok())
    }

    /// The pins, or else why there are none, in uv's words.
    pub fn compile(
        &self,
        program: &Path,
        task: &Task,
        control: &Control,
    ) -> Result<Result<Vec<String>, String>> {
        let folder = tempfile::tempdir_in(self.bench).at(self.bench)?;
        task.stubs.iter().try_for_each(|outline| outline.write(folder.path()))?;
        let mut command = self.command(program, folder.path())?;
        let never = task.left_out.iter().map(|name| format!("{name}; sys_platform == 'none'"));
        // uv prefers the versions that it finds in its output file.
        for (option, lines) in [
            (
                "output-file",
                task.preferred.iter().filter(|pin| parse(pin).is_some()).cloned().collect(),
            ),
            ("constraints", task.constraints.clone()),
            ("overrides", never.collect::<Vec<_>>()),
        ] {
            // uv splits these options' values at spaces, which the folder's own name has none of.
            let name = format!("{}/{option}.txt", files::file_name(folder.path()));
            fs::write(self.bench.join(&name), lines.join("\n")).at(folder.path())?;
            command.arg(format!("--{option}={name}"));
        }
        if let Some(day) = task.day {
            command.arg(format!("--exclude-newer={day}T23:59:59Z"));
            command.args(task.later.iter().map(|(name, day)| {
                format!(
                    "--exclude-newer-package={name}={}",
                    day.map_or("false".into(), |day| format!("{day}T23:59:59Z"))
                )
            }));
        }
        let finished =
            child::run(&mut command, &task.requirements.join("\n"), TIME_LIMIT, control, || {})?;
        let pins = || files::read_text(&folder.path().join("output-file.txt"));
        match finished.ending {
            Ending::Exited => Ok(Ok(pins()?.lines().map(String::from).collect())),
            _ if finished
                .output
                .iter()
                .any(|line| line.contains("No solution found") || line.starts_with("hint: ")) =>
            {
                Ok(Err(finished.last_words(finished.output.len())))
            }
            _ => {
                Err(RunError::CannotStart { program: "uv".into(), detail: finished.last_words(12) }
                    .into())
            }
        }
    }

    /// Addresses may hold passwords, so they go into variables and never onto the command line.
    fn command(&self, program: &Path, stubs: &Path) -> Result<Command> {
        let (mut command, access) = (Command::new(program), &self.network.access);
        let Places { links, earlier_indexes, indexes, .. } = self.places;
        let inherited = std::env::vars_os()
            .map(|(name, _)| name)
            .filter(|name| name.to_string_lossy().starts_with("UV_"));
        inherited.for_each(|name| _ = command.env_remove(name));
        command.args([
            "pip",
            "compile",
            "-",
            "--quiet",
            "--no-config",
            "--cache-dir=cache",
            "--no-build",
            "--no-header",
        ]);
        command.env("UV_NO_WRAP", "1");
        command.args(["--no-annotate", "--no-python-downloads", "--system-certs", "--color=never"]);
        command
            .arg(format!("--python-version={}", self.python))
            .arg("--python")
            .arg(self.interpreter);
        command
            .current_dir(self.bench)
            .envs(["TMPDIR", "TMP", "TEMP"].map(|name| (name, self.bench)));

        let stubs = Url::from_file_path(stubs).map_err(|()| Error::internal("outlines"))?;
        let links = [&stubs].into_iter().chain(links).map(|link| link.as_str().replace(',', "%2C"));
        command.env("UV_FIND_LINKS", links.collect::<Vec<_>>().join(","));
        let further: Vec<_> =
            earlier_indexes.iter().chain(indexes.iter().skip(1)).map(Url::as_str).collect();
        command
            .env("UV_INDEX", further.join(" "))
            .env("UV_INSECURE_HOST", access.trusted_hosts.join(" "));
        command.args(earlier_indexes.is_empty().then_some("--index-strategy=unsafe-best-match"));
        let Some(main) = indexes.first() else {
            command.arg("--no-index");
            return Ok(command);
        };
        command.env("UV_DEFAULT_INDEX", main.as_str());
        let variables = match self.network.way_to(main) {
            ProxyRoute::ByVariables => Vec::new(),
            ProxyRoute::Direct => vec![("NO_PROXY", "*".to_owned())],
            ProxyRoute::Through(proxy, bypass) => ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"]
                .map(|name| (name, proxy.to_string()))
                .into_iter()
                .chain([("NO_PROXY", bypass)])
                .collect(),
        };
        variables.into_iter().for_each(|(name, value)| {
            _ = command.env(name.to_lowercase(), &value).env(name, value)
        });
        let authorities = access
            .certificates
            .iter()
            .flat_map(|path| files::all_below(path))
            .flat_map(|file| files::read_text(&file));
        let (authorities, bundle) =
            (authorities.collect::<Vec<_>>().join("\n"), self.bench.join("authorities.pem"));
        if !authorities.is_empty() {
            fs::write(&bundle, authorities).at(&bundle)?;
            command.env("SSL_CERT_FILE", &bundle);
        }
        Ok(command)
    }
}
