use crate::kit::server::Fault;
use crate::kit::{TOOLKIT, World, eventually, tree, write};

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
