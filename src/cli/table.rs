//! Text in aligned columns.

use std::fmt;
use std::ops::Range;

use prompt_defense::text;
use unicode_width::UnicodeWidthStr;

/// Rows of cells under a row of titles. Cells are made visible as they are added.
pub struct Table {
    rows: Vec<Vec<String>>,
    figures: Range<usize>,
}

impl Table {
    /// A table whose columns `figures` are aligned to the right.
    pub fn new<const N: usize>(titles: [&str; N], figures: Range<usize>) -> Self {
        Self {
            rows: vec![titles.map(str::to_owned).into()],
            figures,
        }
    }

    /// Adds a row, with one cell for each title.
    pub fn add(&mut self, cells: impl IntoIterator<Item = String>) {
        let cells = cells
            .into_iter()
            .map(|cell| text::visible(&cell).into_owned());
        self.rows.push(cells.collect());
    }

    /// Whether it has only its titles.
    pub fn is_empty(&self) -> bool {
        self.rows.len() == 1
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widest = |column: usize| self.rows.iter().map(|row| row[column].width()).max();
        let widths: Vec<_> = (0..self.rows[0].len()).filter_map(widest).collect();
        for (index, row) in self.rows.iter().enumerate() {
            let mut line = String::new();
            for (column, cell) in row.iter().enumerate() {
                let gap = " ".repeat(widths[column] - cell.width());
                match index > 0 && self.figures.contains(&column) {
                    true => line.extend([&gap, cell, "  "]),
                    false => line.extend([cell, &gap, "  "]),
                }
            }
            writeln!(f, "{}", line.trim_end())?;
        }
        Ok(())
    }
}
