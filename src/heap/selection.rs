//! Picks out objects by the bits that the walk set where each begins. Unlike a walk, this need not read one object to
//! find the next, so it does not wait on memory.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::machine::{on_all_cores, prefetch};
use super::object::{HEADER_BYTES, Head};
use super::starts::ones;
use super::{Census, Generation, Object, ObjectReader, Span, Tally};
use crate::Address;
use crate::clr::Runtime;
use crate::clr::method_table::Shape;

const PREFETCHED_BYTES: usize = 2048;

pub struct WantedType {
    pub name: String,
    pub shape: Shape,
}

/// By method table.
pub type WantedTypes = FxHashMap<Address, WantedType>;

/// A stretch of the heap, with a bit for each word, which is set where a listed object begins.
pub struct Run {
    span: Span,
    starts: Arc<[u64]>,
}

/// What an object must meet, beside being of a wanted type.
#[derive(Clone, Copy)]
pub struct Criteria<'c> {
    pub generation: Option<Generation>,
    pub min_size: u64,
    pub takes_address: Option<&'c (dyn Fn(Address) -> bool + Sync)>,
}

pub fn select(runtime: &Runtime, census: Census, types: &WantedTypes, criteria: Criteria) -> Vec<Run> {
    assert_eq!(census.starts.len(), census.runs.len(), "the census needs Collect::with_starts");
    // The census knows where the wanted types begin and how many objects they have, which spares many runs a look.
    let mut totals: BTreeMap<Generation, Tally> = BTreeMap::new();
    for (&generation, tally) in types.keys().filter_map(|table| census.types.get(table)).flatten() {
        totals.entry(generation).or_insert(Tally::EMPTY).add(tally);
    }
    totals.retain(|&generation, _| criteria.generation.is_none_or(|wanted| wanted == generation));
    let mut runs: Vec<Run> =
        census.runs.into_iter().zip(census.starts).map(|(span, starts)| Run { span, starts }).collect();
    runs.retain(|run| totals.get(&run.span.generation).is_some_and(|total| total.lowest < run.span.range.end));
    if types.len() == census.types.len() && criteria.min_size == 0 && criteria.takes_address.is_none() {
        return runs;
    }
    let found = Generation::ALL.map(|_| AtomicU64::new(0));
    let (jobs, waiting) = (runs.len(), Mutex::new(runs.iter_mut()));
    on_all_cores(jobs, || {
        let mut reader = RunReader::new(runtime, types);
        for run in std::iter::from_fn(|| waiting.lock().unwrap().next()) {
            let found = &found[run.span.generation as usize];
            let is_needed = found.load(Relaxed) < totals[&run.span.generation].objects;
            run.starts = if is_needed { reader.sift(run, criteria) } else { Arc::default() };
            found.fetch_add(run.starts.iter().map(|bits| u64::from(bits.count_ones())).sum(), Relaxed);
        }
    });
    runs
}

impl Run {
    /// The place of each set bit.
    #[inline(always)]
    fn words(&self) -> impl Iterator<Item = u64> {
        (0..).zip(&*self.starts).flat_map(|(entry, &bits)| ones(bits).map(move |bit| 64 * entry + u64::from(bit)))
    }
}

pub struct RunReader<'r> {
    types: &'r WantedTypes,
    pointer: u64,
    /// From the header of the run's first object.
    window: Cow<'r, [u8]>,
    /// For what lies beyond the window.
    far: ObjectReader<'r>,
}

impl<'r> RunReader<'r> {
    pub fn new(runtime: &'r Runtime, types: &'r WantedTypes) -> Self {
        let pointer = runtime.tables.layout.pointer;
        Self { types, pointer, window: Cow::default(), far: ObjectReader::new(runtime) }
    }

    /// Each object of a wanted type, with the type's name.
    #[inline(always)]
    pub fn objects<'a>(&'a mut self, run: &'a Run) -> impl Iterator<Item = (Object, &'r str)> + use<'a, 'r> {
        self.open(&run.span);
        run.words().filter_map(|word| self.object(&run.span, word))
    }

    fn open(&mut self, span: &Span) {
        self.window = self.far.tables.memory.window(span.range.start - HEADER_BYTES, span.length());
    }

    #[inline(always)]
    fn object(&mut self, span: &Span, word: u64) -> Option<(Object, &'r str)> {
        let address = span.range.start + word * self.pointer;
        let near = usize::try_from(word * self.pointer).ok().and_then(|offset| self.window.get(offset..));
        let near = near.unwrap_or_default();
        prefetch(near, PREFETCHED_BYTES);
        let head = if self.pointer == 8 { Head::parse::<8>(near) } else { Head::parse::<4>(near) };
        let Head { header, method_table, length } = head.or_else(|| self.far_head(address, span))?;
        let WantedType { name, shape } = self.types.get(&method_table)?;
        Some((Object { address, method_table, header, length, shape: *shape, generation: span.generation }, name))
    }

    #[cold]
    fn far_head(&mut self, address: Address, span: &Span) -> Option<Head> {
        let Object { header, method_table, length, .. } = self.far.object(address, span)?;
        Some(Head { header, method_table, length })
    }

    /// The run's bits for the objects that are of a wanted type and meet the criteria.
    fn sift(&mut self, run: &Run, Criteria { min_size, takes_address, .. }: Criteria) -> Arc<[u64]> {
        self.open(&run.span);
        let (mut kept, pointer) = (vec![0_u64; run.starts.len()], self.pointer);
        let mut words = run.words();
        let mut next = words.next();
        while let Some(word) = next {
            next = words.next();
            // An object ends before the next begins, so most small ones are never read.
            let room = next.map_or(u64::MAX, |next| (next - word) * pointer);
            if room >= min_size
                && takes_address.is_none_or(|takes| takes(run.span.range.start + word * pointer))
                && self.object(&run.span, word).is_some_and(|(object, _)| object.size(pointer) >= min_size)
            {
                kept[(word / 64) as usize] |= 1 << (word % 64);
            }
        }
        kept.into()
    }
}
