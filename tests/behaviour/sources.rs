//! Where archives come from, and what happens when one place fails.

use serde_json::json;

use crate::kit::server::{Fault, Server};
use crate::kit::{
    CUDNN, Outcome, TOOLKIT, World, cudnn_files, large_zip, outcome, toolkit_files, write, zip_of,
};

impl World {
    /// For a run without `--mirror`: every built-in source gets this server's address.
    fn keep_sources_on_loopback(&self, more: &[serde_json::Value]) {
        let built_in: serde_json::Value =
            serde_json::from_str(include_str!("../../manifests/sources.json")).unwrap();
        let here = |source: &serde_json::Value| json!({"name": source["name"], "kind": "address", "url": self.server.address});
        let sources: Vec<_> = built_in["sources"]
            .as_array()
            .unwrap()
            .iter()
            .map(here)
            .chain(more.iter().cloned())
            .collect();
        write(
            &self.path("catalog.json"),
            json!({"format": 1, "archives": self.entries, "sources": sources}).to_string(),
        );
    }

    fn fix_from_the_sources(&self) -> Outcome {
        self.keep_sources_on_loopback(&[]);
        outcome(
            self.command(&["fix", "--python", "env", "--yes", "--json"])
                .env_remove("CUDAFIT_MIRROR"),
        )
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
    let (from_conda, from_pip) = (fields(0, "channel"), fields(1, "index"));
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
        .extend([("simple/my-cudnn/".into(), page), ("c/channel/toolkit.zip".into(), toolkit)]);

    // Only our own two sources are registries, and both have their files on this server.
    let own = [
        json!({"name": "channel", "kind": "conda-channel"}),
        json!({"name": "index", "kind": "python-index"}),
    ];
    world.keep_sources_on_loopback(&own);
    write(&world.path("condarc"), format!("channels:\n  - {}/c/channel/\n", world.server.address));
    write(
        &world.path("pip.ini"),
        format!("[global]\nindex-url = {}/simple\n", world.server.address),
    );

    let mut fix = world.command(&["fix", "--python", "env", "--yes", "--json"]);
    fix.env_remove("CUDAFIT_MIRROR")
        .env_remove("CONDA_CHANNEL_ALIAS")
        .env("CONDARC", world.path("condarc"));
    let fixed =
        outcome(fix.env_remove("PIP_INDEX_URL").env("PIP_CONFIG_FILE", world.path("pip.ini")));
    assert_eq!(fixed.status, 0, "{fixed:?}");
    assert_eq!(
        (world.server.offsets("c/channel/toolkit.zip"), world.server.offsets("my_cudnn-8-any.whl")),
        (vec![0], vec![0])
    );
}

#[test]
fn a_sources_mirror_comes_first_and_the_source_takes_over_when_that_fails_or_crawls() {
    for fault in [None, Some(Fault::LoginPage), Some(Fault::Crawl)] {
        let (mut world, mirror) = (World::new(), Server::start());
        world.offer_toolkit(large_zip(&toolkit_files()));
        mirror.state.lock().unwrap().files.insert(TOOLKIT.into(), world.served(TOOLKIT));
        mirror.fail(TOOLKIT, fault.as_slice());
        assert_eq!(world.run(&["settings", "mirror.nvidia-cuda", &mirror.address]).status, 0);
        let fixed = world.fix_from_the_sources();
        let used = if fault.is_some() { &world.server } else { &mirror };
        let said = format!("{TOOLKIT} from {}", used.address.trim_start_matches("http://"));
        assert!(fixed.status == 0 && fixed.stderr.contains(&said), "{fault:?} {fixed:?}");
        assert_eq!(world.server.offsets(TOOLKIT).is_empty(), fault.is_none());
    }
}

#[test]
fn a_source_that_crawls_gives_way_to_another_sources_archive() {
    let mut world = World::new();
    let fields = |version, source| json!({"provides": ["cudnn"], "version": version, "cuda": "11", "source": source});
    world.offer(CUDNN, large_zip(&cudnn_files()), fields("8.2.1", "nvidia-cudnn"));
    world.offer("older.zip", zip_of(&cudnn_files()), fields("8.1.0", "nvidia-cuda"));
    world.server.fail(CUDNN, &[Fault::Crawl]);
    let fixed = world.fix(&[]);
    assert!(fixed.status == 0 && fixed.stderr.contains("far slower"), "{fixed:?}");
    assert_eq!(fixed.json["cudnn"], "8.1");
}

#[test]
fn when_every_source_fails_each_file_is_listed_with_its_address_and_hash() {
    let world = World::new();
    world.server.fail(CUDNN, &[Fault::Status(403)]);
    let failed = world.fix_from_the_sources();
    let (wanted, hash) = (&failed.json["wanted"], world.entries[1]["sha256"].as_str().unwrap());
    let listed = wanted
        .as_array()
        .unwrap()
        .iter()
        .find(|file| file["name"].as_str().unwrap().contains("cudnn"))
        .unwrap();
    assert!(listed["address"].as_str().unwrap().starts_with(&world.server.address), "{failed:?}");
    assert!(
        failed.stderr.contains(listed["sha256"].as_str().unwrap())
            && !wanted.to_string().contains(TOOLKIT)
    );
    write(&world.path(&format!("by hand/{hash}.crdownload")), world.served(CUDNN));
    assert_eq!(world.fix(&["--offline", "--from", "by hand"]).status, 0);
}

#[test]
fn a_dead_proxy_is_named_and_can_be_passed_by() {
    let world = World::new();
    let closed =
        std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
    world.run(&["settings", "proxy", &format!("me:hunter2@{closed}")]);
    let failed = world.fix(&[]);
    assert_eq!(
        (failed.error(), &failed.json["error"]["proxy"]),
        ("unreachable-by-proxy", &json!(closed))
    );
    assert!(failed.stderr.contains("--proxy none") && !failed.stderr.contains("hunter2"));
    assert_eq!(world.fix(&["--proxy", "none"]).status, 0);
}
