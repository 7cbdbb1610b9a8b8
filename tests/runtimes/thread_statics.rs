//! Whose thread-static fields an object is held by. Each thread keeps its own `Thread` object in one.

use std::collections::BTreeSet;

use crate::cache::Dump;
use crate::checks::check_each;
use crate::common::Json;

#[test]
fn each_thread_holds_its_own_thread_object() {
    check_each(["linux-6.0.36-heap", "linux-7.0.10-heap", "linux-10.0.12-heap"].map(Dump::named), |dump| {
        let report = dump.natively("retained").args(["--limit", "100000"]).json();
        let mut holders = BTreeSet::new();
        for path in report["retainers"].list().iter().map(|retainer| &retainer["path"]) {
            if path[0]["name"] == "System.Threading.Thread.t_currentThread" && path.list().len() == 2 {
                let fields = &dump.natively("inspect").arg(path[1]["address"].text()).json()["fields"];
                let holder = path[0]["thread"].number();
                assert_eq!(fields.find("name", "_managedThreadId").unwrap()["value"], holder.to_string());
                holders.insert(holder);
            }
        }
        let missing = Vec::from_iter(dump.truth().threads.into_iter().filter(|one| !holders.contains(&one.id.into())));
        assert!(missing.is_empty(), "{missing:?}");
    });
}
