//! What `plan` says of a named release on a card.

use serde_json::{Value, json};

use crate::kit::{outcome, program};

/// With the built-in catalogue alone.
fn plan(requirement: &str, os: &str, driver: &str, card: &str) -> Value {
    let home = tempfile::tempdir().unwrap();
    let mut command = std::process::Command::new(program());
    command.env("CUDAFIT_HOME", home.path()).args(["--offline", "--json", "plan"]);
    command.args(["--framework", requirement, "--os", os, "--driver", driver, "--gpu", card]);
    outcome(&mut command).json
}

fn on_linux(requirement: &str, card: &str) -> Value {
    plan(requirement, "linux", "575.57.08", card)
}

#[test]
fn a_tensorflow_whose_ptx_is_for_one_card_is_refused_on_later_ones() {
    for series in ["2.16", "2.17", "2.18", "2.19", "2.20"] {
        let requirement = format!("tensorflow=={series}");
        assert_eq!(on_linux(&requirement, "9.0")["possible"], true, "{series}");
        let refused = on_linux(&requirement, "12.0");
        assert_eq!(refused["possible"], false, "{series}");
        assert_eq!(refused["findings"][0]["fitting"], "tensorflow 2.21.0", "{refused}");
    }
    for series in ["2.21", "2.22.1"] {
        assert_eq!(on_linux(&format!("tensorflow=={series}"), "12.0")["possible"], true);
    }
}

#[test]
fn cupy_needs_an_nvrtc_of_the_cards_generation() {
    for os in ["linux", "windows"] {
        let refused = plan("cupy-cuda11x", os, "576.57", "12.0");
        assert_eq!(refused["possible"], false, "{refused}");
        assert_eq!(refused["findings"][0]["fitting"], "cupy-cuda12x");
        assert_eq!(plan("cupy-cuda12x", os, "576.57", "12.0")["cuda"], "12.9");
        // This driver came with CUDA 11.2, which would otherwise be chosen.
        assert_eq!(plan("cupy-cuda11x", os, "461.09", "9.0")["cuda"], "11.8");
        assert_eq!(plan("cupy-cuda11x", os, "461.09", "8.9")["cuda"], "11.2");
    }
}

#[test]
fn jax_runs_on_the_cards_that_its_plugin_has_code_for() {
    for (version, is_possible) in
        [("0.5.3", false), ("0.6.0", true), ("0.6.2", true), ("0.9.0", true)]
    {
        let said = on_linux(&format!("jax=={version}"), "12.0");
        assert_eq!(said["possible"], is_possible, "{said}");
    }
    let command = &on_linux("jax==0.5.3", "12.0")["findings"][0]["command"];
    assert!(command.as_str().unwrap().contains("jax[cuda12]==0.6.*"), "{command}");
}

#[test]
fn kepler_gets_a_cudnn_that_has_code_for_it() {
    for os in ["linux", "windows"] {
        let cudnn = |card| plan("onnxruntime-gpu==1.14", os, "474.30", card)["cudnn"].clone();
        assert_eq!([cudnn("3.7"), cudnn("5.0")], ["8.7", "8.9"]);
    }
}

#[test]
fn only_a_later_generation_than_cudas_is_warned_of_a_slow_first_run() {
    let cautions = |card| {
        let said = plan("tensorflow==2.4", "windows", "576.57", card);
        assert_eq!(said["cuda"], "11.0");
        said["cautions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|one| one["kind"].clone())
            .collect::<Value>()
    };
    assert_eq!([cautions("8.6"), cautions("8.9")], [json!([]), json!([])]);
    assert_eq!(cautions("9.0"), json!(["gpu-newer-than-cuda"]));
}
