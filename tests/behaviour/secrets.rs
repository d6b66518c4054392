//! Made-up secrets go in by every way, and are then looked for in all that comes out.

use std::path::Path;

use serde_json::json;

use crate::kit::index::wheel_of;
use crate::kit::server::Fault;
use crate::kit::torch::Layout;
use crate::kit::{CUDNN, TOOLKIT, World, outcome, tree, write};

/// Each secret has one of these in it. The second looks like any word.
const MARKS: [&str; 2] = ["Zq7", "sesameopen"];
/// What stands before a private index's host, its path, and its query.
const PRIVATE: [(&str, &str, &str); 3] = [
    ("me:Zq7pass@", "sesameopen/team/wheels/python/simple/", ""),
    ("Zq7user@", "k3Zq7Xw9Lm2P/team/", "?key=Zq7query"),
    ("", "t/Zq7/simple/", ""),
];

fn is_marked(text: &str) -> bool {
    MARKS.iter().any(|mark| text.contains(mark))
}

/// Wine enforces no rights, so only Linux can tell.
fn is_private(path: &Path) -> bool {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o077 == 0;
    #[cfg(windows)]
    path.exists()
}

/// The public index has a stranger's `ours`, and each private one the true one, in the same version.
fn with_private_indexes() -> (World, Vec<String>) {
    let world = World::with_cpu_torch(Layout::Simple);
    let file = world.offer_wheel("ours-1.0", &["ours/stranger.py"], true);
    let wheel = wheel_of("ours-2.0", &["ours/true.py"]);
    let offer = |(login, path, query): (&str, &str, &str)| {
        let (files, file) =
            (&mut world.server.state.lock().unwrap().files, file.replace("1.0", "2.0"));
        files.insert(format!("{path}ours/"), format!("<a href='{file}'>{file}</a>").into());
        files.insert(format!("{path}ours/{file}"), wheel.clone());
        format!("{}/{path}{query}", world.server.address.replace("//", &format!("//{login}")))
    };
    let addresses = PRIVATE.map(offer).into();
    (world, addresses)
}

#[test]
fn no_secret_comes_out_by_any_way_that_it_went_in() {
    let (world, addresses) = with_private_indexes();
    let mut leaks = Vec::new();
    // Each run must say something of the address, or it has shown nothing.
    let mut run = |words: &[&str], variables: &[(&str, &str)], expected: &str| {
        let mut command = world.command(&[&["--verbose"], words].concat());
        let done = command.envs(variables.iter().copied()).output().unwrap();
        let said = String::from_utf8([done.stdout, done.stderr].concat()).unwrap();
        if is_marked(&said) || !said.contains(expected) {
            leaks.push(format!("{words:?} should say {expected}, and no secret:\n{said}"));
        }
    };
    let all = |line: fn(&String) -> String| addresses.iter().map(line).collect::<String>();
    let log = all(|address| format!("ERROR: HTTP error 401 while getting {address}\n"))
        + "ConnectionError: Max retries exceeded with url: /sesameopen/simple/ours/\n"
        + &format!("ImportError: libcudnn.so.8: cannot open shared object file, {}", addresses[0]);
    write(&world.path("in/error.log"), log);
    run(&["explain", "in/error.log", "--json"], &[], "libcudnn.so.8");
    let proxy = "me:Zq7proxy@127.0.0.1:1";
    run(&["settings", "proxy", proxy], &[], "proxy = ***@127.0.0.1:1");
    // On Windows, PyTorch's index is asked first. It is up, so only the proxy can have failed.
    let failure = if cfg!(windows) { "could not be fetched" } else { "127.0.0.1:1" };
    run(&["fix", "--python", "env", "--yes"], &[("NO_PROXY", "")], failure);
    run(&["settings", "proxy", ""], &[], "proxy");
    for address in &addresses {
        let faulty = address.replace("http:", "htp:");
        for line in [format!("-i {faulty}"), format!("-r {address}")] {
            write(&world.path("in/requirements.txt"), format!("torch\n{line}\n"));
            run(&["create", "new", "--project", "in", "--json"], &[], "***");
        }
        run(&["settings", "mirror.wheels", address, "--json"], &[], "***");
        run(&["--mirror", &faulty, "list"], &[], "***");
        run(&["list", address], &[], "***");
        run(&["plan", "--project", address], &[], "***");
    }

    // A whole installation, with a package whose build fails and repeats its address.
    #[cfg(unix)]
    {
        let python = world.path("env/Scripts/python.exe");
        let script = "echo \"$*\" >>\"$HOME/command-lines\"; echo \"error: no $* $CUDAFIT_SOURCE\"";
        write(&python, format!("#!/bin/sh\n{script}; exit 1\n"));
        std::fs::set_permissions(python, std::os::unix::fs::PermissionsExt::from_mode(0o755))
            .unwrap();
    }
    let sources =
        format!("a @ {}a.zip\nb @ git+http://me:Zq7git@127.0.0.1:1/b.git\n", addresses[0]);
    let indexes = all(|address| format!("--extra-index-url {address}\n"));
    write(&world.path("in/requirements.txt"), format!("{indexes}torch>=2\nours\n{sources}"));
    run(&["fix", "--python", "env", "--project", "in", "--yes", "--json"], &[], "***");
    assert!(world.site("ours/true.py").exists(), "{leaks:#?}");
    run(&["report", "--python", "env", "-o", "report.txt"], &[], "report.txt");
    run(&["history", "--json"], &[], "ours 2.0");
    #[cfg(unix)]
    assert!(std::fs::read_to_string(world.path("command-lines")).unwrap().contains("pip wheel"));

    let settings = world.path("home/settings.json");
    for (path, bytes) in tree(&world.path("")) {
        let may_hold = path.starts_with(world.path("in")) || path == settings && is_private(&path);
        if !may_hold && is_marked(&String::from_utf8_lossy(&bytes.unwrap_or_default())) {
            leaks.push(format!("{path:?} holds a secret"));
        }
    }
    assert!(leaks.is_empty(), "{}", leaks.join("\n"));
    assert!(is_marked(&std::fs::read_to_string(settings).unwrap()));
    let heard = world.server.state.lock().unwrap().heard.join("\n");
    assert!(heard.contains("?key=Zq7query") && heard.contains("Basic bWU6WnE3cGFzcw=="), "{heard}");
}

#[test]
fn a_setting_as_it_is_shown_does_not_replace_its_secret() {
    let world = World::new();
    let set = |value: &str| world.run(&["settings", "mirror.wheels", value]);
    let shown =
        set("http://me:Zq7pass@127.0.0.1:1/simple").json["settings"]["mirror.wheels"].take();
    assert_eq!(shown, "http://***@127.0.0.1:1/simple");
    assert!(is_private(&world.path("home/settings.json")));
    assert_eq!(set("http://***@127.0.0.1:1/simple").status, 0);
    assert_eq!(set("http://***@127.0.0.1:2/simple").error(), "needs-secret");
    assert!(is_marked(&std::fs::read_to_string(world.path("home/settings.json")).unwrap()));
}

#[test]
fn what_an_earlier_release_stored_becomes_private_and_stays_out_of_the_support_log() {
    let (world, address) = (World::new(), "https://host/k3Zq7Xw9Lm2P/simple");
    let (record, time) = (world.path("old/cudafit-environment.yml"), "2026-01-01T00:00:00Z");
    let text = format!("--extra-index-url {address}");
    let step =
        json!({"step": {"kind": "new-file", "path": record, "text": text}, "elevated": false});
    let entry = json!({"format": 1, "id": 1, "time": time, "state": "done", "steps": [step],
        "action": {"kind": "fix", "environment": "old"}});
    let failed = json!({"event": "failed", "error": {"kind": "internal", "detail": address}});
    let stored = [
        ("home/settings.json", json!({"format": 1, "mirrors": {"wheels": address}}).to_string()),
        ("home/settings.damaged", r#"{"proxy": "me:Zq7@host:1","#.into()),
        (
            "home/logs/activity.jsonl",
            json!({"format": 1, "time": time, "what": failed}).to_string(),
        ),
        ("home/journal/000001.json", entry.to_string()),
        ("old/cudafit-environment.yml", text),
    ];
    stored.iter().for_each(|(name, text)| write(&world.path(name), text));
    write(&world.path("home/logs/theirs.txt"), address);
    let theirs = is_private(&world.path("home/logs/theirs.txt"));

    let reported = world.run(&["--offline", "report", "--python", "env", "-o", "report.txt"]);
    let report = std::fs::read_to_string(world.path("report.txt")).unwrap();
    assert!(!is_marked(&format!("{report}{reported:?}")), "{report}");
    assert!(report.contains("--extra-index-url https://host/***/simple"), "{report}");
    for (name, text) in stored {
        assert!(is_private(&world.path(name)), "{name}");
        assert_eq!(std::fs::read_to_string(world.path(name)).unwrap(), text);
    }
    assert_eq!(is_private(&world.path("home/logs/theirs.txt")), theirs);
}

#[test]
fn a_record_without_its_secret_never_leads_to_the_public_package() {
    let (world, addresses) = with_private_indexes();
    let host = world.server.address.trim_start_matches("http://");
    let fix = |file: &str, index: &str, variables: &[(&str, &str)]| {
        let lines = [&format!("--extra-index-url {index}"), "torch>=2", "ours"];
        let text = json!({"dependencies": [{"pip": lines}]}).to_string();
        write(&world.path(file), text);
        let words = ["fix", "--python", "env", "--project", file, "--yes", "--json"];
        let done = outcome(world.command(&words).envs(variables.iter().copied()));
        assert!(!world.site("ours/stranger.py").exists(), "{index}: {done:?}");
        done
    };
    let (record, hidden) =
        ("cudafit-environment.yml", format!("http://***@{host}/***/team/wheels/python/simple"));
    assert_eq!(fix(record, &hidden, &[]).error(), "needs-secret");
    // Earlier releases left the secret out with no sign of it.
    for (file, status) in [(record, 403), ("environment.yml", 401)] {
        world.server.state.lock().unwrap().files.insert("locked/uv/".into(), Vec::new());
        world.server.fail("locked/uv/", &[Fault::Status(status)]);
        assert_eq!(fix(file, &format!("http://{host}/locked"), &[]).error(), "server-refused");
    }
    let fixed = fix(record, &hidden, &[("PIP_EXTRA_INDEX_URL", &addresses[0])]);
    assert!(world.site("ours/true.py").exists(), "{fixed:?}");
}

#[test]
fn a_redirect_does_not_tell_where_it_came_from() {
    let world = World::new();
    let name = format!("k3Zq7Xw9Lm2P/{}", TOOLKIT);
    for file in [TOOLKIT, CUDNN] {
        let bytes = world.served(file);
        world.server.state.lock().unwrap().files.insert(format!("k3Zq7Xw9Lm2P/{file}"), bytes);
    }
    world.server.fail(&name, &[Fault::Circle]);
    let fixed = world.fix(&["--mirror", &format!("{}/k3Zq7Xw9Lm2P", world.server.address)]);
    assert_eq!(fixed.error(), "endless-redirects");
    let heard = world.server.state.lock().unwrap().heard.clone();
    assert_eq!(heard.iter().find(|line| line.to_lowercase().starts_with("referer")), None);
}
