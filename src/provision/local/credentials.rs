//! Fresh keys and certificates for one control plane, and its kubeconfigs.
//!
//! etcd has an authority of its own, so that a certificate that the cluster signs for someone does
//! not open etcd.

use base64::prelude::{BASE64_STANDARD, Engine};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType,
    ExtendedKeyUsagePurpose, IsCa, KeyPair, KeyUsagePurpose,
};
use serde_json::json;

/// The names under which the API server is known, on this machine and inside the cluster.
const SERVER_NAMES: [&str; 7] = [
    "127.0.0.1",
    "localhost",
    "10.96.0.1",
    "kubernetes",
    "kubernetes.default",
    "kubernetes.default.svc",
    "kubernetes.default.svc.cluster.local",
];

/// The files of a control plane called `name` whose API server is at `server`, as names and
/// contents.
pub fn files(name: &str, server: &str) -> Result<Vec<(String, String)>, rcgen::Error> {
    let cluster = Authority::new(name)?;
    let etcd = Authority::new("etcd")?;
    let front = Authority::new("front-proxy")?;
    let accounts = KeyPair::generate()?;
    let kubeconfig = |user: &str| -> Result<String, rcgen::Error> {
        Ok(kubeconfig(
            name,
            server,
            &cluster,
            &cluster.issue(user, Some("system:masters"), &[])?,
        ))
    };
    let mut files = vec![
        ("kubeconfig".to_owned(), kubeconfig("kerf-admin")?),
        (
            "controllers.kubeconfig".to_owned(),
            kubeconfig("system:kube-controller-manager")?,
        ),
        ("ca.crt".to_owned(), cluster.0.pem()),
        ("ca.key".to_owned(), cluster.0.key().serialize_pem()),
        ("etcd-ca.crt".to_owned(), etcd.0.pem()),
        ("front-proxy-ca.crt".to_owned(), front.0.pem()),
        ("accounts.key".to_owned(), accounts.serialize_pem()),
        ("accounts.pub".to_owned(), accounts.public_key_pem()),
    ];
    for (name, authority, hosts) in [
        ("apiserver", &cluster, &SERVER_NAMES[..]),
        ("etcd", &etcd, &SERVER_NAMES[..2]),
        ("front-proxy", &front, &[][..]),
    ] {
        let Identity { certificate, key } =
            authority.issue(&format!("kerf-{name}"), None, hosts)?;
        files.extend([
            (format!("{name}.crt"), certificate),
            (format!("{name}.key"), key),
        ]);
    }
    Ok(files)
}

fn kubeconfig(name: &str, server: &str, authority: &Authority, user: &Identity) -> String {
    let data = |pem: &str| BASE64_STANDARD.encode(pem);
    let config = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name,
        "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
        "clusters": [{
            "name": name,
            "cluster": {"server": server, "certificate-authority-data": data(&authority.0.pem())},
        }],
        "users": [{
            "name": name,
            "user": {"client-certificate-data": data(&user.certificate), "client-key-data": data(&user.key)},
        }],
    });
    crate::yaml::to_string(&config.into())
}

struct Authority(CertifiedIssuer<'static, KeyPair>);

/// Both in PEM.
struct Identity {
    certificate: String,
    key: String,
}

impl Authority {
    fn new(name: &str) -> Result<Self, rcgen::Error> {
        let mut params = subject(&format!("{name}-ca"), None, &[])?;
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.key_usages.push(KeyUsagePurpose::KeyCertSign);
        CertifiedIssuer::self_signed(params, KeyPair::generate()?).map(Self)
    }

    /// A client's certificate, which with `hosts` is also a server's.
    fn issue(
        &self,
        user: &str,
        group: Option<&str>,
        hosts: &[&str],
    ) -> Result<Identity, rcgen::Error> {
        let mut params = subject(user, group, hosts)?;
        let key = KeyPair::generate()?;
        params.use_authority_key_identifier_extension = true;
        params
            .extended_key_usages
            .push(ExtendedKeyUsagePurpose::ClientAuth);
        if !hosts.is_empty() {
            params
                .extended_key_usages
                .push(ExtendedKeyUsagePurpose::ServerAuth);
        }
        Ok(Identity {
            certificate: params.signed_by(&key, &self.0)?.pem(),
            key: key.serialize_pem(),
        })
    }
}

fn subject(
    name: &str,
    group: Option<&str>,
    hosts: &[&str],
) -> Result<CertificateParams, rcgen::Error> {
    let mut params = CertificateParams::new(
        hosts
            .iter()
            .map(|&host| host.to_owned())
            .collect::<Vec<_>>(),
    )?;
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, name);
    if let Some(group) = group {
        params
            .distinguished_name
            .push(DnType::OrganizationName, group);
    }
    params.key_usages.push(KeyUsagePurpose::DigitalSignature);
    // macOS refuses a server's certificate that is valid for more than 825 days.
    let year = i32::from(
        jiff::Timestamp::now()
            .to_zoned(jiff::tz::TimeZone::UTC)
            .year(),
    );
    params.not_before = rcgen::date_time_ymd(year - 1, 12, 1);
    params.not_after = rcgen::date_time_ymd(year + 2, 1, 1);
    Ok(params)
}
