//! The built-in rules, as the build script compiled them.

use std::borrow::Cow;

use super::Kind::*;
use super::tables::Circumstance::*;
use super::tables::Heads::*;
use super::tables::Need::*;
use super::tables::*;

pub static TABLES: Tables = include!(concat!(env!("OUT_DIR"), "/tables.rs"));

/// The name and text of each built-in file, to compile again with a user's files.
pub static FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/files.rs"));

/// The version, and a hash of the tables above, which changes with the compiler and with the files.
pub const COMPILER: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("TABLES_HASH"));

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_of_roles_is_no_larger_than_it_must_be() {
        let roles = TABLES.roles.iter().filter(|role| role.key != 0).count();
        assert!(
            TABLES.roles.len() < 5 * roles,
            "{} places",
            TABLES.roles.len()
        );
    }
}
