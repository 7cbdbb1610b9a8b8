//! What the fuzz targets share. `scripts/fuzz` builds and runs them.

#[allow(dead_code)] // The damage tests use the rest.
#[path = "../../tests/damage/specimen.rs"]
pub mod specimen;

use std::io::sink;
use std::path::Path;

use clrdump::analysis::{Input, Session};
use clrdump::heap::Collect;
use clrdump::render::{self, text::Text};
use clrdump::report::Analysis;

pub fn analyze(dump: &Path) -> clrdump::Result<Analysis> {
    Session::run(
        &Input::Dump(dump.into()),
        &specimen::native(),
        Collect::HEADERS.with_starts(),
        &(),
        |session, census| session.analysis_with_retention(census),
    )
}

pub fn render_every_format(report: &Analysis) {
    render::json::write(&mut sink(), report).unwrap();
    render::markdown::write(&mut sink(), report).unwrap();
    render::html::write(&mut sink(), report).unwrap();
    Text::new(&mut sink(), false).summary(report).unwrap();
}
