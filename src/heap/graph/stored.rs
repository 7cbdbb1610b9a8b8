//! The whole graph in arrays, for algorithms that cross it more than once.

use std::sync::Mutex;

use multiversion::multiversion;

use super::edges::mark_lists;
use super::index::Block;
use super::kinds::{Long, kind_of};
use super::{Cursor, Edges, Graph, Id, Kind, Kinds, References, zeroed};
use crate::heap::machine::on_all_cores;
use crate::{Address, Error, ErrorCode, Progress, Result};

const PREFETCHED_BYTES: u64 = 2048;
const PREFETCHED_TARGETS: usize = 48;

pub struct StoredGraph {
    pub edges: Edges,
    pub kinds: Kinds,
    /// The objects that refer to an address at which no object begins.
    pub dangling: Vec<Id>,
}

#[derive(Default)]
struct Exceptions {
    long: Vec<Long>,
    dangling: Vec<Id>,
}

impl StoredGraph {
    pub fn build(graph: &Graph, progress: &dyn Progress) -> Result<Self> {
        let (count, blocks) = (graph.index.len(), &graph.index.blocks);
        progress.begin("reading references", None);
        let in_objects: u64 = graph.types.all.iter().map(|described| described.most_references).sum();
        let room = (1 + in_objects + graph.dependents.len() as u64).min(Cursor::MAX.into()) as usize;
        let (mut first, mut kinds, mut targets) = (zeroed(count), zeroed(count), zeroed(room));

        let (mut first_left, mut kinds_left) = (&mut first[..], &mut kinds[..]);
        let jobs = Mutex::new(blocks.iter().map_while(|block| {
            Some((block, first_left.split_off_mut(..block.ids.len())?, kinds_left.split_off_mut(..block.ids.len())?))
        }));
        let unused = Mutex::new(&mut targets[1..]);
        let found = on_all_cores(blocks.len(), || {
            let (mut exceptions, mut read) = (Exceptions::default(), Vec::new());
            while let Some((block, first, kinds)) = { jobs.lock().unwrap().next() } {
                read_block(graph, block, first, kinds, &mut read, &mut exceptions.long);
                let mut unused = unused.lock().unwrap();
                let (start, place) = (room - unused.len(), unused.split_off_mut(..read.len())?);
                drop(unused);
                number_targets(graph, block, first, &read, place, &mut exceptions.dangling);
                mark_lists(first, place, start as Cursor);
            }
            Some(exceptions)
        });
        let found = found.into_iter().collect::<Option<Vec<_>>>().ok_or_else(|| {
            Error::new(ErrorCode::TooLarge, format!("the heap has more than {} references", room - 1))
        })?;
        let used = room - unused.into_inner().unwrap().len();
        targets.truncate(used);
        targets.shrink_to_fit();

        let (long, dangling): (Vec<_>, Vec<_>) = found.into_iter().map(|found| (found.long, found.dangling)).unzip();
        let mut dangling = dangling.concat();
        dangling.sort();
        Ok(Self { edges: Edges { first, targets }, kinds: Kinds::new(graph, kinds, long.concat()), dangling })
    }
}

/// Leaves the block's references in `targets`, and in `ends` where those of each object end.
#[multiversion(targets("x86_64+popcnt+bmi1+bmi2"))]
fn read_block(
    graph: &Graph,
    block: &Block,
    ends: &mut [u32],
    kinds: &mut [Kind],
    targets: &mut Vec<Address>,
    long: &mut Vec<Long>,
) {
    let mut references = graph.references();
    targets.clear();
    graph.index.for_each_in(
        block,
        #[inline(always)]
        |id, address| {
            references.prefetch(address + PREFETCHED_BYTES);
            let bytes = references.near(address).and_then(<[u8]>::first_chunk).filter(|_| !graph.keys.contains(id));
            let place = (id - block.ids.start) as usize;
            kinds[place] = if let Some(object) = bytes.and_then(|bytes| graph.simple_types.read(bytes)) {
                add_unless_null(targets, object.references);
                kind_of(id, object.type_number, object.length, long)
            } else {
                read_any(&mut references, id, address, targets, long)
            };
            ends[place] = targets.len() as u32;
        },
    );
}

#[inline(never)]
fn read_any(
    references: &mut References,
    id: Id,
    address: Address,
    targets: &mut Vec<Address>,
    long: &mut Vec<Long>,
) -> Kind {
    references.object(address).map_or(0, |object| {
        references.gather(id, object, targets);
        let length = if object.of_type.shape.component_size == 0 { 0 } else { object.length };
        kind_of(id, object.type_number, length, long)
    })
}

/// Takes no branch, as nulls cannot be predicted.
#[inline(always)]
fn add_unless_null<const N: usize>(targets: &mut Vec<Address>, addresses: [Address; N]) {
    let (length, mut added) = (targets.len(), 0);
    targets.extend_from_slice(&addresses);
    let room = &mut targets[length..][..N];
    for address in addresses {
        room[added % N] = address;
        added += usize::from(!address.is_null());
    }
    targets.truncate(length + added);
}

/// A reference to no object becomes one to its own holder, which changes nothing.
#[multiversion(targets("x86_64+popcnt+bmi1+bmi2"))]
fn number_targets(
    graph: &Graph,
    block: &Block,
    ends: &[u32],
    read: &[Address],
    ids: &mut [Id],
    dangling: &mut Vec<Id>,
) {
    for (place, (&address, id)) in read.iter().zip(ids).enumerate() {
        read.get(place + PREFETCHED_TARGETS).inspect(|&&later| graph.index.prefetch(later));
        *id = graph.index.id(address).unwrap_or_else(|| {
            let holder = block.ids.start + ends.partition_point(|&end| end as usize <= place) as Id;
            if dangling.last() != Some(&holder) {
                dangling.push(holder);
            }
            holder
        });
    }
}
