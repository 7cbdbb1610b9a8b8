//! Draws each deadlock as a loop, and every other wait as a row from the waiters through the lock to its owner.

use maud::{Markup, html};
use rustc_hash::{FxHashMap, FxHashSet};

use super::table::left_out;
use crate::Address;
use crate::render::plain::clipped;
use crate::render::urgency;
use crate::render::words::{self, counted};
use crate::report::{Analysis, Deadlock, Lock, Thread};

const MOST_DEADLOCKS: usize = 10;
const MOST_THREADS_IN_LOOP: usize = 8;
const MOST_ROWS: usize = 12;

const NODE_WIDTH: i32 = 230;
const NODE_HEIGHT: i32 = 46;
const NODE_LETTERS: usize = 29;
const COLUMN_STEP: i32 = NODE_WIDTH + 90;
const LOOP_ROW_STEP: i32 = NODE_HEIGHT + 44;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Thread,
    Lock,
}

struct Node {
    role: Role,
    title: String,
    detail: String,
}

/// A node's top left corner.
type Place = (i32, i32);

struct Graph<'r> {
    threads: FxHashMap<u32, &'r Thread>,
    locks: FxHashMap<Address, &'r Lock>,
    deadlocked: FxHashSet<u32>,
}

/// `None` if no thread waits for a lock.
pub fn draw(report: &Analysis) -> Option<Markup> {
    let deadlocks = report.deadlocks.as_deref().unwrap_or_default();
    let graph = Graph {
        threads: report.threads.iter().map(|thread| (thread.id, thread)).collect(),
        locks: report.locks.iter().flatten().map(|lock| (lock.object, lock)).collect(),
        deadlocked: deadlocks.iter().flat_map(|deadlock| &deadlock.threads).copied().collect(),
    };
    let rows: Vec<_> = urgency::locks(report).into_iter().filter_map(|lock| graph.row(lock)).collect();
    let markup = html! {
        .loops {
            @for deadlock in deadlocks.iter().take(MOST_DEADLOCKS) {
                figure.card.deadlock {
                    figcaption { "Deadlock of " (counted(deadlock.threads.len() as u64, "thread")) }
                    (draw_loop(&graph.cycle(deadlock)))
                }
            }
        }
        (left_out(deadlocks.len(), MOST_DEADLOCKS, "deadlock"))
        @if !rows.is_empty() {
            figure.card.waits {
                figcaption { "Waits outside any deadlock" }
                @for row in rows.iter().take(MOST_ROWS) { (draw_row(row)) }
                (left_out(rows.len(), MOST_ROWS, "awaited lock"))
            }
        }
    };
    (!deadlocks.is_empty() || !rows.is_empty()).then_some(markup)
}

impl Graph<'_> {
    fn thread(&self, id: u32) -> Node {
        let detail = self.threads.get(&id).and_then(|thread| thread.name.clone()).unwrap_or_default();
        Node { role: Role::Thread, title: format!("Thread {id}"), detail }
    }

    fn lock(&self, object: Address) -> Node {
        let title = self.locks.get(&object).map_or_else(|| "A lock".into(), |lock| words::short_name(&lock.type_name));
        Node { role: Role::Lock, title, detail: object.to_string() }
    }

    /// Threads and locks by turns. One pair stands for the end of a long cycle.
    fn cycle(&self, deadlock: &Deadlock) -> Vec<Node> {
        let count = deadlock.threads.len();
        let drawn = if count > MOST_THREADS_IN_LOOP { MOST_THREADS_IN_LOOP - 1 } else { count };
        let pairs = deadlock.threads.iter().zip(&deadlock.objects).take(drawn);
        let rest = [(Role::Thread, "more thread"), (Role::Lock, "more lock")].map(|(role, noun)| Node {
            role,
            title: counted((count - drawn) as u64, noun),
            detail: String::new(),
        });
        let nodes = pairs.flat_map(|(&thread, &object)| [self.thread(thread), self.lock(object)]);
        nodes.chain(rest.into_iter().filter(|_| drawn < count)).collect()
    }

    /// `None` if the loops already show every thread that waits for the lock.
    fn row(&self, lock: &Lock) -> Option<[Node; 3]> {
        let (in_loops, known): (Vec<u32>, Vec<u32>) = lock.waiters.iter().partition(|id| self.deadlocked.contains(id));
        let waiters = match (u64::from(lock.hold.waiting).saturating_sub(in_loops.len() as u64), known.as_slice()) {
            (0, _) => return None,
            (1, &[id]) => self.thread(id),
            (count, _) => Node { role: Role::Thread, title: counted(count, "thread"), detail: words::list(known) },
        };
        let Some(id) = lock.hold.owner else {
            let owner = Node { role: Role::Thread, title: "No known thread".into(), detail: String::new() };
            return Some([waiters, self.lock(lock.object), owner]);
        };
        let state = match self.threads.get(&id).and_then(|thread| thread.blocked_on) {
            _ if lock.orphaned => " (exited)",
            _ if self.deadlocked.contains(&id) => " (deadlocked)",
            Some(_) => " (also waiting)",
            None => "",
        };
        let mut owner = self.thread(id);
        owner.title += state;
        Some([waiters, self.lock(lock.object), owner])
    }
}

/// Clockwise: from the top left, down the right column and up the left one.
fn draw_loop(nodes: &[Node]) -> Markup {
    let count = nodes.len() as i32;
    let place = |index: i32| match index % count {
        0 => (0, 0),
        index if index <= count / 2 => (COLUMN_STEP, (index - 1) * LOOP_ROW_STEP),
        index => (0, (count - index) * LOOP_ROW_STEP),
    };
    picture(nodes, &(0..count).map(place).collect::<Vec<_>>(), nodes.len())
}

fn draw_row(nodes: &[Node; 3]) -> Markup {
    picture(nodes, &[0, 1, 2].map(|column| (column * COLUMN_STEP, 0)), 2)
}

/// The first `arrows` nodes each point at the next.
fn picture(nodes: &[Node], places: &[Place], arrows: usize) -> Markup {
    let (right, bottom) = places.iter().fold((0, 0), |(right, bottom), &(x, y)| (x.max(right), y.max(bottom)));
    let (width, height) = (right + NODE_WIDTH + 2, bottom + NODE_HEIGHT + 2);
    let verb = |index: usize| if nodes[index].role == Role::Thread { "waits for" } else { "held by" };
    let next = |index: usize| (index + 1) % nodes.len();
    let spoken =
        (0..arrows).map(|index| format!("{}: {} {}", nodes[index].title, verb(index), nodes[next(index)].title));
    html! {
        svg.graph width=(width) viewBox={ "-1 -1 " (width) " " (height) } role="img" aria-label=(words::list(spoken)) {
            @for index in 0..arrows { (arrow(places[index], places[next(index)], verb(index))) }
            @for (node, &place) in nodes.iter().zip(places) { (draw_node(node, place)) }
        }
    }
}

fn draw_node(node: &Node, (x, y): Place) -> Markup {
    let is_lock = node.role == Role::Lock;
    html! {
        g.node.lock[is_lock] transform={ "translate(" (x) " " (y) ")" } {
            title { (node.title) " " (node.detail) }
            rect width=(NODE_WIDTH) height=(NODE_HEIGHT) rx=(if is_lock { 4 } else { NODE_HEIGHT / 2 }) {}
            text.title x=(NODE_WIDTH / 2) y=(if node.detail.is_empty() { 28 } else { 19 }) {
                (clipped(&node.title, NODE_LETTERS))
            }
            text x=(NODE_WIDTH / 2) y="36" { (clipped(&node.detail, NODE_LETTERS)) }
        }
    }
}

/// Between the facing sides of two nodes in one row or one column.
fn arrow(from: Place, to: Place, label: &str) -> Markup {
    const GAP: i32 = 4;
    let (across, down) = (to.0 - from.0, to.1 - from.1);
    let (x, y) = ((from.0 + to.0 + NODE_WIDTH) / 2, (from.1 + to.1 + NODE_HEIGHT) / 2);
    let (reach, degrees, (label_x, label_y)) = match down {
        0 => ((across.abs() - NODE_WIDTH) / 2 - GAP, if across > 0 { 0 } else { 180 }, (x, y - 8)),
        _ => ((down.abs() - NODE_HEIGHT) / 2 - GAP, 90 * down.signum(), (x + 36, y + 4)),
    };
    html! {
        path.arrow transform={ "translate(" (x) " " (y) ") rotate(" (degrees) ")" }
            d={ "M" (-reach) " 0H" (reach) "m-7 -5l7 5l-7 5" } {}
        text x=(label_x) y=(label_y) { (label) }
    }
}
