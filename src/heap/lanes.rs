//! One thread's share of the walk. Each object's size gives the next one's address, so a single walk
//! waits on memory at every step. Taking turns between several pieces hides that wait.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use super::census::{Collect, Marked};
use super::machine::prefetch;
use super::object::{HEADER_BYTES, Head, padded, size};
use super::starts::StartBits;
use super::tally::{Entry, Key, TallyTable, Watch};
use super::{Generation, Object, ObjectReader, Span, header, resync};
use crate::clr::Runtime;
use crate::{Address, Progress};

const LANES: usize = 4;
const PREFETCHED_BYTES: usize = 512;
const HUGE_OBJECT: u64 = 1 << 20;

/// A part of a span. It may begin at a guess, which the piece before it confirms by landing there.
#[derive(Clone)]
pub struct Piece<'m> {
    pub span: &'m Span,
    pub range: Range<Address>,
}

/// Bytes in which no objects could be read.
pub struct Gap {
    pub range: Range<Address>,
    pub last_good: Option<Address>,
}

/// What a piece held, apart from its counts.
#[derive(Default)]
pub struct Walked {
    pub index: usize,
    /// Past the piece's end if that was no object's start.
    pub landing: Address,
    pub runs: Vec<Span>,
    pub starts: Vec<Arc<[u64]>>,
    pub gaps: Vec<Gap>,
    pub marked: Vec<Marked>,
    pub locks: Vec<Address>,
    pub threads: Vec<Address>,
}

struct Lane<'m> {
    piece: Piece<'m>,
    cursor: Address,
    run_start: Address,
    /// Of the run under way, if they are collected.
    starts: Option<StartBits>,
    found: Walked,
}

pub struct Worker<'r, 't> {
    runtime: &'r Runtime<'t>,
    objects: ObjectReader<'r>,
    collect: Collect,
    pub tallies: TallyTable,
    pub walked: Vec<Walked>,
}

impl<'r, 't> Worker<'r, 't> {
    pub fn new(runtime: &'r Runtime<'t>, collect: Collect) -> Self {
        Self { runtime, objects: ObjectReader::new(runtime), collect, tallies: TallyTable::new(), walked: Vec::new() }
    }

    pub fn walk<'m, const P: usize, const STARTS: bool>(
        &mut self,
        mut pieces: impl Iterator<Item = (usize, Piece<'m>)>,
        progress: &dyn Progress,
    ) {
        let memory = &self.runtime.target.memory;
        let (mut lanes, mut windows): (Vec<Lane>, Vec<Window>) = (Vec::new(), Vec::new());
        loop {
            for (index, piece) in pieces.by_ref().take(LANES - lanes.len()) {
                let (cursor, found) = (piece.range.start, Walked { index, ..Walked::default() });
                lanes.push(Lane {
                    piece,
                    cursor,
                    run_start: cursor,
                    starts: STARTS.then(|| StartBits::new(P as u64)),
                    found,
                });
                windows.push(Window::default());
            }
            let (runtime, tallies) = (self.runtime, &mut self.tallies);
            let stopped = match lanes.len() {
                0 => return,
                1 => sprint::<P, STARTS, 1>(runtime, tallies, &mut lanes, &windows),
                2 => sprint::<P, STARTS, 2>(runtime, tallies, &mut lanes, &windows),
                3 => sprint::<P, STARTS, 3>(runtime, tallies, &mut lanes, &windows),
                _ => sprint::<P, STARTS, LANES>(runtime, tallies, &mut lanes, &windows),
            };
            let lane = &mut lanes[stopped];
            if lane.cursor < lane.piece.range.end {
                self.step::<P>(lane);
            }
            let (start, left) = (lane.cursor - HEADER_BYTES, lane.piece.range.end.since(lane.cursor));
            if left == 0 {
                progress.advance(lane.piece.range.end.since(lane.piece.range.start));
                windows.swap_remove(stopped);
                self.walked.push(lanes.swap_remove(stopped).finish());
            } else if windows[stopped].rest(lane.cursor).len() < P + 8 {
                windows[stopped] = Window { bytes: memory.window(start, left), start };
            }
        }
    }

    /// Takes the one step that a sprint could not: a new type, the edge of a window, or damage.
    fn step<const P: usize>(&mut self, lane: &mut Lane) {
        let Some(object) = self.objects.object(lane.cursor, lane.piece.span) else {
            return self.skip_damage::<P>(lane);
        };
        let (runtime, size) = (self.runtime, object.size(P as u64));
        let entry = self.entry::<P>(&object);
        entry.tally.count(object.address, size);
        set_aside(runtime, entry, &mut lane.found, object.address, object.header, object.length);
        if let Some(starts) = &mut lane.starts {
            let offset = object.address.since(lane.run_start);
            StartBits::set::<P>(starts.covering(offset), offset, entry.is_object);
        }
        lane.cursor = self.objects.end(&object);
        // The dump may lack nearly all of a huge object, so no bits are spent on it.
        if lane.starts.is_some() && size > HUGE_OBJECT {
            lane.end_run();
        }
    }

    fn entry<const P: usize>(&mut self, object: &Object) -> &mut Entry {
        let (runtime, table) = (self.runtime, object.method_table);
        let key = Key::new::<P>(table, object.generation);
        self.tallies.get_or_insert(key, || {
            let is_listed = self.collect.marked && table != runtime.reader.free_type();
            let watched = [(Watch::Lock, "System.Threading.Lock"), (Watch::Thread, "System.Threading.Thread")];
            let watch = watched
                .into_iter()
                .find(|(_, name)| is_listed && runtime.is_core_type(table, name))
                .map(|(watch, _)| watch);
            Entry { is_object: table != runtime.reader.free_type(), ..Entry::new(key, object.shape, is_listed, watch) }
        })
    }

    fn skip_damage<const P: usize>(&mut self, lane: &mut Lane) {
        let (span, end, stuck) = (lane.piece.span, lane.piece.range.end, lane.cursor);
        let memory = &self.runtime.target.memory;
        let is_unwritten = span.is_open
            && memory.bytes(stuck, span.range.end.since(stuck)).is_some_and(|tail| tail.iter().all(|&byte| byte == 0));
        let mut resume = end;
        if !is_unwritten {
            let walked = self.objects.walk(lane.run_start, span).take_while(|object| object.address < stuck);
            let (before_last, mut last) = walked.fold((None, None), |(_, last), object| (last, Some(object)));
            let array = last.filter(|last| last.shape.component_size != 0);
            if let Some((array, start)) =
                array.and_then(|array| Some((array, resync::start_inside(&mut self.objects, &array, span)?)))
            {
                let size = array.size(P as u64);
                let tally = &mut self.entry::<P>(&array).tally;
                (tally.objects, tally.bytes) = (tally.objects.saturating_sub(1), tally.bytes.saturating_sub(size));
                lane.found.marked.pop_if(|marked| marked.address == array.address);
                (lane.cursor, last, resume) = (array.address, before_last, start);
            } else {
                resume = resync::next_start(&mut self.objects, stuck + P as u64..end, span).unwrap_or(end);
            }
            lane.found.gaps.push(Gap { range: lane.cursor..resume, last_good: last.map(|last| last.address) });
        }
        lane.end_run();
        (lane.cursor, lane.run_start) = (resume, resume);
    }
}

impl Lane<'_> {
    fn end_run(&mut self) {
        if self.run_start < self.cursor {
            self.found.runs.push(self.piece.span.part(self.run_start..self.cursor));
            self.found.starts.extend(self.starts.as_mut().map(|starts| starts.take(self.cursor.since(self.run_start))));
        }
        self.starts.iter_mut().for_each(StartBits::clear);
        self.run_start = self.cursor;
    }

    fn finish(mut self) -> Walked {
        self.end_run();
        self.found.marked.shrink_to_fit();
        Walked { landing: self.cursor, ..self.found }
    }
}

/// Bytes of a piece that can be read without a look-up.
#[derive(Default)]
struct Window<'r> {
    bytes: Cow<'r, [u8]>,
    start: Address,
}

impl Window<'_> {
    /// From the header of the object at `cursor`.
    fn rest(&self, cursor: Address) -> &[u8] {
        let offset = usize::try_from((cursor - HEADER_BYTES).0.wrapping_sub(self.start.0));
        offset.ok().and_then(|offset| self.bytes.get(offset..)).unwrap_or_default()
    }
}

/// Counts objects in `N` lanes by turns, until one meets something unusual. Says which.
#[inline(never)]
fn sprint<const P: usize, const STARTS: bool, const N: usize>(
    runtime: &Runtime,
    tallies: &mut TallyTable,
    lanes: &mut [Lane],
    windows: &[Window],
) -> usize {
    let mut parts = lanes.iter_mut().zip(windows);
    let mut runners: [Runner; N] = std::array::from_fn(|_| {
        let (Lane { cursor, piece, run_start, starts, found }, window) = parts.next().unwrap();
        let rest = window.rest(*cursor);
        let end = *cursor + rest.len() as u64;
        let starts = starts.as_mut().map_or(&mut [][..], |starts| starts.covering(end.since(*run_start)));
        Runner { rest, end, generation: piece.span.generation, run_start: *run_start, starts, found }
    });
    let entries = tallies.entries();
    // Written out, so that each lane stays in registers.
    macro_rules! turns {
        ($($lane:literal)*) => {
            loop {
                $(if $lane < N && runners[$lane % N].advance::<P, STARTS>(runtime, entries).is_none() {
                    break $lane;
                })*
            }
        };
    }
    let stopped = turns!(0 1 2 3);
    let cursors = runners.map(|runner| runner.cursor());
    lanes.iter_mut().zip(cursors).for_each(|(lane, cursor)| lane.cursor = cursor);
    stopped
}

/// A lane during a sprint.
struct Runner<'w> {
    /// From the next object's header to the window's end.
    rest: &'w [u8],
    /// The cursor's value once `rest` is used up.
    end: Address,
    generation: Generation,
    run_start: Address,
    starts: &'w mut [u64],
    found: &'w mut Walked,
}

impl Runner<'_> {
    #[inline(always)]
    fn cursor(&self) -> Address {
        self.end - self.rest.len() as u64
    }

    #[inline(always)]
    fn advance<const P: usize, const STARTS: bool>(&mut self, runtime: &Runtime, entries: &mut [Entry]) -> Option<()> {
        let head = Head::parse::<P>(self.rest)?;
        let entry = &mut entries[TallyTable::slot(entries, Key::new::<P>(head.method_table, self.generation)).ok()?];
        let size = size(entry.shape, head.length, P as u64);
        let after = self.rest.get(usize::try_from(padded(size, self.generation, P as u64)).ok()?..)?;
        prefetch(after, PREFETCHED_BYTES);
        let address = self.cursor();
        entry.tally.count(address, size);
        if STARTS {
            StartBits::set::<P>(self.starts, address.0.wrapping_sub(self.run_start.0), entry.is_object);
        }
        if entry.is_notable(head.header) {
            set_aside(runtime, entry, self.found, address, head.header, head.length);
        }
        self.rest = after;
        Some(())
    }
}

#[cold]
#[inline(never)]
fn set_aside(runtime: &Runtime, entry: &Entry, found: &mut Walked, address: Address, header: u32, length: u32) {
    if header & entry.header_mask & header::MARKED != 0 {
        let (method_table, _) = entry.key.parts(runtime.tables.layout.pointer);
        found.marked.push(Marked { address, method_table, header, length });
    }
    let is_in_use =
        || runtime.tables.layout.lock_object(&runtime.target.memory, address).is_some_and(|lock| lock.is_in_use());
    match entry.watch {
        Some(Watch::Lock) if is_in_use() => found.locks.push(address),
        Some(Watch::Thread) => found.threads.push(address),
        _ => {}
    }
}
