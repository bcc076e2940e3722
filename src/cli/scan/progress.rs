//! A progress bar on the terminal, for runs that turn out to be long.

use std::io::{self, IsTerminal};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::walk::Walk;

/// Shorter runs show no bar, and don't pay for adding up the files' sizes.
const DELAY: Duration = Duration::from_millis(500);

/// A bar that counts the bytes of `walk`. It clears itself when dropped.
pub fn start(walk: &Walk) -> ProgressBar {
    let bar = ProgressBar::hidden();
    let typed = walk.has_stdin() && io::stdin().is_terminal();
    if typed || !io::stderr().is_terminal() {
        return bar;
    }
    let (weak, walk) = (bar.downgrade(), walk.clone());
    thread::spawn(move || {
        thread::sleep(DELAY);
        let total = walk.total_bytes();
        let bar = weak.upgrade()?;
        let template = match total {
            Some(_) => "{bar:30} {bytes}/{total_bytes}, {eta} left",
            None => "{spinner} {bytes}, {bytes_per_sec}",
        };
        bar.set_style(ProgressStyle::with_template(template).ok()?);
        bar.set_length(total.unwrap_or(u64::MAX));
        bar.set_draw_target(ProgressDrawTarget::stderr());
        Some(())
    });
    bar
}
