//! A line for each object. There may be hundreds of millions, so they bypass the general formatter.

use std::io;

use super::Text;
use crate::render::plain::plain;
use crate::render::words;
use crate::report::{HeaderState, ObjectRow};

impl Text<'_> {
    pub fn object_titles(&mut self) -> io::Result<()> {
        self.line(format_args!("{:>16} {:>12} {:6} {:10} Type", "Address", "Size", "Gen", "Header"))
    }

    pub fn object_row(&mut self, row: &ObjectRow) -> io::Result<()> {
        let line = &mut self.row;
        line.clear();
        push_right_aligned::<16>(line, row.address.spell(&mut [0; 18]));
        line.push(b' ');
        push_right_aligned::<12>(line, itoa::Buffer::new().format(row.size));
        let generation_column = line.len() + 1;
        line.extend_from_slice(&[b' '; 8]);
        line[generation_column..][..row.generation.name().len()].copy_from_slice(row.generation.name().as_bytes());
        line.extend_from_slice(row.header.spell(&mut [0; 18]).as_bytes());
        line.push(b' ');
        line.extend_from_slice(plain(&row.type_name).as_bytes());
        if row.state.is_some() {
            push_header_facts(line, row);
        }
        line.push(b'\n');
        self.out.write_all(line)
    }
}

fn push_right_aligned<const WIDTH: usize>(line: &mut Vec<u8>, cell: &str) {
    line.extend_from_slice(&[b' '; WIDTH]);
    line.truncate(line.len() - cell.len().min(WIDTH));
    line.extend_from_slice(cell.as_bytes());
}

/// `  (sync block 1, hash code 12289376, held by thread 1, depth 2)`
fn push_header_facts(line: &mut Vec<u8>, row: &ObjectRow) {
    let mut separator = "  (";
    let mut push = |fact: &str, number: Option<u32>| {
        line.extend_from_slice(std::mem::replace(&mut separator, ", ").as_bytes());
        line.extend_from_slice(fact.as_bytes());
        if let Some(number) = number {
            line.push(b' ');
            line.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
        }
    };
    if let Some(state @ (HeaderState::ThinLock | HeaderState::SyncBlock)) = row.state {
        push(words::header_state(state), row.sync_block.map(|block| block.index));
    }
    if row.hash_code.is_some() {
        push(words::header_state(HeaderState::HashCode), row.hash_code);
    }
    if let Some(hold) = row.lock {
        push(&words::hold(hold), None);
    }
    line.push(b')');
}
