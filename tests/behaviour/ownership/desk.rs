//! A person's computer, on which cudafit can also create an environment, and be killed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use crate::kit::{Outcome, World, outcome, program, tree, write};
use crate::stored::made_up;
use crate::stored::record::row;

pub const CREATE: &str = "create new --framework tensorflow==2.10.1";
pub const FIX: &str = "fix --python env";

pub struct Desk {
    pub world: World,
    program: PathBuf,
}

impl Desk {
    /// `env` has a NumPy that its TensorFlow cannot use.
    pub fn new() -> Self {
        static PROGRAM: OnceLock<PathBuf> = OnceLock::new();
        let world = World::new();
        write(&world.path("env/Scripts/python.exe"), "");
        let pythons = made_up::offer(&world);
        world.offer_uv();
        let program = PROGRAM.get_or_init(|| {
            let folder = scratch("made-up-python");
            made_up::program_for(&pythons, &program(), &folder)
        });
        let desk = Self { world, program: program.clone() };
        pip_install(&desk.site("env"), "numpy-2.0.2", "", &[("numpy/__init__.py", "# 2.0.2\n")]);
        desk
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.world.path(relative)
    }

    pub fn site(&self, environment: &str) -> PathBuf {
        site_of(&self.path(environment))
    }

    fn command(&self, line: &str) -> Command {
        let mut words: Vec<_> = line.split(' ').chain(["--json"]).collect();
        words.extend((!["list", "history", "doctor"].contains(&words[0])).then_some("--yes"));
        let (mut command, server) =
            (self.world.command_of(&self.program, &words), &self.world.server.address);
        command.env("PIP_INDEX_URL", format!("{server}/simple")).env("CONDA_CHANNEL_ALIAS", server);
        command.env("PATH", "");
        command
    }

    /// With `--yes`.
    pub fn run(&self, line: &str) -> Outcome {
        outcome(&mut self.command(line))
    }

    /// For a command that must not end in an error.
    pub fn does(&self, line: &str) -> serde_json::Value {
        let done = self.run(line);
        assert!(done.error() == "none" && !done.json.is_null(), "{line}: {done:?}");
        done.json
    }

    /// Whether it was killed before its end. `tests/lab/doubles/kill.c` lists the moments.
    #[cfg(unix)]
    pub fn kill(&self, line: &str, variable: &str, moment: &str) -> bool {
        static KILLER: OnceLock<PathBuf> = OnceLock::new();
        let killer = KILLER.get_or_init(|| {
            let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lab/doubles/kill.c");
            let output = scratch("killer").join("kill.so");
            let mut compiler = Command::new("cc");
            assert!(
                compiler
                    .args(["-shared", "-fPIC", "-o"])
                    .args([&output, &source])
                    .status()
                    .unwrap()
                    .success()
            );
            output
        });
        let ended = self.command(line).env("LD_PRELOAD", killer).env(variable, moment).output();
        ended.unwrap().status.code().is_none()
    }

    /// The person's own, with packages of the same names as a created one has.
    pub fn make_venv(&self, name: &str, text: &str) {
        write(&self.path(name).join("pyvenv.cfg"), format!("version = 3.10.5\n# {text}\n"));
        let site = self
            .path(name)
            .join(if cfg!(windows) { "Lib" } else { "lib/python3.10" })
            .join("site-packages");
        for release in ["pip-24.0", "tensorflow-2.10.1", "numpy-1.26.4"] {
            let module = format!("{}/__init__.py", release.split('-').next().unwrap());
            pip_install(&site, release, "", &[(&module, &format!("# {release} {text}\n"))]);
        }
    }

    pub fn rename(&self, from: &str, to: &str) {
        fs::create_dir_all(self.path(to).parent().unwrap()).unwrap();
        fs::rename(self.path(from), self.path(to)).unwrap();
    }
}

/// A folder beside the tests' own program, for what all of them share.
fn scratch(name: &str) -> PathBuf {
    let folder = program().with_file_name("tmp-for-tests").join(name);
    fs::create_dir_all(&folder).unwrap();
    folder
}

pub fn site_of(root: &Path) -> PathBuf {
    let for_unix = root.join("lib").join("python3.10");
    if for_unix.is_dir() { for_unix } else { root.join("Lib") }.join("site-packages")
}

/// As pip does it: the files of an earlier release go, and the record has each new file's hash.
pub fn pip_install(site: &Path, release: &str, requires: &str, files: &[(&str, &str)]) {
    let (name, version) = release.split_once('-').unwrap();
    pip_uninstall(site, name);
    let [about, record] = ["METADATA", "RECORD"].map(|file| format!("{release}.dist-info/{file}"));
    let metadata = format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}");
    let mut rows = String::new();
    for (file, text) in files.iter().chain(&[(about.as_str(), metadata.as_str())]) {
        write(&site.join(file), text);
        rows += &format!("{file},{}\n", row(text.as_bytes()));
    }
    write(&site.join(&record), format!("{rows}{record},,\n"));
}

pub fn pip_uninstall(site: &Path, name: &str) {
    for folder in fs::read_dir(site).into_iter().flatten().flatten() {
        if folder.file_name().to_string_lossy().starts_with(&format!("{name}-")) {
            let record = fs::read(folder.path().join("RECORD")).unwrap_or_default();
            for line in String::from_utf8_lossy(&record).lines() {
                let file = site.join(line.split(',').next().unwrap());
                let _ =
                    fs::remove_file(&file).and_then(|()| fs::remove_dir(file.parent().unwrap()));
            }
            let _ = fs::remove_dir_all(folder.path());
        }
    }
}

pub fn copy_folder(from: &Path, to: &Path) {
    for (path, content) in tree(from) {
        let twin = to.join(path.strip_prefix(from).unwrap());
        match (fs::read_link(&path), content) {
            #[cfg(unix)]
            (Ok(target), _) => std::os::unix::fs::symlink(target, twin).unwrap(),
            (_, Some(content)) => write(&twin, content),
            (_, None) => fs::create_dir_all(twin).unwrap(),
        }
    }
}

/// In place, as `cp` does, and with the size and the time that it had.
pub fn overwrite_unseen(file: &Path, text: &str) {
    let (mut bytes, time) = (fs::read(file).unwrap(), file.metadata().unwrap().modified().unwrap());
    bytes.splice(..text.len().min(bytes.len()), text.bytes());
    fs::write(file, bytes).unwrap();
    // Windows keeps no second time by which that could be told.
    if cfg!(unix) {
        fs::File::options().write(true).open(file).unwrap().set_modified(time).unwrap();
    }
}

pub fn append(file: &Path, text: &str) {
    write(file, [fs::read(file).unwrap(), text.into()].concat());
}

/// The files at or below `root` that hold this text.
pub fn holding(root: &Path, text: &str) -> Vec<PathBuf> {
    let has = |bytes: &Vec<u8>| memchr::memmem::find(bytes, text.as_bytes()).is_some();
    tree(root)
        .into_iter()
        .filter(|(_, bytes)| bytes.as_ref().is_some_and(has))
        .map(|(path, _)| path)
        .collect()
}
