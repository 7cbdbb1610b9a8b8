//! Where the heap's objects lie: its segments, cut at generation starts and allocation contexts.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Generation;
use crate::clr::Runtime;
use crate::clr::layout::pointer_range;
use crate::clr::reader::{GcHeap, Listed};
use crate::target::{Os, PAGE};
use crate::{Address, Problem, ProblemCode, Result};

/// Objects of one generation, one after another.
#[derive(Debug, Clone)]
pub struct Span {
    pub range: Range<Address>,
    pub generation: Generation,
    /// An allocation context follows, so the last object may not have been written yet.
    pub is_open: bool,
}

impl Span {
    pub fn length(&self) -> u64 {
        self.range.end.since(self.range.start)
    }

    pub fn part(&self, range: Range<Address>) -> Self {
        Self { is_open: self.is_open && range.end == self.range.end, range, generation: self.generation }
    }
}

#[derive(Clone)]
pub struct HeapMap {
    pub is_server: bool,
    pub heap_count: usize,
    pub gc_in_progress: bool,
    pub gc_in_background: bool,
    /// In order of address, and disjoint.
    pub spans: Vec<Span>,
    /// Has an entry for each generation that the runtime has.
    pub committed: BTreeMap<Generation, u64>,
    pub problems: Vec<Problem>,
}

impl HeapMap {
    pub fn read(runtime: &Runtime) -> Result<Self> {
        let gc = runtime.reader.gc().map_err(|error| runtime.target.explain(error))?;
        let mut map = Self {
            is_server: gc.server,
            heap_count: gc.heaps.len(),
            gc_in_progress: gc.in_progress,
            gc_in_background: gc.in_background,
            spans: Vec::new(),
            committed: BTreeMap::new(),
            problems: Vec::new(),
        };
        gc.heaps.iter().for_each(|heap| map.add_heap(runtime, heap));
        map.drop_overlaps();
        let mut contexts: Vec<_> =
            runtime.threads().items.iter().map(|thread| thread.allocation_context.clone()).collect();
        contexts.retain(|context| !context.start.is_null());
        let shared = runtime
            .reader
            .shared_context()
            .or_else(|| contexts.is_empty().then(|| map.find_shared_context(runtime))?);
        contexts
            .extend(gc.heaps.iter().filter_map(|heap| Some(heap.generations.first()?.context.clone())).chain(shared));
        map.cut_out(contexts, 3 * runtime.tables.layout.pointer);
        Ok(map)
    }

    fn damaged(&mut self, what: String) {
        self.problems.push(Problem::new(ProblemCode::DamagedRuntime, format!("{what}, so objects may be missing")));
    }

    fn add_heap(&mut self, runtime: &Runtime, heap: &GcHeap) {
        const FROZEN: u64 = 1;
        const LARGEST_SEGMENT: u64 = 1 << 42;
        let [gen0, gen1, ..] = heap.generations.as_slice() else {
            return self.damaged("the GC lists no generations".into());
        };
        let (has_regions, mut has_ephemeral) = (gen0.segment != gen1.segment, false);
        for (index, (start, generation)) in heap.generations.iter().zip(Generation::ALL).enumerate() {
            self.committed.entry(generation).or_default();
            if index < 2 && !has_regions {
                continue;
            }
            let segments = Listed::follow(start.segment, |address| {
                let mut segment = runtime.reader.segment(address)?;
                if address == heap.ephemeral_segment {
                    segment.objects.end = heap.ephemeral_end;
                }
                let (Range { start, end }, next) = (segment.objects, segment.next);
                let is_sound = !start.is_null()
                    && start <= end
                    && end <= segment.committed_end
                    && segment.committed_end.since(start) < LARGEST_SEGMENT;
                is_sound.then_some(((address, start..end, segment.committed_end, segment.flags), next))
            });
            if !segments.whole || segments.items.is_empty() {
                self.damaged(format!(
                    "the list of {generation} segments breaks off after {} entries",
                    segments.items.len()
                ));
            }
            for (address, objects, committed_end, flags) in segments.items {
                has_ephemeral |= address == heap.ephemeral_segment;
                let mut starts =
                    vec![(if flags & FROZEN == 0 { generation } else { Generation::Frozen }, objects.start)];
                if address == heap.ephemeral_segment && !has_regions {
                    starts.extend([(Generation::Gen1, gen1.first_object), (Generation::Gen0, gen0.first_object)]);
                }
                if !starts.iter().map(|&(_, start)| start).chain([objects.end]).is_sorted() {
                    self.damaged(format!("the generations of the segment at {} are out of order", objects.start));
                    continue;
                }
                for (place, &(generation, start)) in starts.iter().enumerate() {
                    let next = starts.get(place + 1).map(|&(_, next)| next);
                    // The segment's own record comes before its first object, within the same page.
                    let committed_start = if place == 0 { start - start.0 % PAGE } else { start };
                    *self.committed.entry(generation).or_default() +=
                        next.unwrap_or(committed_end).since(committed_start);
                    self.spans.push(Span { range: start..next.unwrap_or(objects.end), generation, is_open: false });
                }
            }
        }
        // That segment's own record of where its objects end is out of date.
        if !has_ephemeral {
            self.damaged("the segment in which the GC allocates is in none of its lists".into());
        }
    }

    fn drop_overlaps(&mut self) {
        self.spans.retain(|span| !span.range.is_empty());
        self.spans.sort_by_key(|span| span.range.start);
        let listed = self.spans.len();
        self.spans.dedup_by(|later, earlier| later.range.start < earlier.range.end);
        if self.spans.len() < listed {
            self.damaged("some of the GC's segments overlap".into());
        }
    }

    /// On Windows with one processor, threads share a context that older runtimes do not publish.
    fn find_shared_context(&self, runtime: &Runtime) -> Option<Range<Address>> {
        let (target, memory) = (runtime.target, &runtime.target.memory);
        let data = if target.os == Os::Windows { target.writable_data(&runtime.module.module) } else { Vec::new() };
        data.into_iter().flat_map(|range| memory.slots(range)).find_map(|slot| {
            let span = self.span_at(slot.value).filter(|span| span.generation == Generation::Gen0)?;
            let context = pointer_range(memory, slot.address)
                .filter(|context| context.start <= context.end && context.end < span.range.end)?;
            let unused = memory.bytes(context.start, context.end.since(context.start) + 2 * memory.pointer_size())?;
            unused.iter().all(|&byte| byte == 0).then_some(context)
        })
    }

    /// Each context holds no objects from its pointer to one smallest object past its limit.
    fn cut_out(&mut self, mut contexts: Vec<Range<Address>>, smallest_object: u64) {
        contexts.sort_by_key(|context| context.start);
        for mut span in std::mem::take(&mut self.spans) {
            let first = contexts.partition_point(|context| context.start < span.range.start);
            let end = span.range.end;
            for context in contexts[first..].iter().take_while(|context| context.start < end) {
                // A context that makes no sense is left in, for the walk to stumble on and report.
                if span.range.start <= context.start && context.start <= context.end && context.end <= end {
                    self.spans.push(Span { range: span.range.start..context.start, is_open: true, ..span });
                    span.range.start = context.end + smallest_object;
                }
            }
            self.spans.push(span);
        }
        self.spans.retain(|span| !span.range.is_empty());
    }

    pub fn span_at(&self, address: Address) -> Option<&Span> {
        self.spans
            .get(self.spans.partition_point(|span| span.range.end <= address))
            .filter(|span| span.range.contains(&address))
    }

    pub fn bytes(&self) -> u64 {
        self.spans.iter().map(Span::length).sum()
    }
}
