//! `x509_decode`: a certificate or a request, with the names and the numbers that Go gives its
//! fields.

use std::net::IpAddr;

use base64::Engine;
use num_bigint::BigUint;
use serde_json::{Value as Json, json};
use x509_parser::asn1_rs::Oid;
use x509_parser::prelude::*;
use x509_parser::public_key::PublicKey;

use super::call::Call;
use super::convert::BASE64;
use super::signature::Type::Text;
use super::signature::{Function, function};
use crate::expr::error::Result;
use crate::value::Value;

pub const FUNCTIONS: &[Function] = &[function("x509_decode", &[Text], decode)];

const KEY_ALGORITHMS: [(&str, u8); 3] = [
    ("1.2.840.113549.1.1.1", 1),
    ("1.2.840.10045.2.1", 3),
    ("1.3.101.112", 4),
];
const SIGNATURE_ALGORITHMS: [(&str, u8); 8] = [
    ("1.2.840.113549.1.1.5", 3),
    ("1.2.840.113549.1.1.11", 4),
    ("1.2.840.113549.1.1.12", 5),
    ("1.2.840.113549.1.1.13", 6),
    ("1.2.840.10045.4.3.2", 10),
    ("1.2.840.10045.4.3.3", 11),
    ("1.2.840.10045.4.3.4", 12),
    ("1.3.101.112", 16),
];

fn decode(call: &Call) -> Result<Value> {
    let invalid = || call.invalid(0, "a certificate or a certificate request in PEM form");
    let (_, block) = parse_x509_pem(call.text(0).as_bytes()).map_err(|_| invalid())?;
    let fields = if block.label.ends_with("REQUEST") {
        let (_, request) =
            X509CertificationRequest::from_der(&block.contents).map_err(|_| invalid())?;
        of_request(&request)
    } else {
        of_certificate(&block.parse_x509().map_err(|_| invalid())?)
    };
    Ok(fields.with(&["Raw"], BASE64.encode(&block.contents)))
}

/// Go writes an empty list as null.
fn list(items: impl IntoIterator<Item = impl Into<Json>>) -> Json {
    let items: Vec<Json> = items.into_iter().map(Into::into).collect();
    if items.is_empty() {
        Json::Null
    } else {
        items.into()
    }
}

fn numbers(oid: &Oid) -> Json {
    list(oid.iter().into_iter().flatten())
}

/// Go's number for an algorithm. It has 0 for one that it does not know.
fn code(table: &[(&str, u8)], algorithm: &AlgorithmIdentifier) -> u8 {
    let id = algorithm.algorithm.to_id_string();
    table
        .iter()
        .find(|(known, _)| *known == id)
        .map_or(0, |(_, code)| *code)
}

fn name(name: &X509Name) -> Json {
    // The attributes of a name have the identifiers 2.5.4.N, and 0x55 encodes the 2.5.
    let all = |last: u8| {
        let wanted = name
            .iter_attributes()
            .filter(move |attribute| attribute.attr_type().as_bytes() == [0x55, 4, last]);
        wanted.filter_map(|attribute| attribute.as_str().ok())
    };
    let names = name
        .iter_attributes()
        .map(|it| json!({"Type": numbers(it.attr_type()), "Value": it.as_str().ok()}));
    json!({
        "CommonName": all(3).last().unwrap_or_default(),
        "SerialNumber": all(5).last().unwrap_or_default(),
        "Country": list(all(6)),
        "Locality": list(all(7)),
        "Province": list(all(8)),
        "StreetAddress": list(all(9)),
        "Organization": list(all(10)),
        "OrganizationalUnit": list(all(11)),
        "PostalCode": list(all(17)),
        "Names": list(names),
        "ExtraNames": null,
    })
}

/// What a certificate and a request share.
fn common(
    subject: &X509Name,
    key: &SubjectPublicKeyInfo,
    extensions: &[X509Extension],
    signature_algorithm: &AlgorithmIdentifier,
    signature: &[u8],
) -> Value {
    let public_key = match key.parsed() {
        Ok(PublicKey::RSA(rsa)) => json!({
            "N": BigUint::from_bytes_be(rsa.modulus).to_string(),
            "E": rsa.try_exponent().ok(),
        }),
        _ => Json::Null,
    };
    let raw_extensions = extensions.iter().map(|extension| {
        json!({
            "Id": numbers(&extension.oid),
            "Critical": extension.critical,
            "Value": BASE64.encode(extension.value),
        })
    });
    let fields = Value::from(json!({
        "Subject": name(subject),
        "RawSubject": BASE64.encode(subject.as_raw()),
        "RawSubjectPublicKeyInfo": BASE64.encode(key.raw),
        "PublicKey": public_key,
        "PublicKeyAlgorithm": code(&KEY_ALGORITHMS, &key.algorithm),
        "Signature": BASE64.encode(signature),
        "SignatureAlgorithm": code(&SIGNATURE_ALGORITHMS, signature_algorithm),
        "Extensions": list(raw_extensions),
        "ExtraExtensions": null,
    }));
    fields.merged(&alternative_names(extensions))
}

fn alternative_names(extensions: &[X509Extension]) -> Value {
    let mut hosts = Vec::new();
    let mut emails = Vec::new();
    let mut addresses = Vec::new();
    let mut uris = Vec::new();
    for extension in extensions {
        let ParsedExtension::SubjectAlternativeName(names) = extension.parsed_extension() else {
            continue;
        };
        for name in &names.general_names {
            match name {
                GeneralName::DNSName(host) => hosts.push(*host),
                GeneralName::RFC822Name(email) => emails.push(*email),
                GeneralName::IPAddress(bytes) => addresses.extend(address(bytes)),
                GeneralName::URI(written) => uris.extend(uri(written)),
                _ => {}
            }
        }
    }
    Value::from(json!({
        "DNSNames": list(hosts),
        "EmailAddresses": list(emails),
        "IPAddresses": list(addresses),
        "URIs": list(uris),
    }))
}

fn address(bytes: &[u8]) -> Option<String> {
    let address = match <[u8; 4]>::try_from(bytes) {
        Ok(v4) => IpAddr::from(v4),
        Err(_) => IpAddr::from(<[u8; 16]>::try_from(bytes).ok()?),
    };
    Some(address.to_string())
}

fn uri(written: &str) -> Option<Json> {
    let url = url::Url::parse(written).ok()?;
    let (path, opaque) = if url.cannot_be_a_base() {
        ("", url.path())
    } else {
        (url.path(), "")
    };
    let query = url.query().unwrap_or_default();
    let fragment = url.fragment().unwrap_or_default();
    Some(json!({
        "Scheme": url.scheme(),
        "Host": url.authority(),
        "Path": path,
        "Opaque": opaque,
        "RawQuery": query,
        "Fragment": fragment,
    }))
}

fn of_request(request: &X509CertificationRequest) -> Value {
    let info = &request.certification_request_info;
    let mut extensions = Vec::new();
    for attribute in info.iter_attributes() {
        if let ParsedCriAttribute::ExtensionRequest(asked) = attribute.parsed_attribute() {
            extensions.extend_from_slice(&asked.extensions);
        }
    }
    let own =
        json!({"Version": info.version.0, "RawTBSCertificateRequest": BASE64.encode(info.raw)});
    common(
        &info.subject,
        &info.subject_pki,
        &extensions,
        &request.signature_algorithm,
        &request.signature_value.data,
    )
    .merged(&own.into())
}

fn of_certificate(certificate: &X509Certificate) -> Value {
    let time = |time: ASN1Time| {
        jiff::Timestamp::from_second(time.timestamp())
            .ok()
            .map(|time| time.to_string())
    };
    let mut own = json!({
        "Version": certificate.version.0 + 1,
        "SerialNumber": serde_json::from_str::<Json>(&certificate.serial.to_string()).ok(),
        "Issuer": name(&certificate.issuer),
        "RawIssuer": BASE64.encode(certificate.issuer.as_raw()),
        "RawTBSCertificate": BASE64.encode(certificate.tbs_certificate.as_ref()),
        "NotBefore": time(certificate.validity.not_before),
        "NotAfter": time(certificate.validity.not_after),
        "BasicConstraintsValid": false,
        "IsCA": false,
        "MaxPathLen": 0,
        "MaxPathLenZero": false,
        "KeyUsage": 0,
        "ExtKeyUsage": null,
        "SubjectKeyId": null,
        "AuthorityKeyId": null,
    });
    for extension in certificate.extensions() {
        match extension.parsed_extension() {
            ParsedExtension::BasicConstraints(constraints) => {
                own["BasicConstraintsValid"] = json!(true);
                own["IsCA"] = json!(constraints.ca);
                own["MaxPathLen"] = json!(constraints.path_len_constraint.map_or(-1, i64::from));
                own["MaxPathLenZero"] = json!(constraints.path_len_constraint == Some(0));
            }
            ParsedExtension::KeyUsage(usage) => own["KeyUsage"] = json!(usage.flags),
            ParsedExtension::ExtendedKeyUsage(it) => {
                let usages = [
                    (it.any, 0),
                    (it.server_auth, 1),
                    (it.client_auth, 2),
                    (it.code_signing, 3),
                    (it.email_protection, 4),
                    (it.time_stamping, 8),
                    (it.ocsp_signing, 9),
                ];
                own["ExtKeyUsage"] = list(
                    usages
                        .into_iter()
                        .filter(|(is_set, _)| *is_set)
                        .map(|(_, code)| code),
                );
            }
            ParsedExtension::SubjectKeyIdentifier(id) => {
                own["SubjectKeyId"] = json!(BASE64.encode(id.0))
            }
            ParsedExtension::AuthorityKeyIdentifier(it) => {
                own["AuthorityKeyId"] =
                    json!(it.key_identifier.as_ref().map(|id| BASE64.encode(id.0)))
            }
            _ => {}
        }
    }

    common(
        &certificate.subject,
        &certificate.subject_pki,
        certificate.extensions(),
        &certificate.signature_algorithm,
        &certificate.signature_value.data,
    )
    .merged(&own.into())
}
