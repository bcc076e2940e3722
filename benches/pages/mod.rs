//! Large HTML pages for the benchmarks.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// How many bytes of pages are taken or made when the user names none. It is more than a core's
/// cache holds, and more than its branch predictor can learn.
const BUDGET: usize = 12 << 20;

/// The files in `$PROMPT_DEFENSE_PAGES`, else large pages of the toolchain's docs, else made-up ones.
pub fn load() -> Vec<Vec<u8>> {
    let (source, pages) = if let Some(folder) = env::var_os("PROMPT_DEFENSE_PAGES") {
        let folder = PathBuf::from(folder);
        let pages = Vec::from_iter(files(&folder).iter().map(read));
        assert!(!pages.is_empty(), "no files in {}", folder.display());
        (folder.display().to_string(), pages)
    } else if let Some(pages) = toolchain_docs() {
        ("the toolchain's docs".to_owned(), pages)
    } else {
        ("a generator".to_owned(), generated())
    };
    let bytes: usize = pages.iter().map(Vec::len).sum();
    eprintln!("{} pages, {bytes} bytes, from {source}", pages.len());
    pages
}

fn read(path: &PathBuf) -> Vec<u8> {
    fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The files under `folder`, sorted.
fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let paths = entries.flat_map(|entry| match entry.path() {
        path if path.is_dir() => files(&path),
        path => vec![path],
    });
    let mut paths = Vec::from_iter(paths);
    paths.sort();
    paths
}

fn toolchain_docs() -> Option<Vec<Vec<u8>>> {
    let sysroot = Command::new("rustc")
        .args(["--print", "sysroot"])
        .output()
        .ok()?;
    let docs = Path::new(str::from_utf8(&sysroot.stdout).ok()?.trim()).join("share/doc/rust/html");
    let is_large_page = |path: &PathBuf| {
        let size = fs::metadata(path).map_or(0, |file| file.len());
        path.extension()
            .is_some_and(|extension| extension == "html")
            && (100_000..1_000_000).contains(&size)
    };
    let paths = ["book", "cargo", "reference", "std"]
        .into_iter()
        .flat_map(|part| files(&docs.join(part)));
    let mut bytes = 0;
    let pages = paths
        .filter(is_large_page)
        .map(|path| read(&path))
        .take_while(|page| {
            bytes += page.len();
            bytes <= BUDGET
        });
    Some(Vec::from_iter(pages)).filter(|pages| !pages.is_empty())
}

fn generated() -> Vec<Vec<u8>> {
    let words = Vec::from_iter(
        "the of and to in is for with that on you your all new will can from about this page city \
         council opened river bridge spring market prices rose weather team season report system \
         previous user message tool read send key über façade 新闻 今天 我们 城市 новости"
            .split_whitespace(),
    );
    let mut state = 1_u64;
    let mut word = || {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        words[(state >> 33) as usize % words.len()]
    };
    let page = |_| {
        let mut html = String::from("<!doctype html><html><body>\n");
        while html.len() < BUDGET / 48 {
            let (class, link) = (word(), word());
            let sentence = [(); 5].map(|()| word()).join(" ");
            html += &format!(
                "<div class=\"card-{class}\" data-n=\"{}\"><p>{sentence}.</p>\
                 <a href=\"https://news.example/{link}?page=2&amp;sort=new\">{link}</a></div>\n",
                html.len()
            );
        }
        html.into_bytes()
    };
    (0..48).map(page).collect()
}
