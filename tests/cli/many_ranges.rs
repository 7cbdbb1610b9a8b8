//! A core with more program headers than its ELF header can count.

use std::fs;

use crate::common::{LINUX_DEADLOCK, assert_matches_truth, clrdump, scratch};
use crate::elf_core::Core;
use crate::files::write;

#[test]
fn a_core_of_more_than_65534_ranges_reads_as_the_original() {
    let core = Core::parse(&fs::read(LINUX_DEADLOCK.dump()).unwrap()).split(1024);
    assert!(core.segments.len() > 65_534);
    let folder = scratch();
    let report = clrdump("analyze").arg(write(&folder, "core", core.bytes())).json();
    assert_matches_truth(&report, &LINUX_DEADLOCK.truth());
    assert!(["heap", "headers"].iter().all(|part| report[part] == LINUX_DEADLOCK.report()[part]));
}
