//! The addon behind the Node package. `src/native.ts` declares its types.
//!
//! A panic would abort Node, so every export has `catch_unwind`.

#![allow(missing_docs, reason = "the API is documented in TypeScript")]

use std::borrow::Cow;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use napi::bindgen_prelude::{AsyncTask, Either, Utf16String};
use napi::{Env, Error, Result, Task};
use napi_derive::napi;
use prompt_defense_binding::{self as binding, Payload, Settings, Unit};

/// Bytes are read where they lie. V8 copies a string out as UTF-16 far faster than it encodes it.
type Input<'a> = Either<Utf16String, &'a [u8]>;

/// The input as UTF-8, in which a lone surrogate is U+FFFD and so keeps its length.
fn utf8<'a>(input: &'a Input) -> (Cow<'a, [u8]>, Unit) {
    match input {
        Either::A(units) => (encode(units).into(), Unit::Utf16),
        Either::B(bytes) => ((*bytes).into(), Unit::Byte),
    }
}

fn encode(mut units: &[u16]) -> Vec<u8> {
    let (mut bytes, mut block) = (Vec::with_capacity(units.len() + units.len() / 8), [0; 4096]);
    while !units.is_empty() {
        let (read, written) = encoding_rs::mem::convert_utf16_to_utf8_partial(units, &mut block);
        bytes.extend_from_slice(&block[..written]);
        units = &units[read..];
    }
    bytes
}

fn thrown<T>(result: binding::Result<T>) -> Result<T> {
    result.map_err(Error::from_reason)
}

fn report(report: binding::Result<binding::Report>) -> Result<Option<String>> {
    thrown(report.and_then(|report| report.to_json()))
}

#[napi]
pub const VERSION: &str = binding::VERSION;

#[napi]
pub struct Scanner(binding::Scanner);

#[napi]
impl Scanner {
    #[napi(constructor, catch_unwind)]
    pub fn new(options: String) -> Result<Self> {
        let settings = Settings::from_options(options.as_bytes());
        thrown(settings.and_then(binding::Scanner::new)).map(Self)
    }

    #[napi(catch_unwind)]
    pub fn scan(&self, input: Input) -> Result<Option<String>> {
        let (text, unit) = utf8(&input);
        report(self.0.scan(&text, unit))
    }

    #[napi(catch_unwind)]
    pub fn stream(&self) -> Stream {
        Stream(Arc::new(Mutex::new(self.0.stream())))
    }
}

#[napi]
pub struct Stream(Arc<Mutex<binding::Stream>>);

#[napi]
impl Stream {
    #[napi(catch_unwind)]
    pub fn push(&self, piece: Input) -> Result<()> {
        let (piece, unit) = utf8(&piece);
        thrown(self.lock().push(&piece, unit))
    }

    /// The piece is copied, since JavaScript may change or free it while another thread reads it.
    #[napi(catch_unwind)]
    pub fn push_async(&self, piece: Input) -> AsyncTask<Push> {
        let piece = match piece {
            Either::A(units) => Either::A(units),
            Either::B(bytes) => Either::B(bytes.to_vec()),
        };
        let stream = Self(self.0.clone());
        AsyncTask::new(Push { stream, piece })
    }

    #[napi(catch_unwind)]
    pub fn fail(&self, reason: String) {
        self.lock().fail(reason);
    }

    #[napi(catch_unwind)]
    pub fn finish(&self) -> Result<Option<String>> {
        report(self.lock().finish())
    }

    fn lock(&self) -> MutexGuard<'_, binding::Stream> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub struct Push {
    stream: Stream,
    piece: Either<Utf16String, Vec<u8>>,
}

impl Task for Push {
    type Output = ();
    type JsValue = ();

    fn compute(&mut self) -> Result<()> {
        let pushed = binding::catch(|| match &self.piece {
            Either::A(units) => self.stream.lock().push(&encode(units), Unit::Utf16),
            Either::B(bytes) => self.stream.lock().push(bytes, Unit::Byte),
        });
        thrown(pushed.flatten())
    }

    fn resolve(&mut self, _: Env, (): ()) -> Result<()> {
        Ok(())
    }
}

#[napi]
pub struct Assessor(binding::Assessor);

#[napi]
impl Assessor {
    #[napi(constructor, catch_unwind)]
    pub fn new(config: String) -> Result<Self> {
        thrown(binding::Assessor::new(config.as_bytes())).map(Self)
    }

    #[napi(catch_unwind)]
    pub fn assess(&self, tool: String, form: String, args: Input) -> Result<String> {
        thrown(self.0.assess(&tool, Payload::new(&form, &utf8(&args).0)))
    }
}

#[napi]
pub struct Guard(binding::Guard);

#[napi]
impl Guard {
    #[napi(constructor, catch_unwind)]
    pub fn new(
        home: Option<String>,
        config: Option<String>,
        lenient: bool,
        shared: bool,
    ) -> Result<Self> {
        let (home, config) = (
            home.as_ref().map(Path::new),
            config.as_ref().map(String::as_bytes),
        );
        thrown(binding::Guard::new(home, config, lenient, shared)).map(Self)
    }

    #[napi(catch_unwind)]
    pub fn is_enabled(&self) -> bool {
        self.0.is_enabled()
    }

    #[napi(catch_unwind)]
    pub fn tool_call(
        &self,
        session: String,
        tool: String,
        form: String,
        args: Input,
    ) -> Option<String> {
        self.0
            .tool_call(&session, &tool, Payload::new(&form, &utf8(&args).0))
    }

    #[napi(catch_unwind)]
    pub fn tool_result(
        &self,
        session: String,
        tool: String,
        args_form: String,
        args: Input,
        result_form: String,
        result: Input,
    ) -> Option<String> {
        let (args, result) = (utf8(&args).0, utf8(&result).0);
        let (args, result) = (
            Payload::new(&args_form, &args),
            Payload::new(&result_form, &result),
        );
        self.0.tool_result(&session, &tool, args, result)
    }

    #[napi(catch_unwind)]
    pub fn human_message(&self, session: String) -> Option<String> {
        self.0.human_message(&session)
    }

    #[napi(catch_unwind)]
    pub fn subagent_start(&self, session: String, parent: String) -> Option<String> {
        self.0.subagent_start(&session, &parent)
    }

    #[napi(catch_unwind)]
    pub fn session_end(&self, session: String) -> Option<String> {
        self.0.session_end(&session)
    }

    #[napi(catch_unwind)]
    pub fn record_error(&self, session: String, note: String) -> Option<String> {
        self.0.record_error(&session, &note)
    }

    #[napi(catch_unwind)]
    pub fn status(&self, session: Option<String>) -> Result<String> {
        thrown(self.0.status(session.as_deref()))
    }
}
