//! Writes the table's text.

use std::collections::BTreeMap;

use super::data::Names;
use super::weights::Model;

const HEADER: &str = "\
# The fitted scorer's table, written by examples/train/run. Its sources are credited in
# docs/detection.md. A word is cut to six letters, and ^ is the start of a sentence.
# a_b is two terms in a row, and a__b two with one between.
";
const NAMES_PER_LINE: usize = 12;

pub fn write(names: &Names, model: &Model, warmth: &[u8]) -> String {
    let mut lines = BTreeMap::<(&str, i16), Vec<String>>::new();
    for (text, &warmth) in names.texts.iter().zip(warmth).filter(|x| *x.1 > 0) {
        let line = lines.entry(("heat", -i16::from(warmth)));
        line.or_default().push(text.clone());
    }
    for (&(first, distance, last), &weight) in &model.weights {
        let (first, last) = (&names.texts[first as usize], &names.texts[last as usize]);
        let line = lines.entry(("weight", -i16::from(weight)));
        line.or_default().push(match distance {
            0 => first.clone(),
            _ => format!("{first}{}{last}", "_".repeat(distance)),
        });
    }
    let mut table = String::from(HEADER);
    for ((stage, negated), mut names) in lines {
        names.sort();
        for names in names.chunks(NAMES_PER_LINE) {
            table += &format!("{stage} {} {}\n", -negated, names.join(" "));
        }
    }
    table
}
