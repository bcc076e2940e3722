//! Prints the C header: `cargo run -p prompt-defense-c-header --example header`.

use std::error::Error;
use std::io;
use std::path::Path;

fn main() -> Result<(), Box<dyn Error>> {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(here.join("cbindgen.toml"))?;
    let builder = cbindgen::Builder::new().with_config(config);
    let header = builder.with_src(here.join("../src/lib.rs")).generate()?;
    header.write(io::stdout());
    Ok(())
}
