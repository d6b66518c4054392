//! The GPUs that a library has code for.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::version::Version;

/// Written in nvcc's words, such as `sm_80 sm_90a compute_90`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Kernels(pub BTreeSet<Architecture>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Architecture {
    /// PTX is compiled by the driver, for later generations too.
    pub is_ptx: bool,
    /// 86 is compute capability 8.6.
    pub number: u32,
    pub reach: Reach,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Usual,
    /// `sm_100f` keeps to its generation, even as PTX.
    Generation,
    /// `sm_90a` runs on that one capability.
    Exact,
}

impl Architecture {
    pub fn capability(self) -> Version {
        Version::from_digits(self.number)
    }

    pub fn runs_on(self, capability: &Version) -> bool {
        let own = self.capability();
        match self.reach {
            Reach::Exact => own == *capability,
            Reach::Usual if self.is_ptx => own <= *capability,
            _ => own <= *capability && own.major() == capability.major(),
        }
    }

    /// The cards that both serve, if there are any.
    fn shared_with(self, other: Self) -> Option<Self> {
        let breadth = |one: &Self| match one.reach {
            Reach::Exact => (0, one.is_ptx),
            Reach::Usual if one.is_ptx => (2, true),
            _ => (1, one.is_ptx),
        };
        let narrower = std::cmp::min_by_key(self, other, breadth);
        let both = Self { number: self.number.max(other.number), ..narrower };
        [self, other].iter().all(|one| one.runs_on(&both.capability())).then_some(both)
    }

    pub fn parse(word: &str) -> Option<Self> {
        let (kind, rest) = word.split_once('_').filter(|(k, _)| matches!(*k, "sm" | "compute"))?;
        let (digits, reach) = match (rest.strip_suffix('a'), rest.strip_suffix('f')) {
            (Some(digits), _) => (digits, Reach::Exact),
            (_, Some(digits)) => (digits, Reach::Generation),
            _ => (rest, Reach::Usual),
        };
        Some(Self { is_ptx: kind == "compute", number: digits.parse().ok()?, reach })
    }
}

impl Kernels {
    /// Machine code for each.
    pub fn for_each(capabilities: &[Version]) -> Self {
        let one = |capability: &Version| Architecture {
            is_ptx: false,
            number: capability.major().saturating_mul(10).saturating_add(capability.minor()),
            reach: Reach::Usual,
        };
        Self(capabilities.iter().map(one).collect())
    }

    pub fn run_on(&self, capability: &Version) -> bool {
        self.0.iter().any(|one| one.runs_on(capability))
    }

    pub fn lowest(&self) -> Option<Version> {
        self.0.iter().map(|one| one.capability()).min()
    }

    /// For the cards that both have code for.
    pub fn shared_with(&self, other: &Self) -> Self {
        let with =
            |one: &Architecture| other.0.iter().flat_map(|two| one.shared_with(*two)).collect();
        Self(self.0.iter().flat_map::<Vec<_>, _>(with).collect())
    }

    /// Without PTX that is older than the newest machine code. Such PTX serves a few kernels only.
    pub fn without_old_ptx(&self) -> Self {
        let newest = self.0.iter().filter(|one| !one.is_ptx).map(|one| one.number).max();
        let counts = |one: &Architecture| !one.is_ptx || Some(one.number) >= newest;
        Self(self.0.iter().copied().filter(counts).collect())
    }
}

impl fmt::Display for Architecture {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ending = match self.reach {
            Reach::Usual => "",
            Reach::Generation => "f",
            Reach::Exact => "a",
        };
        write!(formatter, "{}_{}{ending}", if self.is_ptx { "compute" } else { "sm" }, self.number)
    }
}

impl From<Kernels> for String {
    fn from(kernels: Kernels) -> Self {
        kernels.0.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ")
    }
}

impl TryFrom<String> for Kernels {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let all: Option<_> = text.split_whitespace().map(Architecture::parse).collect();
        all.map(Self).ok_or(text)
    }
}

#[cfg(test)]
pub fn kernels(text: &str) -> Kernels {
    text.to_owned().try_into().unwrap()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::version::v;

    #[test]
    fn machine_code_keeps_to_its_generation_and_ptx_goes_forward() {
        for (code, runs, fails) in [
            ("sm_80", "8.0 8.9", "7.5 9.0"),
            ("sm_53 sm_86", "5.3 8.6", "5.2 8.0"),
            ("compute_86", "8.6 12.0", "8.0"),
            ("sm_120a compute_90a", "9.0 12.0", "10.0 12.1"),
            ("sm_100f compute_100f", "10.0 10.3", "12.0"),
        ] {
            assert_eq!(String::from(kernels(code)), code);
            assert!(runs.split(' ').all(|card| kernels(code).run_on(&v(card))), "{code}");
            assert!(!fails.split(' ').any(|card| kernels(code).run_on(&v(card))), "{code}");
        }
        assert!(Kernels::try_from("sm_8x".to_owned()).is_err());
    }

    #[test]
    fn what_two_lists_share_runs_on_exactly_the_cards_that_both_run_on() {
        let lists =
            "sm_80,sm_86 sm_90,compute_75,compute_86,sm_89 compute_90a,compute_100f sm_120a";
        let all = || lists.split(',').map(kernels);
        for (one, two) in all().flat_map(|one| all().map(move |two| (one.clone(), two))) {
            for card in "7.0 7.5 8.0 8.6 8.9 9.0 10.0 10.3 12.0 12.1".split(' ').map(v) {
                let both = one.run_on(&card) && two.run_on(&card);
                assert_eq!(one.shared_with(&two).run_on(&card), both, "{one:?} {two:?} {card}");
            }
        }
    }
}
