//! Dumps of a process that allocates on every core. `CLRDUMP_BUSY_DUMPS` sets how many each case takes.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};

use crate::cache::{Runtime, compile};
use crate::common::{Clrdump, Json, clrdump, scratch};

const KEPT: u64 = 400_000;
/// How often to try for one exact dump that falls within a background collection.
const MOST_DUMPS: u32 = 40;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Collections {
    Blocking,
    ServerBlocking,
    Background,
}

#[derive(Debug, Default)]
struct Outcomes {
    taken: u32,
    exact: u32,
    exact_within_background: u32,
}

fn start(runtime: &Runtime, program: &Path, collections: Collections) -> Child {
    let mut start = Clrdump::through(runtime.root().join("dotnet"))
        .env("COMPlus_gcServer", u8::from(collections == Collections::ServerBlocking).to_string())
        .arg(program)
        .args([KEPT.to_string(), format!("{collections:?}")])
        .0;
    let mut process = start.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(process.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    process
}

fn check(runtime: &Runtime, dump: &Path, outcomes: &mut Outcomes) {
    let [native, dac] = ["native", "dac"].map(|reader| {
        let analyze = clrdump("analyze").arg(dump).args(["--json", "--retained", "--reader", reader]);
        analyze.env("DOTNET_ROOT", runtime.root()).run().json()
    });
    assert_eq!((&native["heap"], &native["runtime"]["gc"]), (&dac["heap"], &dac["runtime"]["gc"]));
    for report in [&native, &dac] {
        for problem in report["problems"].list() {
            assert!(["gc_in_progress", "allocation_in_progress"].contains(&problem["code"].text()), "{problem}");
        }
        if report["complete"] == true {
            assert_eq!(report["heap"]["types"].find("name", "Busy.Kept").unwrap()["objects"], KEPT);
            assert_eq!(
                report["retained"]["retainers"].find("type", "Busy.Kept[]").unwrap()["retained_objects"],
                KEPT + 1
            );
        }
    }
    let is_exact = native["complete"] == true;
    let is_collecting = native["locks"].find("type", "Busy.Collecting").is_some();
    outcomes.taken += 1;
    outcomes.exact += u32::from(is_exact);
    outcomes.exact_within_background +=
        u32::from(is_exact && is_collecting && native["runtime"]["gc"]["in_background"] == true);
}

#[test]
fn each_dump_of_a_busy_process_is_exact_or_says_why_not() {
    use Collections::*;
    let (folder, count) = (scratch(), std::env::var("CLRDUMP_BUSY_DUMPS").map_or(2, |count| count.parse().unwrap()));
    let (program, dump) = (folder.path().join("Busy.dll"), folder.path().join("busy.dmp"));
    compile("fixture-busy", &program);
    let cases = [
        ("6.0.36", Blocking),
        ("6.0.36", Background),
        ("10.0.12", Blocking),
        ("10.0.12", ServerBlocking),
        ("10.0.12", Background),
    ];
    for (version, collections) in cases {
        let (runtime, mut outcomes) = (Runtime(format!("linux-{version}")), Outcomes::default());
        let mut process = start(&runtime, &program, collections);
        while outcomes.taken < count || collections == Background && outcomes.exact_within_background == 0 {
            assert!(outcomes.taken < count.max(MOST_DUMPS), "no exact dump within a collection: {outcomes:?}");
            let createdump = Clrdump::through(runtime.framework().join("createdump"));
            createdump.args(["--withheap", "--name"]).arg(&dump).arg(process.id().to_string()).exits(0);
            check(&runtime, &dump, &mut outcomes);
        }
        println!(".NET {version}, {collections:?}: {outcomes:?}");
        process.wait().unwrap();
    }
}
