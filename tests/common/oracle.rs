//! Holds a report of `analyze` against what the fixture wrote about itself.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Json, PlantedThread, Thrown, Truth, hex};

#[track_caller]
pub fn assert_matches_truth(report: &Value, truth: &Truth) {
    let differences = differences_from_truth(report, truth);
    assert!(differences.is_empty(), "{} differs from its truth:\n{}", report["dump"], differences.join("\n"));
}

/// One line for each, beginning with what differs.
pub fn differences_from_truth(report: &Value, truth: &Truth) -> Vec<String> {
    let mut check = Check { report, truth, differences: Vec::new() };
    check.process();
    check.totals();
    check.counts();
    check.headers();
    check.locks();
    check.deadlocks();
    check.findings();
    truth.threads.iter().for_each(|thread| check.thread(thread));
    check.differences
}

struct Check<'a> {
    report: &'a Value,
    truth: &'a Truth,
    differences: Vec<String>,
}

impl Check<'_> {
    fn equal(&mut self, what: impl std::fmt::Display, got: impl serde::Serialize, wanted: impl serde::Serialize) {
        let (got, wanted) = (json!(got), json!(wanted));
        if got != wanted {
            self.differences.push(format!("{what}: {got}, should be {wanted}"));
        }
    }

    fn process(&mut self) {
        let Self { report, truth, .. } = *self;
        self.equal("runtime version", &report["runtime"]["version"], &truth.runtime);
        self.equal("GC mode", &report["runtime"]["gc"]["mode"], if truth.server_gc { "server" } else { "workstation" });
        self.equal("pid", &report["process"]["pid"], truth.pid);
        self.equal("faulting thread", &report["process"]["fault"]["thread"], truth.faulting_thread);
        self.equal("heap is complete", &report["heap"]["complete"], true);
    }

    fn totals(&mut self) {
        let heap = &self.report["heap"];
        for key in ["objects", "bytes"] {
            self.equal(format!("{key} of all types"), heap["types"].sum(key), &heap[key]);
            for (generation, totals) in heap["generations"].as_object().unwrap() {
                let shares = heap["types"].list().iter().filter_map(|row| row["generations"][generation][key].as_u64());
                self.equal(format!("{key} of all types in {generation}"), shares.sum::<u64>(), &totals[key]);
            }
        }
    }

    fn counts(&mut self) {
        let Self { report, truth, .. } = *self;
        for (name, count) in &truth.counts {
            let rows = report["heap"]["types"].list().iter().filter(|row| row["name"] == *name);
            self.equal(format!("count of {name}"), rows.map(|row| row["objects"].number()).sum::<u64>(), count);
        }
    }

    fn headers(&mut self) {
        let Self { report, truth, .. } = *self;
        let rows = &report["headers"]["objects"];
        self.equal(
            "headers are by address",
            rows.list().is_sorted_by(|a, b| a["address"].address() < b["address"].address()),
            true,
        );
        for (state, count) in report["headers"]["counts"].as_object().unwrap() {
            self.equal(
                format!("{state} headers"),
                rows.column("state").iter().filter(|one| *one == state).count(),
                count,
            );
        }
        for object in &truth.objects {
            let (label, row) = (&object.label, row_of(rows, "address", hex(object.address)));
            self.equal(format!("state of {label}"), &row["state"], object.state());
            if row.is_null() {
                continue;
            }
            let lock = &row["lock"];
            self.equal(format!("header of {label}"), row["header"].address(), object.header);
            self.equal(format!("generation of {label}"), &row["generation"], &object.heap);
            self.equal(format!("hash code of {label}"), &row["hash_code"], object.hash);
            self.equal(
                format!("owner, depth and waiting of {label}"),
                (&lock["owner"], &lock["depth"], &lock["waiting"]),
                (object.owner, object.depth, object.owner.map(|_| object.waiters)),
            );
            if let Some(name) = &object.type_name {
                self.equal(format!("type of {label}"), &row["type"], name);
            }
        }
    }

    fn locks(&mut self) {
        let Self { report, truth, .. } = *self;
        for lock in &truth.locks {
            let (label, row) = (&lock.label, row_of(&report["locks"], "object", hex(lock.address)));
            let kind = if lock.kind == "monitor" { truth.object(label).state() } else { Some(lock.kind.as_str()) };
            let waiters: BTreeSet<_> = lock.waiters.iter().collect();
            self.equal(
                format!("kind, owner, depth, waiting, waiters and orphaned of lock {label}"),
                (&row["kind"], &row["owner"], &row["depth"], &row["waiting"], &row["waiters"], row["orphaned"] == true),
                (kind, lock.owner, lock.depth, waiters.len(), waiters, lock.orphaned),
            );
        }
        for object in truth.objects.iter().filter(|object| object.owner.is_none()) {
            self.equal(format!("lock {}", object.label), row_of(&report["locks"], "object", hex(object.address)), ());
        }
    }

    /// Each cycle is a set of (thread, what it waits for), so that it may begin anywhere.
    fn deadlocks(&mut self) {
        let Self { report, truth, .. } = *self;
        let found = report["deadlocks"].list().iter().map(|cycle| {
            let threads = cycle["threads"].list().iter().map(Json::number);
            threads.zip(cycle["objects"].list().iter().map(Json::address)).collect::<BTreeSet<_>>()
        });
        let planted = truth.cycles.iter().map(|cycle| {
            let threads = cycle.threads.iter().map(|&thread| u64::from(thread));
            threads.zip(cycle.objects.iter().copied().cycle().skip(1)).collect::<BTreeSet<_>>()
        });
        self.equal("deadlocks", BTreeSet::from_iter(found), BTreeSet::from_iter(planted));
    }

    fn findings(&mut self) {
        let Self { report, truth, .. } = *self;
        let crashed = truth.threads.iter().find(|thread| Some(thread.id) == truth.faulting_thread);
        let planted = [
            ("deadlock", truth.cycles.len()),
            ("orphaned_lock", truth.locks.iter().filter(|lock| lock.orphaned).count()),
            ("lock_convoy", truth.locks.iter().filter(|lock| lock.label == "convoy").count()),
            ("unhandled_exception", crashed.iter().filter(|thread| thread.exception.is_some()).count()),
            ("native_fault", crashed.iter().filter(|thread| thread.exception.is_none()).count()),
        ];
        for (code, count) in planted {
            let found = report["findings"].column("code").into_iter().filter(|&found| found == code).count();
            self.equal(format!("{code} findings"), found, count);
        }
        self.equal("has a signature", report["signature"].is_string(), crashed.is_some() || !truth.cycles.is_empty());
    }

    fn thread(&mut self, thread: &PlantedThread) {
        let (id, row) = (thread.id, row_of(&self.report["threads"], "id", thread.id));
        self.equal(
            format!("OS id, name, alive, background and pool of thread {id}"),
            (&row["os_id"], &row["name"], &row["alive"], &row["background"], row["kind"] == "pool"),
            (thread.os_id, &thread.name, true, thread.background, thread.pool),
        );
        let (found, planted) = (&row["blocked_on"], thread.blocked_on.as_ref());
        self.equal(
            format!("wait of thread {id}"),
            found.is_object().then(|| (&found["object"], &found["kind"], &found["timeout_ms"])),
            planted.map(|wait| (hex(wait.address), &wait.kind, wait.timeout_ms)),
        );
        for lock in self.truth.locks.iter().filter(|lock| lock.owner == id) {
            let is_listed = row["locks_held"].as_array().is_some_and(|held| held.contains(&hex(lock.address).into()));
            self.equal(format!("thread {id} holds {}", lock.label), is_listed, true);
        }
        self.exception(id, &row["exception"], thread.exception.as_ref());
        if self.report["runtime"]["reader"] == "dac" {
            self.stack(thread, &row["stack"]);
        }
    }

    fn exception(&mut self, thread: u32, found: &Value, thrown: Option<&Thrown>) {
        self.equal(format!("exception of thread {thread}"), &found["type"], thrown.map(|thrown| &thrown.type_name));
        if let Some(thrown) = thrown {
            self.equal(format!("origin of {}", thrown.type_name), method_name(&found["stack"][0]), &thrown.thrown_in);
            self.exception(thread, &found["inner"], thrown.inner.as_deref());
        }
    }

    fn stack(&mut self, thread: &PlantedThread, stack: &Value) {
        let methods: Vec<_> = stack.as_array().into_iter().flatten().filter_map(method_name).collect();
        let is_unwound = thread.exception.is_some()
            && self.truth.faulting_thread == Some(thread.id)
            && ["3.", "5."].iter().any(|major| self.truth.runtime.starts_with(major));
        let wanted = match thread.parked_in.as_deref() {
            // These runtimes unwind past the throw before the crash is dumped.
            _ if is_unwound => return,
            // The main thread may not have returned yet from saying that it is ready.
            Some("WaitForEndOfInput") => "PublishAndWait",
            Some(method) => method,
            None => return,
        };
        if !methods.contains(&wanted) {
            self.differences.push(format!("stack of thread {}: {methods:?}, should have {wanted}", thread.id));
        }
    }
}

fn row_of<'a>(list: &'a Value, key: &str, value: impl Into<Value>) -> &'a Value {
    list.find(key, value).unwrap_or(&Value::Null)
}

/// `Add`, of the frame `Shop.Cart.Add(Shop.Item)`.
fn method_name(frame: &Value) -> Option<&str> {
    frame["method"].as_str()?.split('(').next()?.rsplit('.').next()
}
