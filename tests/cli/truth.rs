//! Each shipped sample gives what its program wrote about itself.

use crate::common::{LINUX_DEADLOCK, Sample, WINDOWS_CRASH, assert_matches_truth, clrdump, differences_from_truth};

fn assert_sample_is_exact(sample: &Sample) {
    assert_matches_truth(&clrdump("analyze").arg(sample.compressed()).json(), &sample.truth());
}

#[test]
fn the_linux_sample_is_exact() {
    assert_sample_is_exact(&LINUX_DEADLOCK);
}

#[test]
fn the_windows_sample_is_exact() {
    assert_sample_is_exact(&WINDOWS_CRASH);
}

#[test]
fn a_wrong_report_differs_from_the_truth() {
    let truth = LINUX_DEADLOCK.truth();
    for place in
        ["/heap/types/0/objects", "/locks/0/depth", "/deadlocks/0/threads/0", "/threads/5/os_id", "/process/pid"]
    {
        let mut report = LINUX_DEADLOCK.report().clone();
        *report.pointer_mut(place).unwrap() = 77_777.into();
        assert!(!differences_from_truth(&report, &truth).is_empty(), "{place} is not checked");
    }
}
