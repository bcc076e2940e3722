//! The files that a patch changes, in Codex's `apply_patch` format or as a unified diff.

pub(super) fn changed_paths(patch: &str) -> impl Iterator<Item = &str> {
    const HEADERS: [&str; 4] = [
        "*** Add File:",
        "*** Update File:",
        "*** Delete File:",
        "*** Move to:",
    ];
    let is_diff = !patch.trim_start().starts_with("*** Begin Patch");
    let mut previous = "";
    let paths = patch.lines().flat_map(move |line| {
        let before = std::mem::replace(&mut previous, line);
        let named = HEADERS
            .iter()
            .find_map(|header| line.trim_start().strip_prefix(header));
        let renamed = line
            .strip_prefix("rename from ")
            .or(line.strip_prefix("rename to "));
        // Alone, either line could be a changed line of the file's body.
        match before.strip_prefix("--- ").zip(line.strip_prefix("+++ ")) {
            Some((old, new)) if is_diff => [Some(old), Some(new)],
            _ => [named, renamed.filter(|_| is_diff)],
        }
    });
    paths
        .flatten()
        .filter_map(|path| Some(path.trim().split('\t').next()?.trim_matches('"')))
}
