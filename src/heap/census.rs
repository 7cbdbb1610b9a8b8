//! Walks the whole heap on all cores, and gathers what the threads found.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustc_hash::FxHashMap;

use super::lanes::{Piece, Walked, Worker};
use super::machine::on_all_cores;
use super::{Generation, HeapMap, Object, ObjectReader, Span, Tally, gaps, object, resync};
use crate::clr::Runtime;
use crate::clr::method_table::Shape;
use crate::{Address, Error, ErrorCode, Problem, Progress, Result};

const PIECE_BYTES: u64 = 8 << 20;

/// What a walk gathers beyond its counts.
#[derive(Clone, Copy)]
pub struct Collect {
    pub(super) marked: bool,
    pub(super) starts: bool,
}

impl Collect {
    pub const COUNTS: Self = Self { marked: false, starts: false };
    /// Marked headers, locks in use and thread objects.
    pub const HEADERS: Self = Self { marked: true, starts: false };

    /// Also where each object begins, which following references needs.
    pub const fn with_starts(self) -> Self {
        Self { starts: true, ..self }
    }
}

/// An object whose header shows a thin lock, a hash code or a sync block.
#[derive(Clone, Copy)]
pub struct Marked {
    pub address: Address,
    pub method_table: Address,
    pub header: u32,
    pub length: u32,
}

impl Marked {
    pub fn size(&self, shape: Shape, pointer: u64) -> u64 {
        object::size(shape, self.length, pointer)
    }
}

pub struct MarkedRun {
    pub generation: Generation,
    pub objects: Vec<Marked>,
}

/// Each list is in order of address.
pub struct Census {
    pub map: HeapMap,
    /// By method table. Free blocks are not among them.
    pub types: FxHashMap<Address, BTreeMap<Generation, Tally>>,
    pub free: BTreeMap<Generation, Tally>,
    /// The stretches in which every object was read.
    pub runs: Vec<Span>,
    /// If they were collected, for each run a bit for each word, which is set where an object begins.
    pub starts: Vec<Arc<[u64]>>,
    pub marked: Vec<MarkedRun>,
    /// Each `System.Threading.Lock` that is held or waited for.
    pub locks: Vec<Address>,
    pub thread_objects: Vec<Address>,
    /// Why objects may be missing. If there is nothing here, none is.
    pub problems: Vec<Problem>,
}

impl Census {
    pub fn take(runtime: &Runtime, map: HeapMap, collect: Collect, progress: &dyn Progress) -> Result<Self> {
        let mut pieces = split(runtime, &map);
        let mut attempts = 0;
        let (workers, walked) = loop {
            progress.begin("walking the heap", Some(map.bytes()));
            let mut workers = walk(runtime, &pieces, collect, progress);
            let mut walked: Vec<Walked> =
                workers.iter_mut().flat_map(|worker| std::mem::take(&mut worker.walked)).collect();
            walked.sort_by_key(|walked| walked.index);
            if pieces.iter().zip(&walked).all(|(piece, walked)| piece.range.end == walked.landing) {
                break (workers, walked);
            }
            attempts += 1;
            pieces = if attempts < 3 { realign(&pieces, &walked) } else { map.spans.iter().map(whole).collect() };
        };
        let generations: Vec<Generation> = pieces.iter().map(|piece| piece.span.generation).collect();

        let mut types: FxHashMap<Address, BTreeMap<Generation, Tally>> = FxHashMap::default();
        for entry in
            workers.into_iter().flat_map(|worker| worker.tallies.into_entries()).filter(|entry| entry.tally.objects > 0)
        {
            let (table, generation) = entry.key.parts(runtime.tables.layout.pointer);
            types.entry(table).or_default().entry(generation).or_insert(Tally::EMPTY).add(&entry.tally);
        }
        let free = types.remove(&runtime.reader.free_type()).unwrap_or_default();
        let problems = gaps::problems(runtime, &map, walked.iter().flat_map(|walked| &walked.gaps).collect())?;
        let mut census = Self {
            map,
            types,
            free,
            problems,
            runs: Vec::new(),
            starts: Vec::new(),
            marked: Vec::new(),
            locks: Vec::new(),
            thread_objects: Vec::new(),
        };
        for (walked, generation) in walked.into_iter().zip(generations) {
            census.runs.extend(walked.runs);
            census.starts.extend(walked.starts);
            census.locks.extend(walked.locks);
            census.thread_objects.extend(walked.threads);
            census.marked.push(MarkedRun { generation, objects: walked.marked });
        }
        Ok(census)
    }

    /// The object that `address` lies in. An object's header counts as part of it.
    pub fn object_at(&self, runtime: &Runtime, address: Address) -> Result<Object> {
        let none = |why: &str| {
            Error::new(
                ErrorCode::NoSuchObject,
                format!("{address} is {why}. `clrdump objects` lists the addresses of objects"),
            )
        };
        let past_header = address + object::HEADER_BYTES;
        let run = self.runs.iter().find(|run| run.range.contains(&past_header)).ok_or_else(|| {
            match self.map.span_at(address) {
                Some(_) => none("in a part of the heap that holds no readable object"),
                None => none("not in the GC heap, or in a part that is not yet in use"),
            }
        })?;
        let object = ObjectReader::new(runtime)
            .walk(run.range.start, run)
            .take_while(|object| object.address <= past_header)
            .last();
        object.filter(|object| object.method_table != runtime.reader.free_type()).ok_or_else(|| none("in a free block"))
    }
}

fn whole(span: &Span) -> Piece<'_> {
    Piece { span, range: span.range.clone() }
}

/// Cuts long spans, so that a heap of a few huge segments keeps every lane busy.
fn split<'m>(runtime: &Runtime, map: &'m HeapMap) -> Vec<Piece<'m>> {
    let (mut pieces, mut objects) = (Vec::new(), ObjectReader::new(runtime));
    for span in &map.spans {
        let mut start = span.range.start;
        let held = runtime.target.memory.present(span.range.clone()).filter(|_| !span.generation.holds_large_objects());
        for near in held.flat_map(|part| (part.start.0..part.end.0).step_by(PIECE_BYTES as usize).skip(1)) {
            if let Some(seam) = resync::guess_start(&mut objects, Address(near), span).filter(|&seam| seam > start) {
                pieces.push(Piece { span, range: start..seam });
                start = seam;
            }
        }
        pieces.push(Piece { span, range: start..span.range.end });
    }
    pieces
}

/// Moves each seam to where the piece before it landed.
fn realign<'m>(pieces: &[Piece<'m>], walked: &[Walked]) -> Vec<Piece<'m>> {
    let mut reached = Address::NULL;
    let moved = pieces.iter().zip(walked).filter_map(|(piece, walked)| {
        let start = piece.range.start.max(reached);
        (start < piece.range.end).then(|| {
            reached = walked.landing;
            Piece { span: piece.span, range: start..reached }
        })
    });
    moved.collect()
}

fn walk<'r, 't>(
    runtime: &'r Runtime<'t>,
    pieces: &[Piece],
    collect: Collect,
    progress: &dyn Progress,
) -> Vec<Worker<'r, 't>> {
    let next = AtomicUsize::new(0);
    let work = || {
        let mut worker = Worker::new(runtime, collect);
        let claimed = std::iter::from_fn(|| {
            Some(next.fetch_add(1, Ordering::Relaxed)).and_then(|index| Some((index, pieces.get(index)?.clone())))
        });
        match (runtime.tables.layout.pointer, collect.starts) {
            (8, false) => worker.walk::<8, false>(claimed, progress),
            (8, true) => worker.walk::<8, true>(claimed, progress),
            (_, false) => worker.walk::<4, false>(claimed, progress),
            (_, true) => worker.walk::<4, true>(claimed, progress),
        }
        worker
    };
    let bytes: u64 = pieces.iter().map(|piece| piece.range.end.since(piece.range.start)).sum();
    on_all_cores(bytes.div_ceil(PIECE_BYTES) as usize, work)
}
