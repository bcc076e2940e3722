//! Fits the sentence scorer and prints its table. `examples/train/run` gives it the right inputs.
//!
//! ```text
//! train RULES_DIR INPUT...
//! ```
//!
//! An input is a JSONL file of labelled rows, or any other file, which is taken as benign text.
//! Our own corpus is given by relative paths, and published sources by absolute ones.

mod data;
mod heat;
mod random;
mod table;
mod ties;
mod weights;

use std::error::Error;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<PathBuf> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [rules, inputs @ ..] = &paths[..] else {
        return Err("usage: train RULES_DIR INPUT...".into());
    };
    let mut data = data::Data::new(rules)?;
    for input in inputs {
        data.read(input)
            .map_err(|error| format!("{}: {error}", input.display()))?;
    }
    if data.attacks.is_empty() || data.benign.is_empty() {
        return Err("the inputs must hold both attacks and benign text".into());
    }
    let ties = ties::Ties::read(rules, &mut data.names)?;
    let model = weights::fit(&data, &ties);
    let warmth = heat::fit(&data, &model);
    print!("{}", table::write(&data.names, &model, &warmth));
    Ok(())
}
