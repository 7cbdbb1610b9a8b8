//! What a pipeline relies on.

use std::process::Stdio;

use crate::common::{LINUX_DEADLOCK, clrdump};
use crate::invocations::{invocation, reading_commands};

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let commands = reading_commands().map(|command| invocation(&command, &LINUX_DEADLOCK).arg("--json"));
    let others = [
        invocation("objects", &LINUX_DEADLOCK),
        clrdump("analyze").args([LINUX_DEADLOCK.dump(); 2]).arg("--json"),
        clrdump("schema"),
        clrdump("completions").arg("bash"),
    ];
    for mut command in commands.chain(others) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        command.0.stdout(Stdio::from(writer));
        assert_eq!(command.exits(0).stderr, "");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn one_core_gives_the_same_bytes_as_all() {
    use crate::common::Clrdump;

    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let allowed_cores = status.split_once("Cpus_allowed_list:\t").unwrap().1;
    let first_allowed_core = allowed_cores.split(['-', ',', '\n']).next().unwrap();
    for command in reading_commands() {
        let on_all = invocation(&command, &LINUX_DEADLOCK).arg("--json");
        let on_one = Clrdump::through("taskset").args(["--cpu-list", first_allowed_core]);
        let on_one = on_one.arg(on_all.0.get_program()).args(on_all.0.get_args());
        assert!(on_one.text() == on_all.text(), "{command}");
    }
}
