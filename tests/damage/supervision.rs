//! The command line outlives a DAC that crashes or hangs, a file that shrinks and a full disk, and
//! leaves nothing behind when it is interrupted.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::LazyLock;
use std::time::Duration;
use std::{fs, thread};

use crate::common::{Clrdump, LINUX_DEADLOCK, clrdump, repository, scratch};
use crate::specimen::Specimen;

static FALSE_DAC: LazyLock<PathBuf> = LazyLock::new(|| {
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join("false-dac.so");
    let mut compile = Command::new("rustc");
    compile
        .args(["--edition=2024", "--crate-type=cdylib", "-o"])
        .arg(&library)
        .arg(repository().join("tests/damage/false_dac.rs"));
    assert!(compile.status().unwrap().success());
    library
});

fn with_dac_that(misbehaves: &str, dump: &Path) -> Clrdump {
    clrdump("analyze").arg(dump).arg("--dac").arg(&*FALSE_DAC).env("FALSE_DAC", misbehaves)
}

fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    (0..60_000)
        .find_map(|_| look().or_else(|| (thread::sleep(Duration::from_millis(1)), None).1))
        .unwrap_or_else(|| panic!("{what} never happened"))
}

fn interrupt(process_or_group: i32) {
    // SAFETY: this only sends a signal, to a process that the test started.
    assert_eq!(unsafe { libc::kill(process_or_group, libc::SIGINT) }, 0);
}

/// Starts a group of processes. They would otherwise inherit what interrupts do, and a shell's `&` has them ignored.
fn start(mut run: Clrdump, on_interrupt: libc::sighandler_t) -> Child {
    let set_signals = move || {
        for (signal, handler) in [(libc::SIGINT, on_interrupt), (libc::SIGHUP, libc::SIG_DFL)] {
            // SAFETY: both handlers are the system's own.
            unsafe { libc::signal(signal, handler) };
        }
        Ok(())
    };
    // SAFETY: `signal` may be called between fork and exec.
    unsafe { run.0.pre_exec(set_signals) }.process_group(0).spawn().unwrap()
}

fn assert_native_reader_took_over(misbehaves: &str) {
    let report = with_dac_that(misbehaves, LINUX_DEADLOCK.dump()).json();
    assert_eq!((&report["runtime"]["reader"], &report["heap"]), (&"native".into(), &LINUX_DEADLOCK.report()["heap"]));
    assert!(report["notes"].as_array().unwrap().iter().any(|note| note["code"] == "dac_failed"));
}

#[test]
fn the_native_reader_takes_over_from_a_dac_that_crashes() {
    assert_native_reader_took_over("crash");
    with_dac_that("crash", LINUX_DEADLOCK.dump())
        .args(["--reader", "dac"])
        .fails(1, &["the DAC crashed", "--reader native"]);
}

#[test]
fn the_native_reader_takes_over_from_a_dac_that_hangs() {
    assert_native_reader_took_over("hang");
}

#[test]
fn a_file_that_shrinks_while_mapped_is_an_error() {
    let specimen = Specimen::of(LINUX_DEADLOCK.dump(), scratch());
    with_dac_that("shrink", &specimen.path).env("FALSE_DAC_FILE", &specimen.path).fails(1, &["shrank", "specimen.dmp"]);
}

#[test]
fn a_full_disk_is_an_error() {
    clrdump("analyze")
        .arg(LINUX_DEADLOCK.dump())
        .args(["--json", "-o", "/dev/full"])
        .fails(1, &["cannot write /dev/full", "No space"]);
    let redirected = clrdump("objects")
        .arg(LINUX_DEADLOCK.dump())
        .0
        .stdout(fs::File::create("/dev/full").unwrap())
        .output()
        .unwrap();
    assert_eq!(redirected.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&redirected.stderr).contains("No space"));
    clrdump("analyze").arg(LINUX_DEADLOCK.compressed()).env("TMPDIR", "/dev/full").fails(1, &["TMPDIR"]);
}

#[test]
fn an_interrupt_leaves_no_child() {
    let folder = scratch();
    let id_file = folder.path().join("id");
    let hanging =
        with_dac_that("hang", LINUX_DEADLOCK.dump()).args(["--reader", "dac"]).env("FALSE_DAC_FILE", &id_file);
    let mut parent = start(hanging, libc::SIG_DFL);
    let child: u32 = eventually("loading the DAC", || fs::read_to_string(&id_file).ok()?.parse().ok());
    interrupt(parent.id() as i32);
    assert_eq!(parent.wait().unwrap().code(), None);
    eventually("the child's end", || {
        fs::read_to_string(format!("/proc/{child}/stat")).map_or(true, |state| state.contains(") Z ")).then_some(())
    });
}

/// Gives the exit code, once only the old report or a whole new one is left.
fn interrupt_while_writing(on_interrupt: libc::sighandler_t, writes: usize) -> Option<i32> {
    let (inputs, outputs) = (scratch(), scratch());
    let mut long_report = LINUX_DEADLOCK.report().clone();
    long_report["headers"]["objects"] = vec![long_report["headers"]["objects"][0].clone(); 50_000].into();
    let (input, output) = (inputs.path().join("long.json"), outputs.path().join("report.json"));
    fs::write(&input, long_report.to_string()).and_then(|()| fs::write(&output, "old")).unwrap();
    let files = || fs::read_dir(outputs.path()).unwrap().count();
    // Writing the same file many times over keeps the run going until the signal comes.
    let repeated = std::iter::repeat_n([Path::new("-o"), &output], writes).flatten();
    let mut run = start(clrdump("analyze").arg(&input).args(repeated), on_interrupt);
    eventually("writing", || (files() == 2).then_some(()));
    interrupt(-(run.id() as i32));
    let code = run.wait().unwrap().code();
    eventually("cleaning up", || (files() == 1).then_some(()));
    let kept = fs::read(&output).unwrap();
    assert!(kept == b"old" || serde_json::from_slice::<serde_json::Value>(&kept).is_ok());
    code
}

#[test]
fn an_interrupt_leaves_no_temporary_file_and_keeps_the_old_report() {
    assert_eq!(interrupt_while_writing(libc::SIG_DFL, 50), None);
}

#[test]
fn an_ignored_interrupt_stays_ignored() {
    assert_eq!(interrupt_while_writing(libc::SIG_IGN, 3), Some(0));
}
