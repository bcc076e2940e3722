//! Globs over names: `*` is any run of characters and `?` any one. ASCII case is ignored.

/// Whether all of `text` fits `glob`. Takes at most the product of their lengths.
#[inline]
pub(crate) fn glob_matches(glob: &str, text: &str) -> bool {
    // Nearly all tries fail at one of the ends.
    let may_fit = |wanted: Option<&u8>, byte: Option<&u8>| match wanted.zip(byte) {
        Some((wanted, byte)) => wanted | 0x20 == byte | 0x20 || matches!(wanted, b'*' | b'?'),
        None => true,
    };
    let (pattern, bytes) = (glob.as_bytes(), text.as_bytes());
    may_fit(pattern.first(), bytes.first())
        && may_fit(pattern.last(), bytes.last())
        && search(glob, text)
}

fn search(glob: &str, text: &str) -> bool {
    let (pattern, bytes) = (glob.as_bytes(), text.as_bytes());
    let (mut p, mut t) = (0, 0);
    // Only the latest star ever needs to take more.
    let mut star = None;
    while t < bytes.len() {
        match pattern.get(p) {
            Some(b'*') if p + 1 == pattern.len() => return true,
            Some(b'*') => {
                p += 1;
                star = Some((p, t));
            }
            Some(b'?') if text.is_char_boundary(t) => {
                p += 1;
                t += text[t..].chars().next().map_or(1, char::len_utf8);
            }
            Some(byte) if byte.eq_ignore_ascii_case(&bytes[t]) => (p, t) = (p + 1, t + 1),
            _ => {
                let Some((after_star, taken)) = star else {
                    return false;
                };
                (p, t) = (after_star, taken + 1);
                star = Some((p, t));
            }
        }
    }
    pattern[p..].iter().all(|&byte| byte == b'*')
}

#[cfg(test)]
mod tests {
    use super::glob_matches;

    #[test]
    fn stars_and_marks() {
        for (glob, text, fits) in [
            ("*_status", "Git_Status", true),
            ("*_status", "git_status_set", false),
            ("a*b*c", "abbbcbc", true),
            ("a?c", "a文c", true),
            ("*??", "文", false),
            ("", "a", false),
            ("**", "", true),
        ] {
            assert_eq!(glob_matches(glob, text), fits, "{glob} on {text}");
        }
    }
}
