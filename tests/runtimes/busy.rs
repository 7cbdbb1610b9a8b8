//! Dumps of a process that allocates on every core. `CLRDUMP_BUSY_DUMPS` sets how many each case takes.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::cache::Runtime;
use crate::common::{Clrdump, Json, clrdump, repository, scratch};

const KEPT: u64 = 400_000;

#[test]
fn each_dump_of_a_busy_process_is_exact_or_says_why_not() {
    let (folder, count) = (scratch(), std::env::var("CLRDUMP_BUSY_DUMPS").map_or(2, |count| count.parse().unwrap()));
    let (program, dump) = (folder.path().join("Busy.dll"), folder.path().join("busy.dmp"));
    let compile = r#"source scripts/lib.sh && compile_csharp "$0" -- tests/fixture-busy/Program.cs"#;
    assert!(
        Command::new("bash").args(["-c", compile]).arg(&program).current_dir(repository()).status().unwrap().success()
    );
    let cases = [
        ("6.0.36", "0", "blocking"),
        ("6.0.36", "0", "background"),
        ("10.0.12", "0", "blocking"),
        ("10.0.12", "1", "blocking"),
        ("10.0.12", "0", "background"),
    ];
    for (version, server, collections) in cases {
        let runtime = Runtime(format!("linux-{version}"));
        let mut start = Clrdump::through(runtime.root().join("dotnet"))
            .env("COMPlus_gcServer", server)
            .arg(&program)
            .args([&KEPT.to_string(), collections])
            .0;
        let mut process = start.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let mut exact = 0;
        for _ in 0..count {
            Clrdump::through(runtime.framework().join("createdump"))
                .args(["--withheap", "--name"])
                .arg(&dump)
                .arg(process.id().to_string())
                .exits(0);
            let [native, dac] = ["native", "dac"].map(|reader| {
                clrdump("stats")
                    .arg(&dump)
                    .args(["--json", "--reader", reader])
                    .env("DOTNET_ROOT", runtime.root())
                    .run()
                    .json()
            });
            assert_eq!(native["heap"], dac["heap"]);
            if native["complete"] == true {
                assert_eq!(native["heap"]["types"].find("name", "Busy.Kept").unwrap()["objects"], KEPT);
                exact += 1;
            } else {
                assert!(
                    native["problems"]
                        .column("code")
                        .iter()
                        .all(|code| ["gc_in_progress", "allocation_in_progress"].contains(code)),
                    "{version} {collections}: {}",
                    native["problems"]
                );
            }
        }
        println!(".NET {version}, server {server}, {collections}: {exact} of {count} exact");
        process.wait().unwrap();
    }
}
