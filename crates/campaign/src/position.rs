//! Which shard of how many this node is, as typed or as a CI system says.

use crate::plan::MAX_SHARDS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// From 0.
    pub index: usize,
    pub count: usize,
}

/// The variable of the index, its first value, and the variable of the count.
const SYSTEMS: [(&str, usize, &str); 5] = [
    ("CI_NODE_INDEX", 1, "CI_NODE_TOTAL"),
    ("CIRCLE_NODE_INDEX", 0, "CIRCLE_NODE_TOTAL"),
    ("BUILDKITE_PARALLEL_JOB", 0, "BUILDKITE_PARALLEL_JOB_COUNT"),
    ("TEST_SHARD_INDEX", 0, "TEST_TOTAL_SHARDS"),
    // Kubernetes does not tell a pod the count.
    ("JOB_COMPLETION_INDEX", 0, "TWAY_SHARD_COUNT"),
];

impl Position {
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    /// Reads `I/N`, `auto` or `auto/N`.
    pub fn parse(text: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Self, String> {
        match text.split_once('/') {
            None if text == "auto" => Self::detect(None, variable),
            Some(("auto", count)) => Self::detect(Some(count), variable),
            _ => Self::typed(text),
        }
    }

    fn typed(text: &str) -> Result<Self, String> {
        let (index, count) = text.split_once('/').unwrap_or((text, ""));
        Self::checked(index, 1, count).map_err(|fault| format!("shard `{text}` {fault}; write it like 1/4, or `auto`"))
    }

    fn checked(index: &str, first: usize, count: &str) -> Result<Self, String> {
        let (Ok(index), Ok(count)) = (index.trim().parse::<usize>(), count.trim().parse::<usize>()) else {
            return Err("is not an index and a count".into());
        };
        if !(1..=MAX_SHARDS).contains(&count) {
            return Err(format!("is out of range: the count goes from 1 to {MAX_SHARDS}"));
        }
        let found = index.checked_sub(first).filter(|&index| index < count).map(|index| Self { index, count });
        found.ok_or_else(|| format!("is out of range: the index goes from {first} to {}", count - 1 + first))
    }

    fn detect(given_count: Option<&str>, variable: impl Fn(&str) -> Option<String>) -> Result<Self, String> {
        let variable = |name| variable(name).filter(|text| !text.is_empty());
        if let Some(text) = variable("TWAY_SHARD") {
            return Self::typed(&text).map_err(|fault| format!("TWAY_SHARD: {fault}"));
        }
        let mut found = Vec::new();
        for (name, first, count_name) in SYSTEMS {
            let Some(index) = variable(name) else { continue };
            if name == "CI_NODE_INDEX" && variable("GITLAB_CI").is_none() {
                return Err(format!(
                    "{name} starts at 0 or 1, and GITLAB_CI is not set to tell which; pass --shard I/N"
                ));
            }
            let count = variable(count_name).or(given_count.map(String::from));
            let count =
                count.ok_or(format!("{name} is set, but not the count; pass --shard auto/N or set {count_name}"))?;
            let position = Self::checked(&index, first, &count);
            found.push((name, position.map_err(|fault| format!("{name}={index} of {count} {fault}"))?));
        }
        // GitLab sets only the count in a job that is not parallel.
        if variable("GITLAB_CI").is_some() && variable("CI_NODE_TOTAL").as_deref() == Some("1") {
            found.push(("CI_NODE_TOTAL", Self::WHOLE));
        }
        found.sort_by_key(|(_, position)| position.count == 1);
        match found[..] {
            [(outer, _), (inner, Self { count: 2.., .. }), ..] => {
                Err(format!("both {outer} and {inner} split this job; pass --shard I/N to say which counts"))
            }
            [(_, position), ..] => Ok(position),
            [] => Err(format!(
                "--shard auto found none of TWAY_SHARD, {}; pass --shard I/N",
                SYSTEMS.map(|system| system.0).join(", ")
            )),
        }
    }
}
