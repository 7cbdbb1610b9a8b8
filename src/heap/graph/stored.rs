//! The whole graph in arrays, for algorithms that cross it more than once.

use std::sync::Mutex;

use super::index::Block;
use super::types::TYPE_BITS;
use super::{Graph, Id, Targets, zeroed};
use crate::clr::method_table::Shape;
use crate::heap::machine::on_all_cores;
use crate::heap::object::size;
use crate::{Error, ErrorCode, Progress, Result};

/// Marks an object's last reference.
const LAST: u32 = 1 << 31;
/// The length that stands for itself and any greater.
const LONG: u32 = u32::MAX >> TYPE_BITS;
const PREFETCHED_BYTES: u64 = 2048;

pub struct StoredGraph {
    pub edges: Edges,
    pub kinds: Kinds,
    /// The objects that refer to an address at which no object begins.
    pub dangling: Vec<Id>,
}

/// A place in the list of all references. 0 is past an object's last.
pub type Cursor = u32;

pub struct Edges {
    /// With one entry to spare, so that it can serve as a column of the dominator tree.
    first: Vec<Cursor>,
    targets: Vec<u32>,
}

impl Edges {
    #[cfg(test)]
    pub fn of(lists: &[Vec<Id>]) -> Self {
        let (mut first, mut targets) = (Vec::new(), vec![0]);
        for list in lists {
            first.push(if list.is_empty() { 0 } else { targets.len() as Cursor });
            targets.extend(list);
            *targets.last_mut().unwrap() |= LAST;
        }
        first.push(0);
        Self { first, targets }
    }

    pub fn object_count(&self) -> usize {
        self.first.len() - 1
    }

    pub fn into_columns(self) -> [Vec<u32>; 2] {
        [self.first, self.targets]
    }

    #[inline(always)]
    pub fn first(&self, id: Id) -> Cursor {
        self.first[id as usize]
    }

    /// The object that the reference at `cursor` leads to, and the same holder's next reference.
    #[inline(always)]
    pub fn follow(&self, cursor: Cursor) -> (Id, Cursor) {
        let target = self.targets[cursor as usize];
        (target & !LAST, if target & LAST == 0 { cursor + 1 } else { 0 })
    }
}

/// Each object's type and size, in four bytes.
pub struct Kinds {
    /// The type's number, and above it the length.
    packed: Vec<u32>,
    long: Vec<(Id, u32)>,
    shapes: Vec<Shape>,
    pointer: u64,
}

impl Kinds {
    #[inline(always)]
    pub fn type_number(&self, id: Id) -> u32 {
        self.packed[id as usize] & ((1 << TYPE_BITS) - 1)
    }

    #[inline(always)]
    pub fn size(&self, id: Id) -> u64 {
        let length = match self.packed[id as usize] >> TYPE_BITS {
            LONG => self.long[self.long.partition_point(|&(long, _)| long < id)].1,
            short => short,
        };
        size(self.shapes[self.type_number(id) as usize], length, self.pointer)
    }
}

#[derive(Default)]
struct Exceptions {
    long: Vec<(Id, u32)>,
    dangling: Vec<Id>,
}

impl StoredGraph {
    pub fn build(graph: &Graph, progress: &dyn Progress) -> Result<Self> {
        let (count, blocks) = (graph.index.len(), &graph.index.blocks);
        progress.begin("reading references", None);
        let in_objects: u64 = graph.types.all.iter().map(|described| described.most_references).sum();
        let room = (1 + in_objects + graph.dependents.len() as u64).min(Cursor::MAX.into()) as usize;
        let (mut first, mut packed, mut targets) = (zeroed(count + 1), zeroed(count), zeroed(room));

        let (mut first_left, mut packed_left) = (&mut first[..], &mut packed[..]);
        let jobs = Mutex::new(blocks.iter().map_while(|block| {
            Some((block, first_left.split_off_mut(..block.ids.len())?, packed_left.split_off_mut(..block.ids.len())?))
        }));
        let unused = Mutex::new(&mut targets[1..]);
        let found = on_all_cores(blocks.len(), || {
            let (mut exceptions, mut read) = (Exceptions::default(), Targets::default());
            while let Some((block, first, packed)) = { jobs.lock().unwrap().next() } {
                read_block(graph, block, first, packed, &mut read, &mut exceptions.long);
                let mut unused = unused.lock().unwrap();
                let (start, place) = (room - unused.len(), unused.split_off_mut(..read.addresses().len())?);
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
        let (mut long, mut dangling) = (long.concat(), dangling.concat());
        long.sort();
        dangling.sort();
        let shapes = graph.types.all.iter().map(|described| described.shape).collect();
        let kinds = Kinds { packed, long, shapes, pointer: graph.runtime.tables.layout.pointer };
        Ok(Self { edges: Edges { first, targets }, kinds, dangling })
    }
}

/// Leaves the block's references in `targets`, and in `ends` where those of each object end.
#[inline(never)]
fn read_block(
    graph: &Graph,
    block: &Block,
    ends: &mut [u32],
    packed: &mut [u32],
    targets: &mut Targets,
    long: &mut Vec<(Id, u32)>,
) {
    let mut references = graph.references();
    targets.clear();
    block.for_each(
        #[inline(always)]
        |id, address| {
            let place = (id - block.ids.start) as usize;
            references.prefetch(address + PREFETCHED_BYTES);
            if let Some(object) = references.object(address) {
                let length = object.length * u32::from(object.of_type.shape.component_size != 0);
                if length >= LONG {
                    long.push((id, length));
                }
                packed[place] = length.min(LONG) << TYPE_BITS | object.type_number;
                references.gather(id, object, targets);
            }
            ends[place] = targets.addresses().len() as u32;
        },
    );
}

/// A reference to no object becomes one to its own holder, which changes nothing.
#[inline(never)]
fn number_targets(graph: &Graph, block: &Block, ends: &[u32], read: &Targets, ids: &mut [Id], dangling: &mut Vec<Id>) {
    for (place, (found, id)) in graph.index.ids(read.addresses()).zip(ids).enumerate() {
        *id = found.unwrap_or_else(|| {
            let holder = block.ids.start + ends.partition_point(|&end| end as usize <= place) as Id;
            if dangling.last() != Some(&holder) {
                dangling.push(holder);
            }
            holder
        });
    }
}

/// Turns the end of each object's list into its first cursor, given that `targets` begins at `base`.
fn mark_lists(ends: &mut [u32], targets: &mut [u32], base: Cursor) {
    let mut start = 0;
    for entry in ends {
        let end = *entry;
        if let Some(last) = targets.get_mut((end as usize).wrapping_sub(1)) {
            *last |= LAST;
        }
        *entry = (base + start) * u32::from(start != end);
        start = end;
    }
}
