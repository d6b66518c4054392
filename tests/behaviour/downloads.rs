use std::fs;

use serde_json::json;

use crate::kit::server::Fault;
use crate::kit::{CUDNN, TOOLKIT, World, cudnn_files, eventually, outcome, tree, write, zip_of};

#[test]
fn a_cut_download_goes_on_where_it_stopped() {
    let world = World::new();
    world.server.fail(TOOLKIT, &[Fault::Cut, Fault::Status(503)]);
    assert_eq!(world.fix(&[]).status, 0);
    let half = world.served(TOOLKIT).len() / 2;
    assert_eq!(world.server.offsets(TOOLKIT), [0, half, half]);
}

#[test]
fn a_server_that_cannot_resume_is_asked_from_the_start() {
    for fault in [Fault::IgnoreRange, Fault::Status(416)] {
        let world = World::new();
        world.server.fail(TOOLKIT, &[Fault::Cut, fault]);
        assert_eq!(world.fix(&[]).status, 0, "{fault:?}");
    }
}

#[test]
fn a_download_goes_on_after_the_program_was_killed() {
    let world = World::new();
    world.server.fail(TOOLKIT, &[Fault::Stall]);
    let half = world.served(TOOLKIT).len() / 2;
    let mut first = world
        .command(&["fix", "--python", "env", "--yes"])
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    eventually(|| {
        tree(&world.path("home/cache")).values().flatten().any(|bytes| bytes.len() == half)
    });
    assert_eq!(world.fix(&[]).error(), "busy");
    first.kill().unwrap();
    first.wait().unwrap();
    assert_eq!(world.fix(&[]).status, 0);
    assert_eq!(world.server.offsets(TOOLKIT), [0, half]);
}

#[test]
fn damage_in_the_cache_is_found_and_mended() {
    for suffix in ["", ".partial"] {
        let world = World::new();
        write(
            &world.path(&format!(
                "home/cache/{}{suffix}",
                world.entries[0]["sha256"].as_str().unwrap()
            )),
            "rotten",
        );
        assert_eq!(world.fix(&[]).status, 0, "{suffix}");
    }
}

#[test]
fn another_archive_takes_the_place_of_one_that_fails() {
    let mut world = World::new();
    let older = zip_of(&[cudnn_files(), vec!["LICENSE".into()]].concat());
    world.offer(
        "older.zip",
        older,
        json!({"provides": ["cudnn"], "version": "8.1.0", "cuda": "11"}),
    );
    world.server.fail(CUDNN, &[Fault::Status(403)]);
    let fixed = world.fix(&[]);
    assert_eq!((fixed.status, &fixed.json["cudnn"]), (0, &json!("8.1")));
    assert_eq!(world.server.offsets(TOOLKIT), [0]);
}

#[test]
fn wheels_and_conda_packages_come_from_where_pip_and_conda_are_told_to_look() {
    let mut world = World::new();
    let (toolkit, cudnn) = (world.served(TOOLKIT), world.served(CUDNN));
    let fields = |index: usize, source: &str| {
        let known = &world.entries[index];
        json!({"provides": known["provides"], "version": known["version"], "cuda": known["cuda"], "source": source})
    };
    let (from_conda, from_pip) = (fields(0, "conda-forge"), fields(1, "wheels"));
    world.entries.clear();
    world.offer("toolkit.zip", toolkit.clone(), from_conda);
    world.offer("my_cudnn-8-any.whl", cudnn, from_pip);
    let page = br#"<a href="../../my_cudnn-8-any.whl#sha256=0">x</a>"#.to_vec();
    world
        .server
        .state
        .lock()
        .unwrap()
        .files
        .extend([("simple/my-cudnn/".into(), page), ("c/conda-forge/toolkit.zip".into(), toolkit)]);

    // NVIDIA's sources are given this server's address too, so nothing leaves the machine.
    let built_in: serde_json::Value =
        serde_json::from_str(include_str!("../../manifests/sources.json")).unwrap();
    let mut sources = built_in["sources"].as_array().unwrap().clone();
    sources.retain(|source| source["kind"] == "address");
    sources
        .iter_mut()
        .for_each(|source| source["url"] = json!(format!("{}/none", world.server.address)));
    fs::write(
        world.path("catalog.json"),
        json!({"format": 1, "archives": world.entries, "sources": sources}).to_string(),
    )
    .unwrap();
    write(
        &world.path("condarc"),
        format!("custom_channels:\n  conda-forge: {}/c\n", world.server.address),
    );

    let mut fix = world.command(&["fix", "--python", "env", "--yes", "--json"]);
    fix.env_remove("CUDAFIT_MIRROR")
        .env_remove("CONDA_CHANNEL_ALIAS")
        .env("CONDARC", world.path("condarc"));
    let fixed = outcome(fix.env("PIP_INDEX_URL", format!("{}/simple", world.server.address)));
    assert_eq!(fixed.status, 0, "{fixed:?}");
    assert_eq!(
        (
            world.server.offsets("c/conda-forge/toolkit.zip"),
            world.server.offsets("my_cudnn-8-any.whl")
        ),
        (vec![0], vec![0])
    );
}
