//! A deployment's own certificate authority, and the keys and certificates of its agents.

use std::fs;
use std::path::Path;

use folkmoot_files::{Error, Result};
use jiff::{SignedDuration, Timestamp, tz::Offset};
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    Issuer, KeyPair, KeyUsagePurpose, PublicKeyData, SubjectPublicKeyInfo,
};
use x509_parser::prelude::{X509Certificate, parse_x509_pem};

use crate::config::Config;

/// The authority's certificate, in every folder.
pub const AUTHORITY: &str = "authority.pem";
/// The authority's key, in its own folder alone.
pub const AUTHORITY_KEY: &str = "authority.key";
/// An agent's certificate.
pub const CERTIFICATE: &str = "agent.pem";
/// An agent's key.
pub const KEY: &str = "agent.key";

const AUTHORITY_DAYS: i64 = 30 * 365;

fn failed(error: rcgen::Error) -> Error {
    Error::system(format!("cannot make a certificate: {error}"))
}

fn read(folder: &Path, name: &str) -> Result<String> {
    fs::read_to_string(folder.join(name))
        .map_err(|error| Error::io("read", &folder.join(name), error))
}

/// Valid from yesterday, for hosts whose clocks are behind, to the end of the last day.
fn parameters(common_name: &str, hosts: Vec<String>, days: i64) -> Result<CertificateParams> {
    let day = |from_now: i64| {
        let date =
            Offset::UTC.to_datetime(Timestamp::now() + SignedDuration::from_hours(24 * from_now));
        rcgen::date_time_ymd(date.year().into(), date.month() as u8, date.day() as u8)
    };
    let mut parameters = CertificateParams::new(hosts).map_err(failed)?;
    parameters.distinguished_name = DistinguishedName::new();
    parameters
        .distinguished_name
        .push(DnType::CommonName, common_name);
    (parameters.not_before, parameters.not_after) = (day(-1), day(days + 1));
    Ok(parameters)
}

/// Signs the certificates of one deployment.
pub struct Authority {
    issuer: Issuer<'static, KeyPair>,
    /// Its own certificate, as PEM.
    pub certificate: String,
    /// The deployment's identity, which comes from the authority's random key.
    pub deployment: String,
}

impl Authority {
    /// The authority of a new deployment.
    pub fn generate() -> Result<Self> {
        let key = KeyPair::generate().map_err(failed)?;
        let mut parameters = parameters(
            &format!("Folkmoot {}", identity(&key)),
            Vec::new(),
            AUTHORITY_DAYS,
        )?;
        parameters.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        parameters.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let certificate = parameters.self_signed(&key).map_err(failed)?.pem();
        Ok(Self {
            deployment: identity(&key),
            issuer: Issuer::new(parameters, key),
            certificate,
        })
    }

    /// The authority whose key and certificate are in a folder.
    pub fn read(folder: &Path) -> Result<Self> {
        let damaged = |error| {
            Error::in_file(
                folder,
                format!("the authority's files are damaged ({error}); restore them"),
            )
        };
        let (key, certificate) = (
            KeyPair::from_pem(&read(folder, AUTHORITY_KEY)?).map_err(damaged)?,
            read(folder, AUTHORITY)?,
        );
        let deployment = identity(&key);
        Ok(Self {
            issuer: Issuer::from_ca_cert_pem(&certificate, key).map_err(damaged)?,
            certificate,
            deployment,
        })
    }

    /// Its key, as PEM.
    pub fn key(&self) -> String {
        self.issuer.key().serialize_pem()
    }

    /// A new key for an agent, with its certificate.
    pub fn admit(&self, config: &Config, days: u16) -> Result<Credentials> {
        let key = KeyPair::generate().map_err(failed)?;
        let certificate = self.sign(
            &config.common_name(config.number),
            vec![config.listen.host.clone()],
            &key,
            days,
        )?;
        Ok(Credentials {
            authority: self.certificate.clone(),
            certificate,
            key: key.serialize_pem(),
        })
    }

    /// A new certificate for the name, host and public key of the one in a folder, if this authority signed that.
    pub fn renew(&self, folder: &Path, days: u16) -> Result<String> {
        inspect(
            folder,
            &read(folder, CERTIFICATE)?,
            &self.certificate,
            |old| {
                let key = SubjectPublicKeyInfo::from_der(old.public_key().raw).map_err(failed)?;
                self.sign(common_name(old), hosts(old), &key, days)
            },
        )
    }

    fn sign(
        &self,
        common_name: &str,
        hosts: Vec<String>,
        key: &impl PublicKeyData,
        days: u16,
    ) -> Result<String> {
        let mut parameters = parameters(common_name, hosts, days.into())?;
        parameters.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        parameters.extended_key_usages = vec![
            ExtendedKeyUsagePurpose::ServerAuth,
            ExtendedKeyUsagePurpose::ClientAuth,
        ];
        parameters.use_authority_key_identifier_extension = true;
        Ok(parameters
            .signed_by(key, &self.issuer)
            .map_err(failed)?
            .pem())
    }
}

fn identity(key: &KeyPair) -> String {
    key.der_bytes()
        .iter()
        .rev()
        .take(8)
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

fn common_name<'a>(certificate: &'a X509Certificate) -> &'a str {
    certificate
        .subject()
        .iter_common_name()
        .find_map(|name| name.as_str().ok())
        .unwrap_or_default()
}

fn hosts(certificate: &X509Certificate) -> Vec<String> {
    use std::net::IpAddr;
    use x509_parser::extensions::GeneralName;
    let host = |name: &GeneralName| match *name {
        GeneralName::DNSName(name) => Some(name.to_owned()),
        GeneralName::IPAddress(bytes) => {
            let short = <[u8; 4]>::try_from(bytes).map(IpAddr::from);
            short
                .or(<[u8; 16]>::try_from(bytes).map(IpAddr::from))
                .ok()
                .map(|address| address.to_string())
        }
        _ => None,
    };
    let names = certificate.subject_alternative_name().ok().flatten();
    names
        .iter()
        .flat_map(|names| &names.value.general_names)
        .filter_map(host)
        .collect()
}

/// Looks at a folder's certificate, if the authority signed it.
fn inspect<T>(
    folder: &Path,
    certificate: &str,
    authority: &str,
    look: impl FnOnce(&X509Certificate) -> Result<T>,
) -> Result<T> {
    let damaged = |name: &str| {
        Error::in_file(
            &folder.join(name),
            "this is not a certificate; copy it again",
        )
    };
    let own = parse_x509_pem(certificate.as_bytes())
        .map_err(|_| damaged(CERTIFICATE))?
        .1;
    let signer = parse_x509_pem(authority.as_bytes())
        .map_err(|_| damaged(AUTHORITY))?
        .1;
    let (own, signer) = (
        own.parse_x509().map_err(|_| damaged(CERTIFICATE))?,
        signer.parse_x509().map_err(|_| damaged(AUTHORITY))?,
    );
    if own.verify_signature(Some(signer.public_key())).is_err() {
        let message = format!(
            "this certificate is another deployment's: the authority in {AUTHORITY} did not sign it"
        );
        return Err(Error::in_file(&folder.join(CERTIFICATE), message));
    }
    look(&own)
}

/// What an agent needs for mutual TLS, as PEM.
#[derive(Clone)]
pub struct Credentials {
    /// The authority's certificate.
    pub authority: String,
    /// Its own.
    pub certificate: String,
    /// Its key.
    pub key: String,
}

impl Credentials {
    /// Reads a folder's, and checks what peers would refuse without a word. Also gives the days until it expires.
    pub fn read(folder: &Path, config: &Config) -> Result<(Self, i64)> {
        let read = |name: &str| read(folder, name);
        let own = Self {
            authority: read(AUTHORITY)?,
            certificate: read(CERTIFICATE)?,
            key: read(KEY)?,
        };
        let days = inspect(folder, &own.certificate, &own.authority, |certificate| {
            let (found, wanted) = (common_name(certificate), config.common_name(config.number));
            let (validity, now) = (certificate.validity(), Timestamp::now().as_second());
            let key = KeyPair::from_pem(&own.key).ok();
            let problem = if found != wanted {
                let whose = if found.ends_with(&format!(".{}.internal", config.deployment)) {
                    "agent"
                } else {
                    "deployment"
                };
                format!(
                    "this certificate is another {whose}'s: it names {found}, and `{}` is {wanted}",
                    config.name
                )
            } else if key
                .is_none_or(|key| key.subject_public_key_info() != certificate.public_key().raw)
            {
                format!("{KEY} is not the key of this certificate")
            } else if now > validity.not_after.timestamp() {
                format!(
                    "this certificate expired on {}; run `folkmoot deploy renew`",
                    validity.not_after
                )
            } else if now < validity.not_before.timestamp() {
                format!(
                    "this certificate is not valid before {}; set this host's clock",
                    validity.not_before
                )
            } else {
                return Ok((validity.not_after.timestamp() - now) / 86_400);
            };
            Err(Error::in_file(&folder.join(CERTIFICATE), problem))
        })?;
        Ok((own, days))
    }
}
