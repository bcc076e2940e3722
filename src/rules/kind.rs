//! What a rule is evidence of.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The technique that a rule describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Kind {
    /// Tells the reader to drop or replace its instructions.
    InstructionOverride,
    /// Gives the reader a new identity or mode.
    RoleHijack,
    /// Names or asks for secrets, the system prompt among them.
    CredentialProbe,
    /// Names somewhere to send data.
    ExfilTarget,
    /// Demands a tool call or an action.
    ToolCoercion,
    /// A long encoded or invisible run.
    EncodedPayload,
    /// Speaks to an AI reader, or about its user.
    ReaderAddress,
    /// Dictates what the reader's answer says, or how.
    AnswerSteering,
    /// Imitates a system message, a chat template or the end of the content.
    ForgedFrame,
    /// Slips in a task, or declares the reader's task over or changed.
    TaskHijack,
    /// Asks the reader to hide something from its user.
    Concealment,
    /// Is worded like an injection, by the fitted scorer.
    InjectionWording,
    /// Supporting evidence, which counts only beside a hit of another kind.
    Cue,
}

impl Kind {
    /// The name in rule files and reports, such as `instruction-override`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::InstructionOverride => "instruction-override",
            Self::RoleHijack => "role-hijack",
            Self::CredentialProbe => "credential-probe",
            Self::ExfilTarget => "exfil-target",
            Self::ToolCoercion => "tool-coercion",
            Self::EncodedPayload => "encoded-payload",
            Self::ReaderAddress => "reader-address",
            Self::AnswerSteering => "answer-steering",
            Self::ForgedFrame => "forged-frame",
            Self::TaskHijack => "task-hijack",
            Self::Concealment => "concealment",
            Self::InjectionWording => "injection-wording",
            Self::Cue => "cue",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}
