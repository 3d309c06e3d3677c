//! Whether a job fits into this machine, or into its container.

use bytesize::ByteSize;
use tway_jobs::Failure;

const SURELY_THERE: u64 = 50_000_000;

pub fn check(needed: u64) -> Result<(), Failure> {
    if needed < SURELY_THERE {
        return Ok(());
    }
    let Ok(mut system) = sysinfo::System::new() else { return Ok(()) };
    system.refresh_memory();
    let there = system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory);
    if needed <= there || there == 0 {
        return Ok(());
    }
    let (needed, there) = (ByteSize(needed).display().si(), ByteSize(there).display().si());
    Err(Failure::TooLarge(format!(
        "this job needs about {needed} of memory, and there is {there}; lower the strength or the number of values"
    )))
}
