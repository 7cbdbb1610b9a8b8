//! More threads, frames and handles than the DAC is asked for at once, on fewer heaps than processors.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::process::Stdio;

use serde_json::Value;

use crate::cache::{Runtime, compile};
use crate::checks::check_each;
use crate::common::{Clrdump, Json, clrdump, scratch};

const THREADS: u64 = 50;
const DEEPEST: u64 = 5000;
const HANDLES_EACH: u64 = 200;

#[track_caller]
fn assert_all_reached(report: &Value) {
    let reached = |name: &str| report["types"].find("type", name).unwrap()["objects"].number();
    assert_eq!(reached("Roots.InHandle"), THREADS * HANDLES_EACH);
    assert_eq!(reached("Roots.ByField"), THREADS);
    assert_eq!(reached("Roots.OnStack"), DEEPEST + THREADS - 1);
}

/// As in the dump of a 32-bit process that a 64-bit one wrote. Stacks must then be searched, not unwound.
fn hide_registers(dump: &Path) {
    const STATUS_NOTE: &[u8] = b"\x01\0\0\0CORE\0";
    let (file, mut start) = (File::options().read(true).write(true).open(dump).unwrap(), vec![0; 1 << 20]);
    file.read_exact_at(&mut start, 0).unwrap();
    let notes = Vec::from_iter(memchr::memmem::find_iter(&start, STATUS_NOTE));
    assert!(notes.len() as u64 > THREADS);
    notes.into_iter().for_each(|note| file.write_all_at(&[0], note as u64).unwrap());
}

#[test]
fn the_dac_reaches_every_root_and_unwinds_every_thread() {
    let folder = scratch();
    let (program, dump) = (folder.path().join("Roots.dll"), folder.path().join("roots.dmp"));
    compile("fixture-roots", &program);
    // The version, and whether the GC is the server one.
    let cases = ["3.1.32 0", "6.0.36 0", "7.0.20 0", "8.0.15 1", "10.0.12 1"];
    check_each(cases, |case| {
        let (version, is_server) = case.split_once(' ').unwrap();
        let runtime = Runtime(format!("linux-{version}"));
        let mut start = Clrdump::through(runtime.root().join("dotnet"))
            .env("COMPlus_gcServer", is_server)
            .env("COMPlus_GCHeapCount", "1")
            .arg(&program)
            .args([THREADS, DEEPEST, HANDLES_EACH].map(|count| count.to_string()))
            .0;
        let mut process = start.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let pid = process.id().to_string();
        Clrdump::through(runtime.framework().join("createdump"))
            .args(["--withheap", "--name"])
            .arg(&dump)
            .arg(&pid)
            .exits(0);
        let read = |command| clrdump(command).args(["--reader", "dac"]).env("DOTNET_ROOT", runtime.root());
        let retained = || read("retained").args(["--limit", "100000"]);
        assert_all_reached(&retained().arg(&dump).json());

        let threads = read("threads").arg(&dump).json();
        let stacks = threads["threads"].list().iter().filter_map(|thread| thread["stack"].as_array());
        let descents = stacks.flatten().filter(|frame| frame["method"].text().contains("Descend")).count();
        assert_eq!(descents as u64, DEEPEST + THREADS - 1);

        hide_registers(&dump);
        assert_all_reached(&retained().arg(&dump).json());
        process.wait().unwrap();
    });
}
