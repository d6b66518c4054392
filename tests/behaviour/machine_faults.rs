//! Trouble on the machine itself. Full and read-only disks, and kills, are in `tests/lab`.

use std::fs;

use serde_json::json;

use crate::kit::{SET, World, write};

#[test]
fn a_store_that_was_moved_is_used_where_it_is_now() {
    let world = World::new();
    world.fix(&[]);
    fs::rename(world.path("home/sets"), world.path("moved")).unwrap();
    fs::remove_dir_all(world.path("home/cache")).unwrap();
    assert!(
        world.run(&["doctor", "--python", "env"]).json["findings"]
            .to_string()
            .contains("wiring-files-gone")
    );
    let fixed = world.fix(&["--offline", "--store", "moved"]);
    assert_eq!((fixed.status, &fixed.json["set"]), (0, &json!(null)), "{fixed:?}");
    assert_eq!(world.run(&["list"]).json["sets"][0]["path"], json!(world.path("moved").join(SET)));
}

#[test]
fn a_damaged_journal_is_named_and_blocks_nothing() {
    let world = World::new();
    world.fix(&["--to", "own place"]);
    write(&world.path("home/journal/000001.json"), r#"{"format": 1, "id": 1, "ste"#);
    let undone = world.run(&["undo", "--yes"]);
    assert!(undone.json["undone"].is_null() && undone.stderr.contains("000001.json"), "{undone:?}");
    assert_eq!(world.run(&["doctor", "--python", "env"]).status, 0);
    assert_eq!(world.fix(&["--offline"]).json["changed"], false);
}

#[test]
fn damaged_settings_count_as_none_and_are_kept() {
    let world = World::new();
    write(&world.path("home/settings.json"), "{\"store\": ");
    let fixed = world.fix(&["--store", "drive"]);
    assert!(fixed.status == 0 && fixed.stderr.contains("settings.json"), "{fixed:?}");
    assert_eq!(fs::read(world.path("home/settings.damaged")).unwrap(), b"{\"store\": ");
    assert_eq!(world.run(&["settings"]).json["settings"]["store"], json!(world.path("drive")));
    for (words, kind) in [
        (["settings", "mirror.x", "http://a"], "unknown-setting"),
        (["settings", "mirror.wheels", "a"], "bad-mirror"),
    ] {
        assert_eq!((world.run(&words).error(), world.run(&words).status), (kind, 2));
    }
}

#[test]
fn awkward_names_come_through_the_wiring_and_the_support_log() {
    let (world, name) = (World::new(), "张 三 'q' 100% & a;b");
    let (environment, store) = (format!("{name}/env"), format!("{name}/store"));
    world.environment(&environment, "2.10.0");
    let run = |words: &[&str]| {
        crate::kit::outcome(
            world.command(words).arg("--json").env("CUDAFIT_HOME", world.path(name)),
        )
    };
    let fixed = run(&["fix", "--python", &environment, "--store", &store, "--yes"]);
    assert_eq!(
        (fixed.status, &fixed.json["stages"][0]["status"]),
        (0, &json!("passed")),
        "{fixed:?}"
    );
    run(&["report", "--python", &environment, "-o", "log.txt"]);
    assert!(fs::read_to_string(world.path("log.txt")).unwrap().contains(name));
    assert_eq!(run(&["doctor", "--from", "log.txt"]).json["findings"], json!([]));
    assert_eq!(run(&["undo", "--yes"]).json["undone"], 1);
}

#[cfg(windows)]
mod on_windows {
    use std::os::windows::fs::OpenOptionsExt;

    use super::*;

    /// As a loaded DLL or an antivirus holds a file: others may read it, and no more.
    fn hold(path: &std::path::Path) -> fs::File {
        fs::File::options().read(true).share_mode(1).open(path).unwrap()
    }

    #[test]
    fn a_dll_in_use_stops_an_undo_before_it_begins() {
        let world = World::new();
        world.fix(&[]);
        let before = world.state();
        let held = hold(&world.path(&format!("home/sets/{SET}/bin/cudnn64_8.dll")));
        assert_eq!(
            (world.run(&["undo", "--yes"]).error(), world.run(&["remove", SET, "--yes"]).error()),
            ("in-use", "in-use")
        );
        assert_eq!(world.state(), before);
        drop(held);
        assert_eq!(world.run(&["undo", "--yes"]).status, 0);
    }

    #[test]
    fn a_rename_that_is_denied_for_some_seconds_is_waited_for() {
        let world = World::new();
        let partial = world
            .path(&format!("home/cache/{}.partial", world.entries[0]["sha256"].as_str().unwrap()));
        write(&partial, world.served(crate::kit::TOOLKIT));
        let held = hold(&partial);
        std::thread::scope(|scope| {
            let fixing = scope.spawn(|| world.fix(&[]));
            crate::kit::eventually(|| {
                !world.server.offsets(crate::kit::CUDNN).is_empty()
                    || world.path("home/sets").exists()
            });
            std::thread::sleep(std::time::Duration::from_secs(3));
            drop(held);
            assert_eq!(fixing.join().unwrap().status, 0);
        });
    }
}
