//! `inspect`: one object, found by any address within it.

use serde_json::Value;

use crate::common::{Clrdump, Json, LINUX_DEADLOCK, SECRET, clrdump, hex};

fn inspect(address: &str) -> Clrdump {
    clrdump("inspect").arg(LINUX_DEADLOCK.dump()).arg(address)
}

fn inspect_planted(label: &str) -> Clrdump {
    inspect(&hex(LINUX_DEADLOCK.truth().object(label).address))
}

fn first_of_type(name: &str) -> String {
    let report = clrdump("objects").arg(LINUX_DEADLOCK.dump()).args(["--type", name]).json();
    report["objects"].find("type", name).unwrap()["address"].text().to_owned()
}

#[test]
fn the_bit_groups_add_up_to_each_planted_header() {
    for planted in LINUX_DEADLOCK.truth().objects {
        let report = inspect(&hex(planted.address)).json();
        let (mut word, mut next_bit) = (0, 32);
        for group in report["header_bits"].list() {
            assert_eq!(group["high"].number() + 1, next_bit, "{}", planted.label);
            next_bit = group["low"].number();
            word |= group["value"].number() << next_bit;
        }
        assert_eq!((word, next_bit), (planted.header.into(), 0), "{}", planted.label);
        let object = &report["object"];
        assert_eq!(object["generation"], planted.heap);
        assert_eq!(
            [&object["hash_code"], &object["lock"]["owner"]],
            [&Value::from(planted.hash), &planted.owner.into()]
        );
    }
}

#[test]
fn the_text_draws_each_bit_once_and_follows_the_sync_block() {
    let truth = LINUX_DEADLOCK.truth();
    let (planted, text) = (truth.object("lock-then-hash"), inspect_planted("lock-then-hash").text());
    let drawings = text.lines().filter_map(|line| line.trim_start().get(..35));
    let bits: String = drawings.filter(|row| row.chars().all(|one| "01. ".contains(one))).collect();
    assert_eq!(bits.replace(['.', ' '], ""), format!("{:032b}", planted.header));
    assert!(text.contains("Sync block") && text.contains(&planted.hash.unwrap().to_string()), "{text}");
}

#[test]
fn an_inner_address_finds_its_object() {
    for label in ["thin", "hash-gen0", "hash-loh", "hash-poh", "hash-literal"] {
        let object = &inspect_planted(label).json()["object"];
        // An object's size includes the header of the next.
        for offset in [1, object["size"].number() - 9] {
            let inner = inspect(&hex(object["address"].address() + offset)).json();
            assert_eq!((&inner["object"], inner["offset"].number()), (object, offset), "{label}");
        }
    }
}

#[test]
fn an_address_may_be_spelled_as_debuggers_do() {
    let address = LINUX_DEADLOCK.truth().object("thin").address;
    let windbg = format!("{:08x}`{:08x}", address >> 32, address as u32);
    for spelling in [format!("{address:x}"), format!("{address:016X}"), format!("0x{address:016x}"), windbg] {
        assert_eq!(inspect(&spelling).json()["object"]["address"].address(), address, "{spelling}");
    }
}

#[test]
fn an_address_outside_the_heap_gives_no_result() {
    inspect("0x1000").fails(1, &["0x1000"]);
    inspect("ffffffffffffffff").fails(1, &["0xffffffffffffffff"]);
}

#[test]
fn fields_are_listed_by_name_with_their_values() {
    let fields = |name| inspect(&first_of_type(name)).json()["fields"].clone();
    let pair = fields("Fixture.Pair");
    assert_eq!([pair.column("name"), pair.column("value")], [["Left", "Right"], ["1", "2"]]);
    assert_eq!(fields("Fixture.Box<System.Int32>").column("value"), ["42"]);
    assert_eq!(fields("Fixture.Box<System.Int32[]>").column("value"), ["null"]);
    let reference = &fields("Fixture.Box<System.String>")[0];
    assert_eq!(reference["type"], "System.String");
    assert_eq!(inspect(reference["value"].text()).json()["text"], SECRET);
}

#[test]
fn a_generic_struct_is_opened() {
    let truth = LINUX_DEADLOCK.truth();
    // The fixture's record of each planted object has its label and, as an `int?`, its hash code.
    let records = clrdump("objects").arg(LINUX_DEADLOCK.dump()).args(["--type", "Fixture.Planted"]).json();
    let mut hashed = 0;
    for record in records["objects"].list().iter().filter(|row| row["type"] == "Fixture.Planted").take(8) {
        let fields = &inspect(record["address"].text()).json()["fields"];
        let field = |name| fields.find("name", name).unwrap();
        let hash = truth.object(field("Label")["text"].text()).hash;
        assert_eq!(field("hash.hasValue")["value"], hash.is_some().to_string());
        assert_eq!(field("hash.value")["value"], hash.unwrap_or(0).to_string());
        hashed += usize::from(hash.is_some());
    }
    assert!((1..8).contains(&hashed), "{hashed}");
}

#[test]
fn waiters_are_told_from_threads_that_await_a_pulse() {
    let truth = LINUX_DEADLOCK.truth();
    for lock in [truth.lock("contended"), truth.lock("lock-object")] {
        let report = inspect(&hex(lock.address)).json();
        assert_eq!(report["locks"][0]["waiters"], Value::from(lock.waiters.clone()));
        assert!(report["awaiting_pulse"].list().is_empty());
    }
    let sleeper = truth.threads.iter().find(|thread| thread.name.as_deref() == Some("monitor-wait")).unwrap();
    let report = inspect_planted("monitor-wait").json();
    assert_eq!(report["awaiting_pulse"].list(), [sleeper.id]);
    assert!(report["locks"].list().is_empty());
}
