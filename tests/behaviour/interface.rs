//! What scripts count on, and what a release stored: both as recorded from the release's own binary.
//!
//! `CUDAFIT_RELEASED=BINARY cargo test --test behaviour record_a_release -- --ignored` writes the
//! records, for the system that it runs on.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::{Value, json};

use crate::kit::{
    CUDNN, Outcome, TOOLKIT, World, outcome, program, toolkit_files, tree, write, write_libraries,
};
use crate::stored::record;

/// For each command or run: its flags, or its exit status and the paths of its JSON keys.
type Interface = BTreeMap<String, BTreeSet<String>>;

const RUNS: &str = "explain error.txt
plan
plan --framework tensorflow==2.10.0
plan --framework torch==2.6.0
plan --framework jax --os windows
plan --framework nothing
doctor --python env
check --python env
fix --python env --offline --yes
fix --python env
fix --python env --dry-run
bundle -o usb --python env --yes
fix --python env --yes
doctor --python env
report --python env -o log.txt
doctor --from log.txt
list
history
env 11.8
settings proxy none
clean
undo --yes
undo --yes
install --cuda 11.8 --cudnn 8 --yes
remove 11.8
uninstall --yes";

const RELEASE: &str = "75254b6";

fn recorded(name: &str) -> PathBuf {
    record::path_of(RELEASE, name)
}

fn read<T: serde::de::DeserializeOwned>(name: &str) -> T {
    record::read(RELEASE, name)
}

fn run(world: &World, program: &Path, line: &str) -> Outcome {
    let words: Vec<_> = line.split(' ').chain(["--json"]).collect();
    let mut command = world.command_of(program, &words);
    command.env("CUDA_HOME", world.path("cuda")).env("LD_LIBRARY_PATH", world.path("cuda/lib"));
    outcome(command.env("PATH", ""))
}

/// Two levels are what the manual promises.
fn keys(value: &Value, above: &str, found: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) => items.iter().take(1).for_each(|item| keys(item, above, found)),
        Value::Object(fields) if above.matches('.').count() < 2 => {
            for (name, field) in fields {
                found.insert(format!("{above}.{name}"));
                keys(field, &format!("{above}.{name}"), found);
            }
        }
        _ => {}
    }
}

fn interface(program: &Path) -> Interface {
    let (world, mut all) = (World::new(), Interface::new());
    let help = |words: &[&str]| {
        String::from_utf8(world.command_of(program, words).output().unwrap().stdout).unwrap()
    };
    let (command, flag) = (
        Regex::new(r"(?m)^  ([a-z]+)  ").unwrap(),
        Regex::new(r"(?m)^ +(?:(-\w), )?(--[a-z-]+)").unwrap(),
    );
    for name in command.captures_iter(&help(&["--help"])).map(|found| found[1].to_owned()) {
        let page = help(&[&name, "--help"]);
        let flags = flag.captures_iter(&page).flat_map(|found| [found.get(1), found.get(2)]);
        all.insert(name, flags.flatten().map(|flag| flag.as_str().to_owned()).collect());
    }
    write(&world.path("error.txt"), "Could not load dynamic library 'cudart64_110.dll'; dlerror");
    for (index, line) in RUNS.lines().enumerate() {
        let done = run(&world, program, line);
        let mut facts = BTreeSet::from([format!("status {} {}", done.status, done.error())]);
        keys(&done.json, "", &mut facts);
        all.insert(format!("{index:02} {line}"), facts);
    }
    all
}

#[test]
fn every_released_command_flag_status_and_json_key_is_still_there() {
    let (released, now): (Interface, _) = (read("interface"), interface(&program()));
    assert!(released.len() > RUNS.lines().count() + 15);
    for (name, facts) in released {
        let gone: Vec<_> = facts.difference(&now[&name]).collect();
        assert!(gone.is_empty(), "{name}: {gone:?}");
    }
}

/// A toolkit with one damaged library, and no cuDNN.
fn broken_world() -> World {
    let world = World::new();
    write_libraries(&world.path("cuda"), &toolkit_files());
    write(&world.path("cuda").join(&toolkit_files()[4]), "no library");
    fs::create_dir(world.path("drive")).unwrap();
    world
}

#[test]
#[ignore = "it needs the binary of a release"]
fn record_a_release() {
    let released = PathBuf::from(std::env::var_os("CUDAFIT_RELEASED").unwrap());
    write(&recorded("interface"), format!("{:#}\n", json!(interface(&released))));

    let world = broken_world();
    let before = tree(&world.path(""));
    for line in [
        "bundle -o usb --cuda 11.8 --cudnn 8 --yes",
        "settings mirror.wheels http://127.0.0.1:1/simple",
        "report --python env -o log.txt",
        "fix --python env --yes --store drive --merge",
    ] {
        assert_eq!(run(&world, &released, line).status, 0, "{line}");
    }
    let causes = &run(&world, &released, "doctor --from log.txt").json["causes"];
    write(&recorded("causes"), format!("{causes}\n"));
    let mut files = record::record(&world, &before);
    // The bundle's copy of the program.
    files.remove(&format!("usb/cudafit{}", std::env::consts::EXE_SUFFIX));
    write(&recorded("files"), format!("{:#}\n", json!(files)));
}

#[test]
fn what_the_release_stored_opens_and_its_changes_are_undone() {
    let (world, program) = (broken_world(), program());
    let state = || ["env", "cuda", "drive"].map(|folder| tree(&world.path(folder)));
    let before = state();
    record::lay_out(&world, read("files"));
    let run = |line| run(&world, &program, line).json;
    assert_ne!(state(), before);
    let settings = &run("settings")["settings"];
    assert_eq!(
        [&settings["store"], &settings["mirror.wheels"]],
        [&json!(world.path("drive")), &json!("http://127.0.0.1:1/simple")]
    );
    assert_eq!(run("list")["sets"][0]["used_by"], json!([world.path("env/Lib/site-packages")]));
    assert_eq!(run("doctor --python env")["findings"], json!([]));
    assert_eq!(run("doctor --from log.txt")["causes"], read::<Value>("causes"));
    assert_eq!(run("history")["entries"].as_array().unwrap().len(), 1);
    assert_eq!(run("undo --yes")["undone"], 1);
    assert_eq!(state(), before);

    for archive in [TOOLKIT, CUDNN] {
        write(&world.path("usb/archives").join(archive), world.served(archive));
    }
    let fixed = run("fix --python env --from usb --yes");
    assert_eq!([&fixed["changed"], &fixed["downloads"]], [&json!(true), &json!([])], "{fixed}");
    assert_eq!(world.server.state.lock().unwrap().requests, []);
}
