use super::*;
use crate::base::os::Os;
use crate::base::version::v;
use crate::diagnose::diagnose;
use crate::diagnose::tests::healthy;
use crate::gpu::driver::{Driver, DriverState, Gpu};

const CARDS: [(&str, &str); 9] = [
    ("GTX 780", "3.5"),
    ("K80", "3.7"),
    ("GTX 970", "5.2"),
    ("GTX 1060", "6.1"),
    ("V100", "7.0"),
    ("RTX 2070", "7.5"),
    ("RTX 3060", "8.6"),
    ("RTX 4090", "8.9"),
    ("RTX 5080", "12.0"),
];

/// The branch, the CUDA that it reports, and a version of it for Windows and for Linux.
const DRIVERS: [(u32, &str, &str, &str); 5] = [
    (470, "11.4", "474.82", "470.256.02"),
    (535, "12.2", "536.23", "535.183.01"),
    (560, "12.6", "560.94", "560.35.03"),
    (570, "12.8", "572.83", "570.133.07"),
    (580, "13.0", "581.57", "580.95.05"),
];

/// A machine with the CPU build of that release.
fn machine(os: Os, card: &str, branch: u32, python: &str, torch: &str) -> Machine {
    let (name, capability) = CARDS.into_iter().find(|(name, _)| *name == card).unwrap();
    let (_, cuda, windows, linux) = DRIVERS.into_iter().find(|row| row.0 == branch).unwrap();
    let gpu = Gpu { name: name.into(), memory_bytes: None, capability: Some(v(capability)) };
    let framework = Framework {
        gpu_build: Some(false),
        ..Framework::new("torch", "torch", v(torch), "site".as_ref())
    };
    Machine {
        os,
        driver: Driver {
            state: DriverState::Ready,
            version: Some(v(if os == Os::Windows { windows } else { linux })),
            cuda: Some(v(cuda)),
            gpus: vec![gpu],
            ..Driver::default()
        },
        environments: vec![Environment {
            framework: Some(framework),
            interpreter: Some("python".into()),
            python: Some(v(python)),
            ..Environment::default()
        }],
        ..healthy("2.10.1", "11.2", "8.1.0")
    }
}

fn order_for(catalog: &Catalog, machine: &Machine) -> Option<(RepairKind, BuildOrder)> {
    let environment = &machine.environments[0];
    let findings = diagnose(catalog, machine, Some(environment)).findings;
    let repair = Builds::of(catalog, machine, environment)?.repair(&findings)?;
    Some((repair.kind, *repair.packages?.order.build?))
}

#[test]
fn each_generation_of_cards_gets_the_build_that_its_driver_and_python_allow() {
    let catalog = Catalog::built_in().unwrap();
    let table = [
        ("GTX 780", 470, "3.10", "2.6.0", "none"),
        ("K80", 470, "3.10", "2.6.0", "2.6.0+cu118"),
        ("K80", 470, "3.12", "2.9.1", "2.7+cu118"),
        ("GTX 970", 470, "3.8", "1.13.1", "1.13.1+cu116"),
        ("GTX 970", 580, "3.12", "2.8.0", "2.8.0+cu126"),
        ("GTX 1060", 470, "3.11", "2.5.1", "2.5.1+cu118"),
        ("GTX 1060", 535, "3.11", "2.5.1", "2.5.1+cu121"),
        ("GTX 1060", 580, "3.13", "2.9.1", "2.9.1+cu126"),
        ("GTX 1060", 580, "3.13", "2.16.0", "2.14+cu126"),
        ("GTX 1060", 580, "3.15", "2.16.0", "none"),
        ("V100", 580, "3.12", "2.9.1", "2.9.1+cu128"),
        ("V100", 580, "3.12", "2.11.0", "2.11.0+cu126"),
        ("RTX 2070", 470, "3.7", "1.7.1", "1.7.1+cu110"),
        ("RTX 2070", 560, "3.12", "2.9.1", "2.9.1+cu126"),
        ("RTX 2070", 580, "3.12", "2.9.1", "2.9.1+cu130"),
        ("RTX 3060", 470, "3.8", "1.6.0", "1.7+cu110"),
        ("RTX 3060", 470, "3.12", "2.9.1", "2.7+cu118"),
        ("RTX 3060", 535, "3.12", "2.8.0", "2.8.0+cu126"),
        ("RTX 3060", 580, "3.14", "2.16.0", "2.16.0+cu130"),
        ("RTX 4090", 560, "3.10", "2.4.1", "2.4.1+cu124"),
        ("RTX 4090", 580, "3.14", "2.21.0", "2.21.0+cu130"),
        ("RTX 5080", 570, "3.12", "2.7.1", "2.7.1+cu128"),
        ("RTX 5080", 570, "3.10", "2.4.1", "2.7+cu128"),
        ("RTX 5080", 570, "3.12", "2.12.0", "2.11+cu128"),
        ("RTX 5080", 580, "3.13", "2.10.0", "2.10.0+cu130"),
        ("RTX 5080", 580, "3.8", "2.4.1", "none"),
    ];
    for os in [Os::Windows, Os::Linux] {
        let chosen = table.map(|(card, branch, python, torch, _)| {
            let order = order_for(&catalog, &machine(os, card, branch, python, torch));
            let first = order.map(|(_, order)| order.candidates[0].clone());
            first.map_or("none".into(), |build| format!("{}+{}", build.version, build.tag))
        });
        let wrong: Vec<_> = table.iter().zip(chosen).filter(|(row, got)| row.4 != got).collect();
        assert!(wrong.is_empty(), "{os:?}: {wrong:?}");
    }
}

#[test]
fn no_candidate_lacks_the_card_or_outruns_the_driver_and_another_release_needs_a_yes() {
    let catalog = Catalog::built_in().unwrap();
    let present = [("3.8", "1.10.2"), ("3.10", "2.1.2"), ("3.13", "2.9.1"), ("3.14", "2.16.0")];
    let mut judged = 0;
    for os in [Os::Windows, Os::Linux] {
        for ((card, capability), (branch, reported, ..)) in
            CARDS.into_iter().flat_map(|card| DRIVERS.map(|driver| (card, driver)))
        {
            for (python, torch) in present {
                let row = format!("{os:?}, {card}, {branch}, {python}, {torch}");
                let machine = machine(os, card, branch, python, torch);
                let Some((kind, order)) = order_for(&catalog, &machine) else { continue };
                for build in &order.candidates {
                    let cuda = build.cuda.clone().unwrap();
                    assert!(cuda.major() <= v(reported).major(), "{row}: {build:?}");
                    assert!(v(capability) < v("12.0") || cuda >= v("12.8"), "{row}: {build:?}");
                    assert!(v(capability) >= v("7.5") || cuda < v("13.0"), "{row}: {build:?}");
                    let is_other = matches!(kind, RepairKind::OtherRelease { .. });
                    assert_eq!(build.version != v(torch), is_other, "{row}: {build:?}");
                    judged += 1;
                }
            }
        }
    }
    assert!(judged > 300, "{judged}");
}

#[test]
fn the_reason_names_what_ruled_out_the_newer_builds() {
    let catalog = Catalog::built_in().unwrap();
    let why = |card, branch| {
        let machine = machine(Os::Windows, card, branch, "3.12", "2.9.1");
        order_for(&catalog, &machine).unwrap().1.candidates[0].why.clone()
    };
    assert_eq!(why("GTX 1060", 580), Why::ForTheCard);
    assert_eq!(why("RTX 3060", 560), Why::ForTheDriver);
    assert_eq!(why("RTX 3060", 580), Why::Newest);
}

#[test]
fn a_python_without_a_build_for_the_card_is_named_as_the_cause() {
    let machine = machine(Os::Windows, "RTX 5080", 580, "3.8", "2.4.1");
    let found = diagnose(&Catalog::built_in().unwrap(), &machine, machine.environments.first());
    let wanted = Finding::Build(BuildFinding::NoBuildForPython {
        python: v("3.8"),
        wanted: "torch 2.7+cu128".into(),
        oldest: v("3.9"),
        newest: v("3.13"),
    });
    assert!(found.findings.contains(&wanted), "{:?}", found.findings);
}
