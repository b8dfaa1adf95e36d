//! Kubernetes' CEL libraries for URLs, IP addresses and CIDR ranges.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr};

use cel::Value as Cel;
use ipnet::IpNet;
use url::Url;

use super::convert::{as_typed, list, map, typed};
use super::text;
use crate::expr::error::{ExprError, Result};

const URL: &str = "kubernetes.URL";
const IP: &str = "net.IP";
const CIDR: &str = "net.CIDR";

pub const NAMES: &[&str] = &[
    "url",
    "isURL",
    ".getScheme",
    ".getHost",
    ".getHostname",
    ".getPort",
    ".getEscapedPath",
    ".getQuery",
    "ip",
    "isIP",
    "ip.isCanonical",
    ".family",
    ".isUnspecified",
    ".isLoopback",
    ".isLinkLocalMulticast",
    ".isLinkLocalUnicast",
    ".isGlobalUnicast",
    "cidr",
    "isCIDR",
    ".containsIP",
    ".containsCIDR",
    ".ip",
    ".masked",
    ".prefixLength",
];

/// An absolute URL, or an absolute path.
pub fn read_url(written: &str) -> Option<Url> {
    // The `url` crate would trim the space, and Kubernetes refuses it.
    if written.starts_with(' ') {
        return None;
    }
    let whole = if written.starts_with('/') {
        format!("path://host{written}")
    } else {
        written.to_owned()
    };
    Url::parse(&whole).ok()
}

/// Kubernetes refuses an IPv4 address that is written as an IPv6 one.
fn is_plain(address: &IpAddr) -> bool {
    *address == address.to_canonical()
}

fn read_ip(written: &str) -> Result<IpAddr> {
    written
        .parse()
        .ok()
        .filter(is_plain)
        .ok_or_else(|| ExprError::new("this is not an IP address"))
}

fn read_cidr(written: &str) -> Result<IpNet> {
    let range = written.split_once('/').and_then(|(address, length)| {
        IpNet::new(read_ip(address).ok()?, length.parse().ok()?).ok()
    });
    range.ok_or_else(|| ExprError::new("this is not a CIDR range"))
}

fn text_of<'a>(name: &str, value: &'a Cel) -> Option<&'a str> {
    as_typed(value)
        .filter(|typed| typed.name == name)
        .map(|typed| typed.text.as_str())
}

/// The text of a plain string, or of a value of the type `name`.
fn or_text<'a>(name: &str, value: &'a Cel) -> Option<&'a str> {
    if let Cel::String(text) = value {
        Some(text)
    } else {
        text_of(name, value)
    }
}

/// `None` if no function here takes these arguments.
pub fn call(name: &str, arguments: &[Cel]) -> Option<Result<Cel>> {
    let range = |value| read_cidr(text_of(CIDR, value)?).ok();
    Some(match (name, arguments) {
        ("url", [Cel::String(written)]) => read_url(written)
            .map(|_| typed(URL, written))
            .ok_or_else(|| ExprError::new("this is not a URL")),
        ("isURL", [Cel::String(written)]) => Ok(read_url(written).is_some().into()),
        ("ip", [Cel::String(written)]) => read_ip(written).map(|address| typed(IP, address)),
        ("isIP", [Cel::String(written)]) => Ok(read_ip(written).is_ok().into()),
        ("ip.isCanonical", [Cel::String(written)]) => {
            read_ip(written).map(|address| (address.to_string() == **written).into())
        }
        ("cidr", [Cel::String(written)]) => read_cidr(written).map(|range| typed(CIDR, range)),
        ("isCIDR", [Cel::String(written)]) => Ok(read_cidr(written).is_ok().into()),
        (".containsIP", [outer, inner]) => {
            let outer = range(outer)?;
            read_ip(or_text(IP, inner)?).map(|inner| outer.contains(&inner).into())
        }
        (".containsCIDR", [outer, inner]) => {
            let outer = range(outer)?;
            read_cidr(or_text(CIDR, inner)?).map(|inner| outer.contains(&inner).into())
        }
        (".ip", [value]) => Ok(typed(IP, range(value)?.addr())),
        (".masked", [value]) => Ok(typed(CIDR, range(value)?.trunc())),
        (".prefixLength", [value]) => Ok(Cel::Int(range(value)?.prefix_len().into())),
        (_, [value]) => match text_of(URL, value) {
            Some(url) => Ok(of_url(name, url)?),
            None => Ok(of_address(name, read_ip(text_of(IP, value)?).ok()?)?),
        },
        _ => return None,
    })
}

fn of_address(name: &str, address: IpAddr) -> Option<Cel> {
    let is_link_local = match address {
        IpAddr::V4(v4) => v4.is_link_local(),
        IpAddr::V6(v6) => v6.is_unicast_link_local(),
    };
    let is_local_multicast = match address {
        IpAddr::V4(v4) => v4.octets()[..3] == [224, 0, 0],
        IpAddr::V6(v6) => v6.segments()[0] & 0xff0f == 0xff02,
    };
    let is_broadcast = address == Ipv4Addr::BROADCAST;
    let is_special = address.is_unspecified()
        || address.is_loopback()
        || address.is_multicast()
        || is_link_local
        || is_broadcast;
    Some(match name {
        ".family" => Cel::Int(if address.is_ipv4() { 4 } else { 6 }),
        ".isUnspecified" => address.is_unspecified().into(),
        ".isLoopback" => address.is_loopback().into(),
        ".isLinkLocalMulticast" => is_local_multicast.into(),
        ".isLinkLocalUnicast" => is_link_local.into(),
        ".isGlobalUnicast" => (!is_special).into(),
        _ => return None,
    })
}

/// Host and path are taken as written, since the `url` crate drops a usual port and adds a slash.
fn of_url(name: &str, written: &str) -> Option<Cel> {
    let url = read_url(written)?;
    let is_path = written.starts_with('/');
    let after_scheme = match written.split_once("://") {
        Some((_, rest)) if !is_path => rest,
        _ => "",
    };
    let authority_length = after_scheme
        .find(['/', '?', '#'])
        .unwrap_or(after_scheme.len());
    let (authority, path) = after_scheme.split_at(authority_length);
    let host = authority.rsplit('@').next().unwrap_or_default();
    let (hostname, port) = host
        .rsplit_once(':')
        .filter(|(_, port)| !port.contains(']'))
        .unwrap_or((host, ""));
    Some(match name {
        ".getScheme" if is_path => text(""),
        ".getScheme" => text(url.scheme()),
        ".getHost" => text(host),
        ".getHostname" => text(hostname.trim_matches(['[', ']'])),
        ".getPort" => text(port),
        ".getEscapedPath" if is_path || path.starts_with('/') => text(url.path()),
        ".getEscapedPath" => text(""),
        ".getQuery" => {
            let mut query: BTreeMap<String, Vec<Cel>> = BTreeMap::new();
            for (key, value) in url.query_pairs() {
                query.entry(key.into_owned()).or_default().push(text(value));
            }
            map(query.into_iter().map(|(key, values)| (key, list(values))))
        }
        _ => return None,
    })
}
