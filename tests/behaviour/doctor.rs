use std::fs;

use serde_json::{Value, json};

use crate::kit::{
    CUDNN, SET, World, cudnn_files, outcome, toolkit_files, tree, write, write_libraries, zip_of,
};

fn kinds(findings: &Value) -> Vec<&str> {
    findings.as_array().unwrap().iter().map(|finding| finding["kind"].as_str().unwrap()).collect()
}

impl World {
    fn findings(&self, environment: &str) -> Vec<String> {
        kinds(&self.run(&["doctor", "--python", environment]).json["findings"])
            .into_iter()
            .map(Into::into)
            .collect()
    }
}

#[test]
fn doctor_changes_nothing_and_finds_nothing_after_a_fix() {
    let world = World::new();
    let before = tree(&world.path(""));
    let sick = world.run(&["doctor", "--python", "env"]);
    let finding = &sick.json["findings"][0];
    assert_eq!(
        (sick.status, &finding["cause"], finding["libraries"].as_array().unwrap().len()),
        (1, &json!("missing-library"), 8)
    );
    assert!(finding["remedy"].as_str().unwrap().contains("fetch"));
    assert_eq!(tree(&world.path("")), before);
    world.fix(&[]);
    let well = world.run(&["doctor", "--python", "env"]);
    assert_eq!((well.status, &well.json["findings"]), (0, &json!([])));
}

#[test]
fn our_own_wiring_gone_stale_is_found_and_mended() {
    let world = World::new();
    world.fix(&[]);
    let site = world.path("env/Lib/site-packages");
    fs::rename(site.join("tensorflow-2.10.0.dist-info"), site.join("tensorflow-2.9.3.dist-info"))
        .unwrap();
    assert!(world.findings("env").contains(&"wiring-outdated".into()));
    assert_eq!((world.fix(&["--offline"]).status, world.findings("env")), (0, vec![]));

    fs::remove_dir_all(world.path(&format!("home/sets/{SET}"))).unwrap();
    assert_eq!(world.findings("env"), ["libraries-missing", "wiring-files-gone"]);
    assert_eq!((world.fix(&["--offline"]).status, world.findings("env")), (0, vec![]));

    fs::rename(world.path("env"), world.path("clone")).unwrap();
    let cloned = world.run(&["doctor", "--python", "clone"]).json;
    assert_eq!(kinds(&cloned["findings"]), ["wiring-cloned"]);
    assert!(kinds(&cloned["notes"]).contains(&"set-unused"));
    world.run(&["fix", "--python", "clone", "--yes", "--offline"]);
    let mended = world.run(&["doctor", "--python", "clone"]).json;
    assert!(mended["findings"] == json!([]) && !kinds(&mended["notes"]).contains(&"set-unused"));
}

#[test]
fn an_own_cudnn_needs_a_yes_and_can_be_merged_into_the_toolkit_and_taken_out_again() {
    let world = World::new();
    let toolkit = world.path("cuda");
    write_libraries(&toolkit, &toolkit_files());
    write(&toolkit.join("include/cudnn.h"), "an older header");
    let name = format!("own/cudnn-{}-x86_64-8.2.99.1_cuda11-archive (1).zip", std::env::consts::OS);
    write(&world.path(&name), zip_of(&[cudnn_files(), vec!["include/cudnn.h".into()]].concat()));
    let before = tree(&toolkit);
    let fix = |more: &[&str]| {
        let words = [
            &["fix", "--python", "env", "--yes", "--json", "--offline", "--from", "own", "--merge"],
            more,
        ]
        .concat();
        outcome(world.command(&words).env("CUDA_HOME", &toolkit))
    };
    let refused = fix(&[]);
    assert!(
        refused.error() == "offline" && refused.stderr.contains("--trust-own-files"),
        "{refused:?}"
    );

    assert_eq!(fix(&["--trust-own-files"]).status, 0);
    assert!(cudnn_files().iter().all(|file| toolkit.join(file).is_file()));
    assert_ne!(fs::read(toolkit.join("include/cudnn.h")).unwrap(), b"an older header");
    assert_eq!(world.run(&["history"]).json["entries"].as_array().unwrap().len(), 1);
    world.run(&["undo", "--yes"]);
    assert_eq!((tree(&toolkit), world.server.offsets(CUDNN)), (before, vec![]));
}

#[test]
fn a_support_log_gives_its_reader_the_same_findings_however_it_was_saved() {
    let world = World::new();
    write(&world.path("env/Lib/site-packages/numpy-2.1.0.dist-info/METADATA"), "");
    let seen = world.findings("env");
    assert_eq!(seen, ["package-conflict", "libraries-missing"]);
    world.run(&["report", "--python", "env", "-o", "log.txt"]);
    fs::remove_dir_all(world.path("env")).unwrap();
    let page = fs::read_to_string(world.path("log.txt")).unwrap();
    let wide: Vec<_> = format!("\u{feff}{}", page.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for form in [page.clone().into_bytes(), wide, format!("Hello,\n\n{page}\nThanks").into_bytes()]
    {
        write(&world.path("log.txt"), form);
        assert_eq!(kinds(&world.run(&["doctor", "--from", "log.txt"]).json["findings"]), seen);
    }
    assert_eq!(world.run(&["doctor", "--from", "catalog.json"]).error(), "no-support-log");
}

#[test]
fn explain_has_its_fixed_keys_and_reads_standard_input() {
    let world = World::new();
    write(
        &world.path("log"),
        "Could not load dynamic library 'cudnn64_7.dll'; dlerror: cudnn64_7.dll not found",
    );
    let explained = outcome(
        world
            .command(&["explain", "-", "--json"])
            .stdin(fs::File::open(world.path("log")).unwrap()),
    );
    let keys = ["causes", "libraries", "framework", "cuda", "cudnn"]
        .map(|key| explained.json[key].clone());
    assert_eq!(
        (explained.status, json!(keys)),
        (1, json!([["missing-library"], ["cudnn64_7.dll"], "tensorflow", null, "7"]))
    );
    assert_eq!(world.run(&["explain", "catalog.json"]).json["recognised"], false);
    assert_eq!(world.run(&["explain", "absent"]).error(), "io");
}

/// The interpreter is a script that does to `site-packages` what pip would.
#[cfg(unix)]
#[test]
fn a_framework_is_replaced_only_on_request_and_a_failed_pip_costs_no_libraries() {
    use std::os::unix::fs::PermissionsExt;
    let world = World::new();
    let site = world.path("env/Lib/site-packages");
    fs::rename(
        site.join("tensorflow-2.10.0.dist-info"),
        site.join("tensorflow_cpu-2.9.0.dist-info"),
    )
    .unwrap();
    let script = r#"#!/bin/sh
        cd "$(dirname "$0")/../Lib/site-packages"
        case "$*" in
            *"uninstall --yes tensorflow-cpu") rm -r tensorflow_cpu-* ;;
            *"uninstall --yes tensorflow") rm -r tensorflow-* ;;
            *"download --dest "*) ls tensorflow_cpu-* ;;
            *"install --no-index --find-links "*" tensorflow==2.10.1 numpy<2") mkdir tensorflow-2.10.1.dist-info ;;
            *"install --no-deps tensorflow-cpu==2.9.0") mkdir tensorflow_cpu-2.9.0.dist-info ;;
            *) echo "no index"; exit 1 ;;
        esac"#;
    write(&world.path("env/bin/python"), script);
    fs::set_permissions(world.path("env/bin/python"), fs::Permissions::from_mode(0o755)).unwrap();
    fs::create_dir(site.join("protobuf-4.21.0.dist-info")).unwrap();

    fs::create_dir(site.join("private_tool-1.0.dist-info")).unwrap();
    let unasked = world.fix(&[]);
    assert!(
        unasked.json["causes"] == json!(["cpu-only-build"])
            && unasked.stderr.contains("--replace-framework")
    );
    let replaced = world.fix(&["--replace-framework"]);
    assert_eq!(
        (replaced.status, kinds(&replaced.json["failed_repairs"])),
        (1, vec!["command-failed"])
    );
    assert_eq!(world.findings("env"), ["package-conflict"]);
    world.run(&["report", "-o", "log.txt"]);
    assert!(!fs::read_to_string(world.path("log.txt")).unwrap().contains("private-tool"));
    assert_eq!([2, 1].map(|_| world.run(&["undo", "--yes"]).json["undone"].clone()), [2, 1]);
    assert!(
        site.join("tensorflow_cpu-2.9.0.dist-info").exists()
            && !site.join("tensorflow-2.10.1.dist-info").exists()
    );
}
