//! A certificate for a server on loopback, from an authority that signs nothing else.

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair, KeyUsagePurpose,
};

use crate::source::Diagnostic;

const AUTHORITY: &str = "kerf, for one operator";

/// All three in PEM.
pub struct ServerIdentity {
    pub authority: String,
    pub certificate: String,
    pub key: String,
}

impl ServerIdentity {
    pub fn generate() -> Result<Self, Diagnostic> {
        Self::sign()
            .map_err(|error| Diagnostic::error(format!("cannot make a certificate: {error}")))
    }

    fn sign() -> Result<Self, rcgen::Error> {
        let mut authority = CertificateParams::default();
        authority
            .distinguished_name
            .push(DnType::CommonName, AUTHORITY);
        authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        authority.key_usages = vec![KeyUsagePurpose::KeyCertSign];
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

        let mut server = CertificateParams::new(["127.0.0.1", "localhost"].map(String::from))?;
        server
            .distinguished_name
            .push(DnType::CommonName, "localhost");
        server.use_authority_key_identifier_extension = true;
        server.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        server.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        let key = KeyPair::generate()?;
        Ok(Self {
            authority: authority.pem(),
            certificate: server.signed_by(&key, &authority)?.pem(),
            key: key.serialize_pem(),
        })
    }
}

/// Whether this certificate came from [`ServerIdentity::generate`], in any run.
pub fn is_from_kerf(pem: &[u8]) -> bool {
    let Ok((_, pem)) = x509_parser::pem::parse_x509_pem(pem) else {
        return false;
    };
    pem.parse_x509().is_ok_and(|certificate| {
        let mut names = certificate.issuer().iter_common_name();
        names.any(|name| name.as_str() == Ok(AUTHORITY))
    })
}
