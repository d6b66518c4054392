//! What was stored in each released format still opens. `tests/stored/1` was written by format 1's code.

pub mod made_up;
pub mod record;
pub mod released;

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::kit::{World, write};

fn stored(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/1").join(name))
        .unwrap()
}

#[test]
fn a_support_log_of_format_1() {
    let world = World::new();
    write(&world.path("log.txt"), stored("support.txt"));
    let judged = world.run(&["doctor", "--from", "log.txt"]).json;
    assert_eq!(
        (&judged["causes"], &judged["environments"][0]["need"]["cuda"]),
        (&json!(["python-package-conflict"]), &json!("11.2"))
    );
}

#[cfg(unix)]
#[test]
fn a_home_a_set_and_wiring_of_format_1() {
    use crate::kit::{SET, cudnn_files, toolkit_files, tree, write_libraries};
    let world = World::new();
    let before = tree(&world.path("env"));
    let (site, set) = ("env/Lib/site-packages", format!("drive/{SET}"));
    write_libraries(&world.path(&set), &[toolkit_files(), cudnn_files()].concat());
    for (name, folder) in [
        ("000001.json", "home/journal"),
        ("settings.json", "home"),
        ("cudafit-set.json", &set),
        ("tensorflow.json", &format!("{site}/_cudafit")),
    ] {
        write(
            &world.path(folder).join(name),
            stored(name)
                .replace("/tmp/world", world.path("").to_str().unwrap().trim_end_matches('/')),
        );
    }
    write(&world.path(site).join("cudafit.pth"), stored("cudafit.pth"));
    for name in ["__init__.py", "wire.py"] {
        write(&world.path(site).join("_cudafit").join(name), stored(&format!("{name}.txt")));
    }
    assert_eq!(world.run(&["settings"]).json["settings"]["store"], json!(world.path("drive")));
    assert_eq!(world.run(&["list"]).json["sets"][0]["used_by"], json!([world.path(site)]));
    assert_eq!(world.run(&["doctor", "--python", "env"]).json["findings"], json!([]));
    assert_eq!(world.run(&["undo", "--yes"]).json["undone"], 1);
    assert_eq!(
        (tree(&world.path("env")), world.run(&["list"]).json["sets"].take()),
        (before, json!([]))
    );
}
