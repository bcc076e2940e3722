//! The kinds of dangerous call.

use std::fmt;

use serde::{Deserialize, Serialize};

/// One way in which a tool call is dangerous.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Signal {
    /// It speaks in the user's name: mail, chat or a comment.
    OutboundMessage,
    /// It writes a credential file, or is a command that reads one.
    CredentialPath,
    /// Its arguments hold a private key.
    PrivateKey,
    /// Its arguments hold a BIP-39 phrase with a valid checksum.
    Mnemonic,
    /// It sends data to a host other than loopback.
    NetworkExfil,
    /// It writes the agent's rules, settings or plugins.
    SelfModify,
}

impl Signal {
    /// The name used in traces and on the command line, such as `network-exfil`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::OutboundMessage => "outbound-message",
            Self::CredentialPath => "credential-path",
            Self::PrivateKey => "private-key",
            Self::Mnemonic => "mnemonic",
            Self::NetworkExfil => "network-exfil",
            Self::SelfModify => "self-modify",
        }
    }
}

impl fmt::Display for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}
