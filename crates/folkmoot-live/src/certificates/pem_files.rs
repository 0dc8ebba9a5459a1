//! The files of keys and certificates, and what a certificate says.

use std::fs;
use std::net::IpAddr;
use std::path::Path;

use folkmoot_files::{Error, Result};
use x509_parser::extensions::GeneralName;
use x509_parser::prelude::{ASN1Time, X509Certificate, parse_x509_pem};

/// The authority's certificate, in every folder.
pub const AUTHORITY_CERTIFICATE: &str = "authority.pem";
/// The authority's key, in its own folder alone.
pub const AUTHORITY_KEY: &str = "authority.key";
/// An agent's certificate.
pub const CERTIFICATE: &str = "agent.pem";
/// An agent's key.
pub const KEY: &str = "agent.key";

pub(super) fn read_pem(folder: &Path, name: &str) -> Result<String> {
    let path = folder.join(name);
    fs::read_to_string(&path).map_err(|error| Error::io("read", &path, error))
}

/// What an agent's certificate says, once its signature has been checked.
pub(super) struct Verified {
    pub common_name: String,
    /// The names and addresses that it is valid for.
    pub hosts: Vec<String>,
    /// As DER.
    pub public_key: Vec<u8>,
    pub not_before: ASN1Time,
    pub not_after: ASN1Time,
}

/// Reads a certificate, if the authority signed it. Both are PEM. Errors place them in `folder`.
pub(super) fn verify(folder: &Path, certificate: &str, authority: &str) -> Result<Verified> {
    let damaged = |name: &str| {
        let problem = "this is not a certificate; copy it again";
        Error::in_file(&folder.join(name), problem)
    };
    let (_, own) = parse_x509_pem(certificate.as_bytes()).map_err(|_| damaged(CERTIFICATE))?;
    let own = own.parse_x509().map_err(|_| damaged(CERTIFICATE))?;
    let (_, signer) =
        parse_x509_pem(authority.as_bytes()).map_err(|_| damaged(AUTHORITY_CERTIFICATE))?;
    let signer = signer
        .parse_x509()
        .map_err(|_| damaged(AUTHORITY_CERTIFICATE))?;

    if own.verify_signature(Some(signer.public_key())).is_err() {
        let problem = format!(
            "this certificate is another deployment's: \
             the authority in {AUTHORITY_CERTIFICATE} did not sign it"
        );
        return Err(Error::in_file(&folder.join(CERTIFICATE), problem));
    }

    let mut common_names = own.subject().iter_common_name();
    let common_name = common_names.find_map(|name| name.as_str().ok());
    Ok(Verified {
        common_name: common_name.unwrap_or_default().to_owned(),
        hosts: hosts(&own),
        public_key: own.public_key().raw.to_vec(),
        not_before: own.validity().not_before,
        not_after: own.validity().not_after,
    })
}

fn hosts(certificate: &X509Certificate) -> Vec<String> {
    let Ok(Some(extension)) = certificate.subject_alternative_name() else {
        return Vec::new();
    };
    let names = &extension.value.general_names;
    names.iter().filter_map(host).collect()
}

fn host(name: &GeneralName) -> Option<String> {
    match *name {
        GeneralName::DNSName(name) => Some(name.to_owned()),
        GeneralName::IPAddress(bytes) => {
            let address = match <[u8; 4]>::try_from(bytes) {
                Ok(version_4) => IpAddr::from(version_4),
                Err(_) => IpAddr::from(<[u8; 16]>::try_from(bytes).ok()?),
            };
            Some(address.to_string())
        }
        _ => None,
    }
}
