//! The extension module behind the Python package. `_native.pyi` declares its types.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use prompt_defense_binding::{self as binding, Payload, Settings, Unit};
use pyo3::exceptions::{PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pyo3::types::{PyBytes, PyMemoryView, PyString};

/// Less text than this is scanned in less time than it takes to get the GIL back.
const BYTES_TO_RELEASE_GIL: usize = 2048;

/// A report or an outcome as JSON, or `None` for an empty one.
type Answer = Option<String>;

/// A string or bytes, read where they lie. Other buffers are copied, since they could change while
/// the GIL is released.
struct Input<'a> {
    bytes: Cow<'a, [u8]>,
    unit: Unit,
}

impl<'a> Input<'a> {
    fn new(object: &'a Bound<PyAny>) -> PyResult<Self> {
        let (bytes, unit) = if let Ok(string) = object.cast::<PyString>() {
            (utf8(string)?, Unit::Char)
        } else if let Ok(bytes) = object.cast::<PyBytes>() {
            (bytes.as_bytes().into(), Unit::Byte)
        } else if let Ok(view) = PyMemoryView::from(object) {
            let copy = view.call_method0("tobytes")?.cast_into::<PyBytes>()?;
            (copy.as_bytes().to_vec().into(), Unit::Byte)
        } else {
            let name = object.get_type().name()?;
            let message = format!("expected str or a bytes-like object, not {name}");
            return Err(PyTypeError::new_err(message));
        };
        Ok(Self { bytes, unit })
    }

    fn payload(&self, form: &str) -> Payload<'_> {
        Payload::new(form, &self.bytes)
    }

    /// Runs `work` on this input, without the GIL if that pays.
    fn run<T: Send>(&self, py: Python, work: impl Send + FnOnce() -> T) -> T {
        match self.bytes.len() < BYTES_TO_RELEASE_GIL {
            true => work(),
            false => py.detach(work),
        }
    }
}

/// The string as UTF-8, with one U+FFFD for each surrogate, so that offsets still index it.
fn utf8<'a>(string: &'a Bound<PyString>) -> PyResult<Cow<'a, [u8]>> {
    if let Ok(text) = string.to_str() {
        return Ok(text.as_bytes().into());
    }
    let encoded = string.call_method1("encode", ("utf-8", "surrogatepass"))?;
    let mut bytes = encoded.cast_into::<PyBytes>()?.as_bytes().to_vec();
    for at in 0..bytes.len() {
        if let Some(surrogate @ [0xED, 0xA0..=0xBF, _]) = bytes[at..].first_chunk_mut() {
            surrogate.copy_from_slice("\u{FFFD}".as_bytes());
        }
    }
    Ok(bytes.into())
}

/// A name, such as a session's or a tool's, in which a surrogate is no error.
struct Name(String);

impl FromPyObject<'_, '_> for Name {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        Ok(Self(object.cast::<PyString>()?.to_string_lossy().into()))
    }
}

fn report(report: binding::Result<binding::Report>) -> PyResult<Answer> {
    let json = report.and_then(|report| report.to_json());
    json.map_err(PyRuntimeError::new_err)
}

#[pyclass(frozen)]
struct Scanner(binding::Scanner);

#[pymethods]
impl Scanner {
    #[staticmethod]
    fn from_options(options: &str) -> PyResult<Self> {
        Self::new(Settings::from_options(options.as_bytes()))
    }

    #[staticmethod]
    fn from_settings(settings: &str) -> PyResult<Self> {
        Self::new(Settings::from_json(settings))
    }

    fn settings(&self) -> PyResult<String> {
        self.0.settings().to_json().map_err(PyRuntimeError::new_err)
    }

    fn scan(&self, py: Python, text: Bound<PyAny>) -> PyResult<Answer> {
        let text = Input::new(&text)?;
        text.run(py, || report(self.0.scan(&text.bytes, text.unit)))
    }

    fn scan_many(
        &self,
        py: Python,
        texts: Vec<Bound<PyAny>>,
        threads: Option<usize>,
    ) -> PyResult<Vec<Answer>> {
        let inputs = texts.iter().map(Input::new).collect::<PyResult<Vec<_>>>()?;
        let texts = Vec::from_iter(inputs.iter().map(|text| (&*text.bytes, text.unit)));
        py.detach(|| {
            let reports = self.0.scan_many(&texts, threads);
            let reports = reports.map_err(PyRuntimeError::new_err)?;
            reports.into_iter().map(Ok).map(report).collect()
        })
    }

    fn stream(&self) -> Stream {
        Stream(Mutex::new(self.0.stream()))
    }
}

impl Scanner {
    fn new(settings: binding::Result<Settings>) -> PyResult<Self> {
        let scanner = settings.and_then(binding::Scanner::new);
        scanner.map(Self).map_err(PyValueError::new_err)
    }
}

#[pyclass(frozen)]
struct Stream(Mutex<binding::Stream>);

#[pymethods]
impl Stream {
    fn push(&self, py: Python, piece: Bound<PyAny>) -> PyResult<()> {
        let piece = Input::new(&piece);
        let stream = &mut *self.lock(py);
        let piece = piece.inspect_err(|_| _ = stream.fail("a piece could not be read".into()))?;
        let pushed = piece.run(py, || stream.push(&piece.bytes, piece.unit));
        pushed.map_err(PyRuntimeError::new_err)
    }

    fn finish(&self, py: Python) -> PyResult<Answer> {
        report(self.lock(py).finish())
    }
}

impl Stream {
    fn lock(&self, py: Python) -> MutexGuard<'_, binding::Stream> {
        let locked = self.0.lock_py_attached(py);
        locked.unwrap_or_else(PoisonError::into_inner)
    }
}

#[pyclass(frozen)]
struct Assessor(binding::Assessor);

#[pymethods]
impl Assessor {
    #[new]
    fn new(config: &str) -> PyResult<Self> {
        let assessor = binding::Assessor::new(config.as_bytes());
        assessor.map(Self).map_err(PyValueError::new_err)
    }

    fn assess(&self, py: Python, tool: Name, form: &str, args: Bound<PyAny>) -> PyResult<String> {
        let args = Input::new(&args)?;
        let assessment = args.run(py, || self.0.assess(&tool.0, args.payload(form)));
        assessment.map_err(PyValueError::new_err)
    }
}

/// Any event may wait for the trace file, so each releases the GIL.
#[pyclass(frozen)]
struct Guard(binding::Guard);

#[pymethods]
impl Guard {
    #[new]
    fn new(
        home: Option<PathBuf>,
        config: Option<&str>,
        lenient: bool,
        shared: bool,
    ) -> PyResult<Self> {
        let guard =
            binding::Guard::new(home.as_deref(), config.map(str::as_bytes), lenient, shared);
        guard.map(Self).map_err(PyValueError::new_err)
    }

    fn is_enabled(&self) -> bool {
        self.0.is_enabled()
    }

    fn tool_call(
        &self,
        py: Python,
        session: Name,
        tool: Name,
        args: (String, Bound<PyAny>),
    ) -> PyResult<Answer> {
        let (form, args) = (&args.0, Input::new(&args.1)?);
        Ok(py.detach(|| self.0.tool_call(&session.0, &tool.0, args.payload(form))))
    }

    fn tool_result(
        &self,
        py: Python,
        session: Name,
        tool: Name,
        args: (String, Bound<PyAny>),
        result: (String, Bound<PyAny>),
    ) -> PyResult<Answer> {
        let inputs = (Input::new(&args.1)?, Input::new(&result.1)?);
        let (args, result) = (inputs.0.payload(&args.0), inputs.1.payload(&result.0));
        Ok(py.detach(|| self.0.tool_result(&session.0, &tool.0, args, result)))
    }

    fn human_message(&self, py: Python, session: Name) -> Answer {
        py.detach(|| self.0.human_message(&session.0))
    }

    fn subagent_start(&self, py: Python, session: Name, parent: Name) -> Answer {
        py.detach(|| self.0.subagent_start(&session.0, &parent.0))
    }

    fn session_end(&self, py: Python, session: Name) -> Answer {
        py.detach(|| self.0.session_end(&session.0))
    }

    fn record_error(&self, py: Python, session: Name, note: Name) -> Answer {
        py.detach(|| self.0.record_error(&session.0, &note.0))
    }

    fn status(&self, py: Python, session: Option<Name>) -> PyResult<String> {
        let status = py.detach(|| self.0.status(session.as_ref().map(|name| &*name.0)));
        status.map_err(PyRuntimeError::new_err)
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Assessor, Guard, Scanner, Stream};

    #[pymodule_export]
    const VERSION: &str = super::binding::VERSION;
}
