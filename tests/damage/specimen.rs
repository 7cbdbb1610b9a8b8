//! A private copy of a real dump, to be damaged, and a map of the bytes that analysis reads in it.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use clrdump::Address;
use clrdump::analysis::{Session, Settings};
use clrdump::clr::{Options, ReaderChoice, Runtime, RuntimeModule};
use clrdump::heap::{Census, Collect, HeapMap};
use clrdump::target::{Region, Target};

pub struct Specimen {
    pub path: PathBuf,
    file: File,
    /// The bytes that each write replaced.
    undo: Vec<(u64, Vec<u8>)>,
    _folder: tempfile::TempDir,
}

pub fn native() -> Settings {
    Settings { reading: Options { reader: ReaderChoice::Native, ..Options::default() }, ..Settings::default() }
}

impl Specimen {
    pub fn of(dump: &Path, folder: tempfile::TempDir) -> Self {
        let path = folder.path().join("specimen.dmp");
        std::fs::copy(dump, &path).unwrap();
        Self {
            file: File::options().read(true).write(true).open(&path).unwrap(),
            path,
            undo: Vec::new(),
            _folder: folder,
        }
    }

    pub fn length(&self) -> u64 {
        self.file.metadata().unwrap().len()
    }

    pub fn cut(&self, length: u64) {
        self.file.set_len(length).unwrap();
    }

    pub fn read<const N: usize>(&self, offset: u64) -> [u8; N] {
        let mut bytes = [0; N];
        (&self.file).seek(SeekFrom::Start(offset)).and_then(|_| (&self.file).read(&mut bytes)).unwrap();
        bytes
    }

    pub fn write(&mut self, offset: u64, bytes: &[u8]) {
        let bytes = &bytes[..bytes.len().min(self.length().saturating_sub(offset) as usize)];
        let mut old = vec![0; bytes.len()];
        self.file.seek(SeekFrom::Start(offset)).and_then(|_| self.file.read_exact(&mut old)).unwrap();
        self.file.seek(SeekFrom::Start(offset)).and_then(|_| self.file.write_all(bytes)).unwrap();
        self.undo.push((offset, old));
    }

    pub fn write_at(&mut self, address: Address, bytes: &[u8]) {
        let (_, reads) = self.observed(|target| target.memory.u8(address).unwrap());
        self.write(reads[0].file_offset, bytes);
    }

    pub fn heal(&mut self) {
        while let Some((offset, old)) = self.undo.pop() {
            self.file.seek(SeekFrom::Start(offset)).and_then(|_| self.file.write_all(&old)).unwrap();
        }
    }

    fn observed<T>(&self, look: impl FnOnce(&mut Target) -> T) -> (T, Vec<Region>) {
        let (mut target, reads) = (Target::open(&self.path, &|_| ()).unwrap(), Arc::new(Mutex::new(Vec::new())));
        let log = reads.clone();
        target.memory.observe(move |read| log.lock().unwrap().push(read));
        (look(&mut target), std::mem::take(&mut reads.lock().unwrap()))
    }

    pub fn with_runtime<T>(&self, look: impl FnOnce(&Runtime) -> T) -> (T, Vec<Region>) {
        self.observed(|target| {
            let module = RuntimeModule::find(target, None).unwrap();
            look(&Runtime::open(target, module, &native().reading).unwrap())
        })
    }

    /// Parts of the file: each read that an analysis makes, and the file's own tables.
    pub fn bytes_read(&self) -> Vec<Range<u64>> {
        const LONGEST: u64 = 1 << 18;
        let (_, reads) = self.with_runtime(|runtime| {
            let census = Census::take(runtime, HeapMap::read(runtime).unwrap(), Collect::HEADERS.with_starts(), &());
            Session { runtime, settings: &native(), progress: &() }.analysis_with_retention(census).unwrap();
        });
        let distinct: BTreeSet<(u64, u64)> =
            reads.iter().map(|read| (read.file_offset, read.length.clamp(1, LONGEST))).collect();
        let tables = 0..distinct.first().unwrap().0.clamp(64, LONGEST);
        // Heap and metadata are each taken in one read, and deserve more than one read's share.
        let weighted = distinct
            .into_iter()
            .flat_map(|(start, length)| std::iter::repeat_n(start..start + length, 1 + length as usize / 0x2000));
        let mut parts: Vec<Range<u64>> = weighted.collect();
        parts.extend(std::iter::repeat_n(tables, parts.len() / 10));
        parts
    }
}
