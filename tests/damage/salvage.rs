//! What is still reported from each kind of damage, and what is said about the rest.

use clrdump::Address;
use clrdump::heap::{Census, Collect, Generation, HeapMap, Object, ObjectReader};
use serde_json::Value;

use crate::common::{LINUX_DEADLOCK, SAMPLES, Sample, WINDOWS_CRASH, clrdump, hex, scratch};
use crate::specimen::Specimen;

fn specimen(sample: &Sample) -> Specimen {
    Specimen::of(sample.dump(), scratch())
}

fn partial(specimen: &Specimen) -> Value {
    clrdump("analyze").arg(&specimen.path).partial_json()
}

fn problem<'r>(report: &'r Value, code: &str) -> &'r Value {
    report["problems"]
        .as_array()
        .unwrap()
        .iter()
        .find(|problem| problem["code"] == code)
        .unwrap_or_else(|| panic!("no {code} in {}", report["problems"]))
}

fn objects(report: &Value) -> u64 {
    report["heap"]["objects"].as_u64().unwrap()
}

/// Three neighbours in gen0, of which the middle one is a string or an array if that is asked for.
fn neighbours(specimen: &Specimen, has_length: bool) -> [Object; 3] {
    let find = specimen.with_runtime(|runtime| {
        let census = Census::take(runtime, HeapMap::read(runtime).unwrap(), Collect::COUNTS, &()).unwrap();
        let run =
            census.runs.iter().filter(|run| run.generation == Generation::Gen0).max_by_key(|run| run.length()).unwrap();
        let objects: Vec<Object> = ObjectReader::new(runtime).walk(run.range.start, run).collect();
        let is_wanted = |three: &&[Object; 3]| {
            (three[1].shape.component_size != 0) == has_length && three[1].method_table != runtime.reader.free_type()
        };
        *objects.array_windows().skip(20).find(is_wanted).unwrap()
    });
    find.0
}

fn assert_only_the_middle_is_lost(sample: &Sample, specimen: &Specimen, [before, smashed, after]: [Object; 3]) {
    let report = partial(specimen);
    let damage = problem(&report, "corrupt_heap");
    assert_eq!(
        (&damage["address"], &damage["bytes"]),
        (&hex(smashed.address.0).into(), &after.address.since(smashed.address).into())
    );
    assert!(
        damage["message"].as_str().unwrap().contains(&format!("last good object is at {}", before.address)),
        "{damage}"
    );
    assert_eq!((objects(&report), &report["heap"]["complete"]), (objects(sample.report()) - 1, &false.into()));
    assert_eq!(report["deadlocks"], sample.report()["deadlocks"]);
}

#[test]
fn a_smashed_method_table_costs_one_object() {
    for sample in SAMPLES {
        let mut specimen = specimen(sample);
        let three = neighbours(&specimen, false);
        for garbage in [0, 0xdead_beef_dead_beef, u64::MAX, three[0].address.0] {
            specimen.write_at(three[1].address, &garbage.to_le_bytes());
            assert_only_the_middle_is_lost(sample, &specimen, three);
        }
    }
}

#[test]
fn a_smashed_length_costs_one_object() {
    for sample in SAMPLES {
        let mut specimen = specimen(sample);
        let three = neighbours(&specimen, true);
        // The second ends within the segment, in the middle of some other object.
        let (lands_inside, _) = specimen.with_runtime(|runtime| {
            let ends_at = |length: u32| three[1].address + Object { length, ..three[1] }.size(8).next_multiple_of(8);
            (three[1].length + 1000..).find(|&length| runtime.type_of(ends_at(length)).is_none()).unwrap()
        });
        for length in [u32::MAX, lands_inside] {
            specimen.write_at(three[1].address + 8, &length.to_le_bytes());
            assert_only_the_middle_is_lost(sample, &specimen, three);
        }
    }
}

#[test]
fn a_dump_cut_anywhere_says_that_it_is_truncated() {
    for sample in SAMPLES {
        let specimen = specimen(sample);
        let (whole, mut random) = (specimen.length(), fastrand::Rng::with_seed(5));
        let mut cuts: Vec<u64> =
            (0..12).map(|_| random.u64(..whole)).chain((2..20).map(|bits| 1 << bits)).chain([whole - 4096]).collect();
        cuts.sort_unstable();
        for cut in cuts.into_iter().rev() {
            specimen.cut(cut);
            let outcome = clrdump("analyze").arg(&specimen.path).arg("--json").run();
            assert!(
                [1, 3].contains(&outcome.code) && outcome.stderr.contains("truncated"),
                "cut at {cut}: exit {}, {}",
                outcome.code,
                outcome.stderr
            );
            assert!(
                cut < 1 << 19 || outcome.stderr.contains(&format!("has {cut} bytes and should have")),
                "cut at {cut}: {}",
                outcome.stderr
            );
            if outcome.code == 3 && outcome.json()["heap"]["complete"] == true {
                assert_eq!(objects(&outcome.json()), objects(sample.report()), "cut at {cut}");
            }
        }
    }
}

#[test]
fn an_empty_stream_directory_is_called_truncated() {
    let mut specimen = specimen(&WINDOWS_CRASH);
    let [count, directory] = [8, 12].map(|offset| u32::from_le_bytes(specimen.read(offset)));
    specimen.write(directory.into(), &vec![0; 12 * count as usize]);
    clrdump("analyze").arg(&specimen.path).fails(1, &["truncated", "stream directory"]);
}

#[test]
fn a_cycle_of_segments_is_walked_once() {
    let mut specimen = specimen(&LINUX_DEADLOCK);
    let (first, _) = specimen.with_runtime(|runtime| runtime.reader.gc().unwrap().heaps[0].generations[1].segment);
    specimen.write_at(first + 48, &first.0.to_le_bytes());
    let report = partial(&specimen);
    assert!(problem(&report, "damaged_runtime")["message"].as_str().unwrap().contains("gen1 segments"));
    assert!(report["heap"]["complete"] == false && objects(&report) <= objects(LINUX_DEADLOCK.report()));
}

#[test]
fn a_lost_pointer_to_the_newest_segment_is_noticed() {
    let mut specimen = specimen(&WINDOWS_CRASH);
    let (newest, reads) = specimen.with_runtime(|runtime| runtime.reader.gc().unwrap().heaps[0].ephemeral_segment);
    let last_read = reads.iter().rfind(|read| specimen.read(read.file_offset) == newest.0.to_le_bytes()).unwrap();
    specimen.write(last_read.file_offset, &0x8000_0000_u64.to_le_bytes());
    let report = partial(&specimen);
    assert!(problem(&report, "damaged_runtime")["message"].as_str().unwrap().contains("in which the GC allocates"));
    assert_eq!(report["heap"]["complete"], false);
}

#[test]
fn a_segment_of_absurd_size_is_left_out() {
    let mut specimen = specimen(&LINUX_DEADLOCK);
    let (large, _) = specimen.with_runtime(|runtime| runtime.reader.gc().unwrap().heaps[0].generations[3].segment);
    specimen.write_at(large, &[0xff; 16]);
    let report = partial(&specimen);
    problem(&report, "damaged_runtime");
    assert_eq!(report["heap"]["generations"]["gen2"], LINUX_DEADLOCK.report()["heap"]["generations"]["gen2"]);
}

#[test]
fn a_cycle_of_threads_is_listed_once_and_orphans_no_lock() {
    let mut specimen = specimen(&LINUX_DEADLOCK);
    let (link, _) = specimen.with_runtime(|runtime| {
        let [this, next] = [9, 10].map(|place| runtime.threads().items[place].address);
        runtime
            .target
            .memory
            .slots(this.span(0x200))
            .find(|slot| slot.value == next + slot.address.since(this))
            .unwrap()
            .address
    });
    specimen.write_at(link, &link.0.to_le_bytes());
    let report = partial(&specimen);
    problem(&report, "damaged_runtime");
    assert_eq!(report["threads"].as_array().unwrap().len(), 10);
    assert!(report["findings"].as_array().unwrap().iter().all(|finding| finding["code"] != "orphaned_lock"));
}

#[test]
fn a_word_that_all_threads_share_is_not_taken_for_their_ids() {
    let mut specimen = specimen(&LINUX_DEADLOCK);
    let ((words, main_id), _) = specimen.with_runtime(|runtime| {
        let (threads, memory) = (&runtime.threads().items, &runtime.target.memory);
        let is_id = |&offset: &u64| memory.u32(threads[0].address + offset) == Some(threads[0].os_id);
        let id = (0..0x400).step_by(4).find(is_id).unwrap();
        // The id is stored in eight bytes, of which the high four are unused.
        (Vec::from_iter(threads.iter().map(|thread| thread.address + id + 4)), threads[0].os_id)
    });
    words.into_iter().for_each(|word| specimen.write_at(word, &main_id.to_le_bytes()));
    assert_eq!(clrdump("analyze").arg(&specimen.path).json()["threads"], LINUX_DEADLOCK.report()["threads"]);
}

#[test]
fn a_header_that_names_another_objects_sync_block_gets_no_lock() {
    let mut specimen = specimen(&LINUX_DEADLOCK);
    let rows = LINUX_DEADLOCK.report()["headers"]["objects"].as_array().unwrap();
    let held = rows.iter().find(|row| row["state"] == "sync_block" && row["lock"].is_object()).unwrap();
    let [_, bystander, _] = neighbours(&specimen, false);
    for index in [held["sync_block"]["index"].as_u64().unwrap() as u32, 0, 0x03ff_ffff] {
        specimen.write_at(bystander.address - 4, &(0x0800_0000 | index).to_le_bytes());
        let report = partial(&specimen);
        assert!(problem(&report, "bad_sync_block")["message"].as_str().unwrap().contains(&hex(bystander.address.0)));
        assert_eq!((&report["locks"], &report["heap"]["complete"]), (&LINUX_DEADLOCK.report()["locks"], &true.into()));
    }
}

#[test]
fn absurd_row_counts_in_metadata_cost_only_names() {
    let mut specimen = specimen(&LINUX_DEADLOCK);
    let (row_counts, _) = specimen.with_runtime(|runtime| {
        let memory = &runtime.target.memory;
        let image = runtime.target.modules.iter().find(|module| module.name() == "Fixture.dll").unwrap();
        let root = memory.find(image.range.clone(), b"BSJB").next().unwrap();
        let stream_header: Address = memory.find(root.span(100), b"#~").next().unwrap() - 8;
        root + memory.u32(stream_header).unwrap().into() + 24
    });
    specimen.write_at(row_counts, &[0xff; 16]);
    let report = partial(&specimen);
    assert!(problem(&report, "missing_metadata")["message"].as_str().unwrap().contains("Fixture.dll"));
    assert_eq!((objects(&report), &report["heap"]["complete"]), (objects(LINUX_DEADLOCK.report()), &true.into()));
}

/// Where the file has the GC's two flags, which are the only 32-bit words that are read with its state.
fn collection_flags(specimen: &Specimen) -> [u64; 2] {
    let (_, earlier) = specimen.with_runtime(|_| ());
    let (_, reads) = specimen.with_runtime(|runtime| runtime.reader.gc().unwrap());
    let words = reads[earlier.len()..].iter().filter(|read| read.length == 4).map(|read| read.file_offset);
    words.collect::<Vec<_>>().try_into().unwrap()
}

#[test]
fn a_sync_block_that_a_collection_has_freed_is_no_damage() {
    const SWEEPING: u8 = 1;
    let mut specimen = specimen(&LINUX_DEADLOCK);
    let ([_, dead, live], [_, background_state]) = (neighbours(&specimen, false), collection_flags(&specimen));
    for in_background in [true, false] {
        match in_background {
            true => specimen.write(background_state, &[SWEEPING]),
            false => specimen.write_at(live.address, &(live.method_table.0 | 1).to_le_bytes()),
        }
        specimen.write_at(dead.address - 4, &0x0800_0001_u32.to_le_bytes());
        let report = clrdump("analyze").arg(&specimen.path).json();
        assert_eq!(report["runtime"]["gc"]["in_background"] == true, in_background);
        assert!(report["notes"].as_array().unwrap().iter().any(|note| note["code"] == "gc_in_progress"));
        assert_eq!(
            (&report["heap"], &report["locks"]),
            (&LINUX_DEADLOCK.report()["heap"], &LINUX_DEADLOCK.report()["locks"])
        );
        specimen.heal();
    }
}

#[test]
fn a_collection_under_way_is_not_called_corruption() {
    let mut specimen = specimen(&LINUX_DEADLOCK);
    let [before, moved, _] = neighbours(&specimen, false);
    let [is_blocking, _] = collection_flags(&specimen);
    specimen.write(is_blocking, &[1]);
    specimen.write_at(moved.address, &[0xab; 8]);
    specimen.write_at(before.address - 4, &0x0800_0001_u32.to_le_bytes());
    let live = LINUX_DEADLOCK.report()["locks"][0]["object"].as_str().unwrap();
    specimen.write_at(live.parse().unwrap(), &[0xab; 8]);
    let report = clrdump("analyze").arg(&specimen.path).arg("--retained").partial_json();
    assert_eq!(report["runtime"]["gc"]["in_progress"], true);
    assert!(
        report["problems"].as_array().unwrap().iter().all(|problem| problem["code"] == "gc_in_progress"),
        "{}",
        report["problems"]
    );
}
