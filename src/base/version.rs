//! Dotted version numbers: releases, drivers and compute capabilities.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use pep508_rs::pep440_rs;
use serde::{Deserialize, Serialize};

use super::error::Error;
use super::usage::UsageError;

/// Compares by number, so `11.8` equals `11.8.0`, and prints as it was written (`450.80.02`).
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Version {
    parts: Box<[u32]>,
    text: Box<str>,
}

impl Version {
    pub fn new(parts: &[u32]) -> Self {
        let words: Vec<_> = parts.iter().map(u32::to_string).collect();
        Self { parts: parts.into(), text: words.join(".").into() }
    }

    /// A CUDA release or a compute capability without its dot: 118 is 11.8, and 86 is 8.6.
    pub fn from_digits(number: u32) -> Self {
        Self::new(&[number / 10, number % 10])
    }

    /// For something that has no version, or whose version does not matter.
    pub fn none() -> Self {
        Self::new(&[0])
    }

    /// Whether it is one number, such as CUDA `12`.
    pub fn is_family(&self) -> bool {
        self.parts.len() == 1
    }

    /// The numbers that a text starts with: `2.10.0rc1` gives `2.10.0`.
    pub fn leading(text: &str) -> Option<Self> {
        let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
        text[..end].trim_end_matches('.').parse().ok()
    }

    /// CUDA's own encoding, in which 12020 is 12.2.
    pub fn from_cuda_number(number: u32) -> Self {
        Self::new(&[number / 1000, number % 1000 / 10])
    }

    pub fn major(&self) -> u32 {
        self.part(0)
    }

    pub fn minor(&self) -> u32 {
        self.part(1)
    }

    /// Counts series, for telling how far apart two releases are.
    pub fn ordinal(&self) -> u32 {
        self.major().saturating_mul(100).saturating_add(self.minor())
    }

    /// Major and minor alone.
    pub fn series(&self) -> Self {
        Self::new(&[self.part(0), self.part(1)])
    }

    /// At most the first `count` numbers.
    pub fn shortened(&self, count: usize) -> Self {
        Self::new(&self.parts[..count.min(self.parts.len())])
    }

    /// Whether `11.8.0` belongs to `11` or to `11.8`.
    pub fn belongs_to(&self, prefix: &Self) -> bool {
        prefix.parts.iter().enumerate().all(|(index, part)| self.part(index) == *part)
    }

    fn part(&self, index: usize) -> u32 {
        self.parts.get(index).copied().unwrap_or(0)
    }

    /// Such as `torch 2.6.0`, or the name alone for [`Version::none`].
    pub fn titled(&self, name: &str) -> String {
        if *self == Self::none() { name.to_owned() } else { format!("{name} {self}") }
    }

    /// As in a file's name or a wheel's tag: `12` is a family, and `92`, `128` and `11.0` are releases.
    pub fn of_cuda_tag(tag: &str) -> Option<Self> {
        match tag.parse::<u32>() {
            Ok(number @ 80..) => Some(Self::from_digits(number)),
            _ => Some(tag.parse::<Self>().ok()?.shortened(2)),
        }
    }

    /// As the version of a Python package.
    pub fn to_pep440(&self) -> pep440_rs::Version {
        pep440_rs::Version::new(self.parts.iter().copied().map(u64::from))
    }
}

impl Default for Version {
    fn default() -> Self {
        Self::none()
    }
}

impl FromStr for Version {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let number = |part: &str| {
            part.bytes().all(|byte| byte.is_ascii_digit()).then(|| part.parse().ok()).flatten()
        };
        match text.split('.').map(number).collect::<Option<Box<[_]>>>() {
            Some(parts) if text.len() <= 40 => Ok(Self { parts, text: text.into() }),
            _ => Err(UsageError::BadVersion { text: text.chars().take(40).collect() }.into()),
        }
    }
}

impl TryFrom<String> for Version {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.text.into()
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.text)
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        (0..self.parts.len().max(other.parts.len()))
            .map(|index| self.part(index).cmp(&other.part(index)))
            .find(|order| order.is_ne())
            .unwrap_or(Ordering::Equal)
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

#[cfg(test)]
pub fn v(text: &str) -> Version {
    text.parse().unwrap()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn compares_numbers_and_keeps_the_spelling() {
        assert!(v("2.10") > v("2.9.3"));
        assert_eq!(v("11.8"), v("11.8.0"));
        assert_eq!(v("450.80.02").to_string(), "450.80.02");
        assert!(v("10.1.243").belongs_to(&v("10.1")));
        assert!(!v("10.2").belongs_to(&v("10.0")));
        assert_eq!(Version::leading("2.16.0.dev2024"), Some(v("2.16.0")));
    }

    #[test]
    fn refuses_what_is_not_a_version() {
        for text in ["", ".", "11.", "+1", "1.x", "99999999999", "１１"] {
            assert!(text.parse::<Version>().is_err(), "{text}");
        }
    }
}
