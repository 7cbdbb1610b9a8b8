//! Says what each marked header means: its lock's owner and depth, and what its sync block holds.

use rustc_hash::FxHashMap;

use crate::clr::Runtime;
use crate::clr::layout::ThinLockBits;
use crate::clr::reader::{Hash, Holder, LockState, ManagedThread, Monitor, SyncClaim, SyncTable, ThreadRef};
use crate::heap::header::Header;
use crate::heap::{Census, Marked, MarkedRun, ObjectReader, Span};
use crate::report::{HeaderCounts, HeaderDetail, HeaderList, Headers, Hold, PackedObject, PackedRun, has_detail};
use crate::{Address, Problem, ProblemCode};

const MOST_BAD_BLOCKS_LISTED: usize = 20;
const SAMPLED_CLAIMS: usize = 32;

/// The runtime's threads, under each of the ways in which a lock names its owner.
pub struct Owners<'r> {
    threads: FxHashMap<ThreadRef, &'r ManagedThread>,
    /// An owner that is not among them has exited, rather than been lost to damage.
    is_whole: bool,
}

/// A lock with its owner looked up.
#[derive(Clone, Copy)]
pub struct Held {
    pub hold: Hold,
    pub orphaned: bool,
}

impl<'r> Owners<'r> {
    pub fn new(runtime: &'r Runtime) -> Self {
        let listed = runtime.threads();
        let names = |thread: &'r ManagedThread| {
            // The system gives a dead thread's id to another.
            let os_id = thread.state.is_alive().then_some(ThreadRef::OsId(thread.os_id));
            [ThreadRef::Id(thread.id), ThreadRef::Address(thread.address)]
                .into_iter()
                .chain(os_id)
                .map(move |name| (name, thread))
        };
        Self { threads: listed.items.iter().flat_map(names).collect(), is_whole: listed.whole }
    }

    /// `None` if the lock is neither held nor waited for.
    pub fn look_up(&self, state: LockState) -> Option<Held> {
        let name = state.holder.map(|holder| holder.thread);
        // A thread sets the lock's bit first, and then its own name.
        let name = name
            .filter(|name| !matches!(name, ThreadRef::Id(0) | ThreadRef::OsId(0) | ThreadRef::Address(Address::NULL)));
        let thread = name.and_then(|name| self.threads.get(&name));
        let owner = match name {
            Some(ThreadRef::Id(id)) if id < 1 << 31 => Some(id),
            _ => thread.map(|thread| thread.id),
        };
        let orphaned = name.is_some() && thread.map_or(self.is_whole, |thread| !thread.state.is_alive());
        let hold = Hold { owner, depth: state.holder.map(|holder| holder.depth.max(1)), waiting: state.waiting };
        state.is_in_use().then_some(Held { hold, orphaned })
    }
}

/// An object whose monitor is held or waited for.
pub struct MonitorInUse {
    pub object: Marked,
    pub held: Held,
}

pub struct DecodedHeaders {
    pub list: HeaderList,
    counts: HeaderCounts,
    pub monitors: Vec<MonitorInUse>,
    /// From .NET 11: for each `System.Threading.Lock` that serves as an object's monitor, that object.
    pub backed_objects: FxHashMap<Address, Address>,
}

impl DecodedHeaders {
    pub fn into_report(self) -> Headers {
        Headers { counts: self.counts, objects: self.list }
    }
}

pub struct Decoder<'r, 't> {
    runtime: &'r Runtime<'t>,
    owners: Owners<'r>,
    sync_table: SyncTable<'r>,
    /// The headers that name a sync block which is not theirs.
    refuted: Vec<SyncClaim>,
    gc_in_background: bool,
    runs: Vec<Span>,
    is_table_confirmed: bool,
    decoded: DecodedHeaders,
}

fn claim(object: &Marked) -> Option<SyncClaim> {
    let Header::SyncBlock { index } = Header::of(object.header) else { return None };
    Some(SyncClaim { object: object.address, index })
}

impl<'r, 't> Decoder<'r, 't> {
    pub fn new(runtime: &'r Runtime<'t>, census: &Census) -> Self {
        let sample: Vec<SyncClaim> =
            census.marked.iter().flat_map(|run| &run.objects).filter_map(claim).take(SAMPLED_CLAIMS).collect();
        let decoded = DecodedHeaders {
            list: HeaderList::default(),
            counts: HeaderCounts::default(),
            monitors: Vec::new(),
            backed_objects: FxHashMap::default(),
        };
        let sync_table = runtime.reader.sync_table(&sample);
        Self {
            runtime,
            owners: Owners::new(runtime),
            refuted: Vec::new(),
            gc_in_background: census.map.gc_in_background,
            runs: census.runs.clone(),
            is_table_confirmed: sample.iter().any(|&claim| sync_table(claim).is_some()),
            sync_table,
            decoded,
        }
    }

    pub fn decode_all(mut self, runs: Vec<MarkedRun>) -> DecodedHeaders {
        let (runtime, mut types) = (self.runtime, FxHashMap::default());
        for MarkedRun { generation, objects } in runs {
            // Both forms have the same size, so each run is converted in place.
            let packed = objects.into_iter().map(|object| {
                let names = &mut self.decoded.list.type_names;
                let &mut (type_index, shape) = types.entry(object.method_table).or_insert_with(|| {
                    names.push(runtime.type_name(object.method_table));
                    (names.len() as u32 - 1, runtime.tables.shape(object.method_table).unwrap_or_default())
                });
                self.decode(object);
                PackedObject {
                    address: object.address,
                    size: object.size(shape, runtime.tables.layout.pointer),
                    header: object.header,
                    type_index,
                }
            });
            let objects = packed.collect();
            self.decoded.list.runs.push(PackedRun { generation, objects });
        }
        self.log_refuted();
        self.decoded
    }

    fn log_refuted(&self) {
        let (log, count) = (&self.runtime.log, self.refuted.len());
        // A collection frees the sync blocks of dead objects before it clears the objects away.
        if count > 0 && (self.gc_in_background || ObjectReader::new(self.runtime).shows_marking(&self.runs)) {
            let message = format!("the dump was taken during a collection, and {count} objects name sync blocks");
            let remark = |rest: &str| Problem::new(ProblemCode::GcInProgress, format!("{message} {rest}"));
            return match self.is_table_confirmed {
                true => log.note(remark("that it has freed, as they are dead")),
                false => log.problem(remark("that it has freed, or that cannot be read. Take another dump")),
            };
        }
        for &SyncClaim { object, index } in self.refuted.iter().take(MOST_BAD_BLOCKS_LISTED) {
            let message = format!(
                "the header of {object} names sync block {index}, which is missing or belongs to another object"
            );
            log.problem(Problem::new(ProblemCode::BadSyncBlock, message).at(object - 4..object));
        }
        if let Some(more @ 1..) = count.checked_sub(MOST_BAD_BLOCKS_LISTED) {
            let message = format!("the sync blocks of {more} more objects cannot be read");
            log.problem(Problem::new(ProblemCode::BadSyncBlock, message));
        }
    }

    fn decode(&mut self, object: Marked) {
        let counts = &mut self.decoded.counts;
        *match Header::of(object.header) {
            Header::HashCode(_) => &mut counts.hash_code,
            Header::SyncBlock { .. } => &mut counts.sync_block,
            _ => &mut counts.thin_lock,
        } += 1;
        if !has_detail(object.header) {
            return;
        }
        let mut detail = HeaderDetail::default();
        let state = match claim(&object) {
            Some(claim) => self.sync_block(claim, &mut detail),
            None => self.thin_lock(object.address, object.header),
        };
        if let Some(held) = state.and_then(|state| self.owners.look_up(state)) {
            detail.lock = Some(held.hold);
            self.decoded.monitors.push(MonitorInUse { object, held });
        }
        self.decoded.list.details.push(detail);
    }

    fn sync_block(&mut self, claim: SyncClaim, detail: &mut HeaderDetail) -> Option<LockState> {
        let (runtime, object) = (self.runtime, claim.object);
        let Some(block) = (self.sync_table)(claim) else {
            self.refuted.push(claim);
            return None;
        };
        detail.sync_block = block.address;
        match block.hash {
            Hash::Code(code) => detail.hash_code = Some(code),
            Hash::None => {}
            Hash::Unknown => {
                let message = "where this runtime's sync blocks keep a hash code is not known, so objects with a sync block show none";
                runtime.log.problem(Problem::new(ProblemCode::UnknownHashCodes, message));
            }
        }
        match block.monitor {
            Monitor::Counted(state) => Some(state),
            Monitor::Thin(0) => None,
            Monitor::Thin(bits) => self.thin_lock(object, bits),
            Monitor::Object(lock) => {
                self.decoded.backed_objects.insert(lock, object);
                runtime.tables.layout.lock_object(&runtime.target.memory, lock)
            }
        }
    }

    fn thin_lock(&self, object: Address, word: u32) -> Option<LockState> {
        let Some(bits) = thin_lock_reading(self.runtime, &self.owners, word) else {
            let message = format!(
                "the thin lock on {object} can be read in two ways, as the dump does not tell which patch of .NET 7 it is"
            );
            self.runtime.log.problem(Problem::new(ProblemCode::AmbiguousLock, message));
            return None;
        };
        Some(LockState {
            holder: Some(Holder { thread: ThreadRef::Id(bits.owner(word)), depth: bits.depth(word) }),
            waiting: 0,
        })
    }
}

/// Where the runtime's version leaves two readings, the one that names a thread is right.
pub fn thin_lock_reading(runtime: &Runtime, owners: &Owners, word: u32) -> Option<ThinLockBits> {
    const ONLY_IN_WIDE: u32 = 0x003f_0000;
    match *runtime.tables.layout.thin_lock_readings() {
        [narrow, wide] if word & ONLY_IN_WIDE == 0 && narrow.owner(word) != wide.owner(word) => {
            let names_thread = |bits: ThinLockBits| owners.threads.contains_key(&ThreadRef::Id(bits.owner(word)));
            (names_thread(narrow) != names_thread(wide)).then(|| if names_thread(narrow) { narrow } else { wide })
        }
        [.., widest] => Some(widest),
        [] => None,
    }
}
