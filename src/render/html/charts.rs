//! The heap as pictures. They are SVG because the page's policy forbids style attributes.

use maud::{Markup, html};
use streemap::Rect;

use super::table::CELL_BYTES;
use crate::heap::Generation;
use crate::render::plain::clipped;
use crate::render::tables::main_generation;
use crate::render::words::{self, counted, number, optional, percent, share, size};
use crate::report::{Heap, TypeTotals};

fn length(part: f64, whole: f64) -> String {
    format!("{:.2}%", 100.0 * part / whole.max(1.0))
}

pub fn meter(part: u64, whole: u64) -> Markup {
    html! {
        svg.meter role="img" aria-label=(percent(share(part, whole))) {
            rect width=(length(part as f64, whole as f64)) height="100%" {}
        }
    }
}

pub fn generations(heap: &Heap) -> Markup {
    let spans = heap.generations.values().map(|totals| totals.bytes as f64 + totals.free_bytes as f64);
    let widest = spans.fold(0.0, f64::max);
    html! {
        .card.scroller {
            table.generations {
                thead {
                    tr {
                        th scope="col" { "Generation" }
                        th.bar scope="col" { "In use, and " span.key.free { "free between objects" } }
                        @for title in ["Objects", "Size", "Free", "Committed"] { th.number scope="col" { (title) } }
                        th.number scope="col" { "Fragmentation" }
                    }
                }
                tbody {
                    @for (generation, totals) in &heap.generations {
                        @let used = length(totals.bytes as f64, widest);
                        tr {
                            th scope="row" { span.key.(generation) { (generation) } }
                            td.bar {
                                svg aria-hidden="true" {
                                    rect.(generation) width=(used) height="100%" {}
                                    rect.free x=(used) width=(length(totals.free_bytes as f64, widest)) height="100%" {}
                                }
                            }
                            td.number { (number(totals.objects)) }
                            @for bytes in [totals.bytes, totals.free_bytes, totals.committed_bytes] { td.number { (size(bytes)) } }
                            td.number {
                                (optional(totals.fragmentation_percent.map(percent)))
                                (meter(totals.free_bytes, totals.bytes.saturating_add(totals.free_bytes)))
                            }
                        }
                    }
                }
            }
        }
    }
}

struct Tile<'r> {
    /// `None` stands for all the types that have no tile.
    totals: Option<&'r TypeTotals>,
    label: String,
    bytes: u64,
    place: Rect<f64>,
}

/// The size in pixels that tiles are made square for. The page stretches it.
const CANVAS: Rect<f64> = Rect { x: 0.0, y: 0.0, w: 1100.0, h: 340.0 };

fn tiles(heap: &Heap) -> Vec<Tile<'_>> {
    const MOST_TILES: usize = 80;
    let (largest, rest) = heap.types.split_at(heap.types.len().min(MOST_TILES));
    let mut tiles: Vec<_> = largest
        .iter()
        .map(|row| Tile { totals: Some(row), label: words::short_name(&row.name), bytes: row.bytes, place: CANVAS })
        .collect();
    let bytes = rest.iter().map(|row| row.bytes).fold(0, u64::saturating_add);
    tiles.push(Tile { totals: None, label: counted(rest.len() as u64, "other type"), bytes, place: CANVAS });
    tiles.retain(|tile| tile.bytes > 0);
    tiles.sort_by_key(|tile| std::cmp::Reverse(tile.bytes));
    streemap::squarify(CANVAS, &mut tiles, |tile| tile.bytes as f64, |tile, place| tile.place = place);
    tiles.retain(|tile| tile.place.w >= 1.0 && tile.place.h >= 1.0);
    tiles
}

pub fn treemap(heap: &Heap) -> Markup {
    const LETTER_WIDTH: f64 = 8.0;
    const LINE_HEIGHT: f64 = 16.0;
    const PADDING: f64 = 6.0;
    const ELLIPSIS_WIDTH: f64 = 12.0;
    let draw = |Tile { totals, label, bytes, place }: Tile| {
        let name = totals.map(|totals| clipped(&totals.name, CELL_BYTES));
        let letters = ((place.w - PADDING - ELLIPSIS_WIDTH) / LETTER_WIDTH) as usize;
        let lines = if letters < 5 { 0 } else { ((place.h - PADDING) / LINE_HEIGHT) as usize };
        html! {
            svg x=(length(place.x, CANVAS.w)) y=(length(place.y, CANVAS.h))
                width=(length(place.w, CANVAS.w)) height=(length(place.h, CANVAS.h)) data-type=[&name] {
                title { (name.as_ref().unwrap_or(&label)) ": " (size(bytes)) ", " (percent(share(bytes, heap.bytes))) }
                rect.(totals.and_then(main_generation).map_or("other", Generation::name)) width="100%" height="100%" {}
                @for (index, line) in [&label, &size(bytes)].into_iter().take(lines).enumerate() {
                    text x=(PADDING) y=(LINE_HEIGHT * (index + 1) as f64) { (clipped(line, letters)) }
                }
            }
        }
    };
    html! {
        figure.card.scroller {
            svg.treemap role="img" aria-label="The largest types. The table of types has the same figures." {
                @for tile in tiles(heap) { (draw(tile)) }
            }
            figcaption { "Types by size, coloured by the generation that holds most of each." }
        }
    }
}
