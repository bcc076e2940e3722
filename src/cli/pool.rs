//! Shares work among threads and keeps the results in order.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::thread;

use anyhow::Result;

/// The `--jobs` option.
#[derive(clap::Args, Clone, Copy)]
pub struct Jobs {
    /// How many threads to use [default: one for each core]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
}

/// Results on their way to the sink.
struct Queue<R, F> {
    /// Those that are ready before their turn.
    early: BTreeMap<usize, R>,
    turn: usize,
    sink: F,
    status: Result<()>,
}

impl Jobs {
    /// How many threads to use.
    pub fn count(self) -> usize {
        let cores = || thread::available_parallelism().map_or(1, NonZeroUsize::get);
        self.jobs.map_or_else(cores, usize::from)
    }

    /// Runs `work` on each item, with a clone of `state` for each thread, and gives the results to
    /// `sink` in the order of the items. It stops at the sink's first error.
    ///
    /// The workers call the sink themselves, so a slow reader of our output holds them back.
    pub fn ordered<T, S: Clone + Send, R: Send>(
        self,
        items: impl Iterator<Item = T> + Send,
        state: S,
        work: impl Fn(&mut S, T) -> R + Sync,
        sink: impl FnMut(R) -> Result<()> + Send,
    ) -> Result<()> {
        let items = Mutex::new(items.fuse().enumerate());
        let queue = Mutex::new(Queue {
            early: BTreeMap::new(),
            turn: 0,
            sink,
            status: Ok(()),
        });
        let worker = |mut state: S| {
            while let Some((index, item)) = items.lock().ok().and_then(|mut items| items.next()) {
                let result = work(&mut state, item);
                if !queue.lock().is_ok_and(|mut queue| queue.add(index, result)) {
                    break;
                }
            }
        };
        thread::scope(|scope| {
            for _ in 1..self.count() {
                let state = state.clone();
                scope.spawn(|| worker(state));
            }
            worker(state);
        });
        let queue = queue.into_inner();
        queue.expect("the scope passes on a worker's panic").status
    }
}

impl<R, F: FnMut(R) -> Result<()>> Queue<R, F> {
    /// Takes the result of item `index`, and says whether more are wanted.
    fn add(&mut self, index: usize, result: R) -> bool {
        self.early.insert(index, result);
        while self.status.is_ok()
            && let Some(result) = self.early.remove(&self.turn)
        {
            self.status = (self.sink)(result);
            self.turn += 1;
        }
        self.status.is_ok()
    }
}
