//! Real dumps that hold no heap, or no runtime.

use crate::cache::{Dump, cached};
use crate::checks::check_each;
use crate::common::{Json, clrdump};

#[test]
fn a_mini_or_triage_dump_gives_its_threads_and_says_how_to_get_the_heap() {
    check_each(["linux-10.0.12-mini", "linux-10.0.12-triage"].map(Dump::named), |dump| {
        for analyze in dump.through_each_reader("analyze") {
            let report = analyze.partial_json();
            assert!(report["problems"].find("code", "no_heap").unwrap()["message"].text().contains("Take a full dump"));
            assert!(["heap", "headers", "locks", "deadlocks"].iter().all(|part| report.get(part).is_none()));
            for thread in dump.truth().threads {
                assert_eq!(report["threads"].find("id", thread.id).unwrap()["os_id"], thread.os_id);
            }
        }
        for stats in dump.through_each_reader("stats") {
            stats.fails(1, &["triage dump", "Take a full dump"]);
        }
    });
}

#[test]
fn a_process_without_dotnet_is_called_that() {
    clrdump("analyze").arg(cached("dumps/no-runtime.dmp")).fails(1, &["no .NET runtime", "sleep"]);
}
