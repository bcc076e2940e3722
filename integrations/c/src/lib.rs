//! The C library. `include/prompt_defense.h` is generated from this crate, comments included.

#![expect(unsafe_code, reason = "C hands over raw pointers")]
#![expect(non_camel_case_types, reason = "these are the names in the header")]
#![expect(
    clippy::missing_safety_doc,
    reason = "the header's preamble has the one contract"
)]

mod report;

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::LazyLock;
use std::{ptr, slice};

use prompt_defense_binding::{Result, Scanner, Settings, Stream, Unit, VERSION, catch};
use report::{Held, c_string};
pub use report::{pd_hit, pd_report};

/// Compiled rules and scratch memory. Any number of threads can use one at once.
pub struct pd_scanner(Scanner);

/// Scans a text that arrives in pieces, without holding it. One thread can use it at a time.
pub struct pd_stream(Stream);

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// The version of the library, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn pd_version() -> *const c_char {
    static TEXT: LazyLock<CString> = LazyLock::new(|| c_string(VERSION));
    TEXT.as_ptr()
}

/// Why this thread's latest failed call failed. It is valid until the thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn pd_last_error() -> *const c_char {
    let error = LAST_ERROR.try_with(|error| error.borrow().as_ptr());
    error.unwrap_or(c"".as_ptr())
}

/// Makes a scanner, or returns NULL. `options` is NULL for the defaults, or a JSON object with any
/// of the keys `threshold`, `ruleFiles`, `disabledRules` and `needles`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pd_scanner_new(options: *const c_char) -> *mut pd_scanner {
    let made = attempt(|| {
        let settings = match options.is_null() {
            true => Settings::default(),
            // SAFETY: the caller gives a string that ends in a NUL.
            false => Settings::from_options(unsafe { CStr::from_ptr(options) }.to_bytes())?,
        };
        Scanner::new(settings).map(pd_scanner)
    });
    into_raw(made)
}

/// Frees a scanner. Its streams and reports stay valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pd_scanner_free(scanner: *mut pd_scanner) {
    // SAFETY: the caller gives up what `pd_scanner_new` returned.
    unsafe { free(scanner) }
}

/// Scans `length` bytes, which need not be UTF-8 and may hold NULs. Returns a report, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pd_scan(
    scanner: *const pd_scanner,
    text: *const c_void,
    length: usize,
) -> *mut pd_report {
    let report = attempt(|| {
        // SAFETY: the caller gives a live scanner and `length` readable bytes, or NULL.
        let (scanner, text) = unsafe { (scanner.as_ref(), bytes(text, length)?) };
        let scanner = scanner.ok_or("the scanner is NULL")?;
        scanner.0.scan(text, Unit::Byte).map(Held::from)
    });
    into_raw(report).cast()
}

/// Frees a report, with its hits and strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pd_report_free(report: *mut pd_report) {
    // SAFETY: the caller gives up one of our reports, and each is the start of a `Held`.
    unsafe { free(report.cast::<Held>()) }
}

/// Makes a stream with the scanner's options, or returns NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pd_stream_new(scanner: *const pd_scanner) -> *mut pd_stream {
    // SAFETY: the caller gives a live scanner, or NULL.
    let scanner = unsafe { scanner.as_ref() }.ok_or("the scanner is NULL");
    into_raw(attempt(|| Ok(pd_stream(scanner?.0.stream()))))
}

/// Scans the next piece. If it returns false, `pd_stream_finish` fails too, so one check is enough.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pd_stream_push(
    stream: *mut pd_stream,
    piece: *const c_void,
    length: usize,
) -> bool {
    let pushed = attempt(|| {
        // SAFETY: the caller gives a stream of its own and `length` readable bytes, or NULL.
        let (stream, piece) = unsafe { (stream.as_mut(), bytes(piece, length)) };
        let stream = &mut stream.ok_or("the stream is NULL")?.0;
        let piece = piece.map_err(|error| stream.fail(error))?;
        stream.push(piece, Unit::Byte)
    });
    pushed.is_some()
}

/// Ends the text and returns its report, or NULL. The stream is then ready for another text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pd_stream_finish(stream: *mut pd_stream) -> *mut pd_report {
    // SAFETY: the caller gives a stream of its own, or NULL.
    let stream = unsafe { stream.as_mut() }.ok_or("the stream is NULL");
    into_raw(attempt(|| stream?.0.finish().map(Held::from))).cast()
}

/// Frees a stream. Its reports stay valid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pd_stream_free(stream: *mut pd_stream) {
    // SAFETY: the caller gives up what `pd_stream_new` returned.
    unsafe { free(stream) }
}

/// Runs `work`, and keeps its error or panic for [`pd_last_error`].
fn attempt<T>(work: impl FnOnce() -> Result<T>) -> Option<T> {
    let keep = |error: String| _ = LAST_ERROR.try_with(|last| last.replace(c_string(&error)));
    catch(work).flatten().map_err(keep).ok()
}

fn into_raw<T>(value: Option<T>) -> *mut T {
    value.map_or(ptr::null_mut(), |value| Box::into_raw(Box::new(value)))
}

/// `pointer` must be null, or come from [`into_raw`] and not be used again.
unsafe fn free<T>(pointer: *mut T) {
    if !pointer.is_null() {
        // SAFETY: see above.
        drop(unsafe { Box::from_raw(pointer) });
    }
}

/// `start` must be null, or point at `length` bytes that do not change while they are borrowed.
unsafe fn bytes<'a>(start: *const c_void, length: usize) -> Result<&'a [u8]> {
    match length {
        0 => Ok(&[]),
        _ if start.is_null() => Err("the text is NULL, but its length is not 0".into()),
        _ if length > isize::MAX as usize => Err("the length is negative or too large".into()),
        // SAFETY: see above.
        _ => Ok(unsafe { slice::from_raw_parts(start.cast(), length) }),
    }
}
