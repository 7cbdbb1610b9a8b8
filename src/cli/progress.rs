//! The progress bar, which shows only on a terminal and only when work takes a while.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use clrdump::Progress;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use super::diagnostics;

const QUIET_START: Duration = Duration::from_millis(300);

pub struct Bar {
    bar: ProgressBar,
    started: Instant,
    /// With `--verbose`, the stage under way and when it began.
    timed: Option<Mutex<Option<(&'static str, Instant)>>>,
}

impl Bar {
    pub fn new(verbose: bool) -> Self {
        Self {
            bar: ProgressBar::hidden().with_finish(ProgressFinish::AndClear),
            started: Instant::now(),
            timed: verbose.then(Mutex::default),
        }
    }

    /// Clears the line for a result.
    pub fn finish(&self) {
        self.time(None);
        self.bar.finish_and_clear();
    }

    /// Prints a diagnostic above the bar.
    pub fn say(&self, label: &str, message: &str) {
        self.bar.suspend(|| diagnostics::print(label, message));
    }

    fn time(&self, next: Option<&'static str>) {
        let ended = self.timed.as_ref().and_then(|timed| {
            std::mem::replace(&mut *timed.lock().unwrap(), next.map(|stage| (stage, Instant::now())))
        });
        if let Some((stage, began)) = ended {
            self.say(stage, &format!("{:.1?}", began.elapsed()));
        }
    }

    fn show_if_slow(&self) {
        if self.started.elapsed() > QUIET_START
            && self.bar.is_hidden()
            && std::io::IsTerminal::is_terminal(&std::io::stderr())
        {
            self.bar.set_draw_target(ProgressDrawTarget::stderr());
        }
    }
}

impl Progress for Bar {
    fn begin(&self, stage: &'static str, total: Option<u64>) {
        self.time(Some(stage));
        let template = if total.is_some() { "{msg} {wide_bar} {bytes}/{total_bytes}" } else { "{spinner} {msg}" };
        self.bar.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
        self.bar.reset();
        self.bar.set_length(total.unwrap_or(0));
        self.show_if_slow();
        self.bar.set_message(stage);
    }

    fn advance(&self, bytes: u64) {
        self.show_if_slow();
        self.bar.inc(bytes);
    }
}
