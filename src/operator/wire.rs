//! Reads as much of a body as the proxy needs, whether it is JSON or Kubernetes' protobuf, and
//! finds the ends of a watch's events.
//!
//! The field numbers are those of `k8s.io/apimachinery`, which can never change.

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::{Bytes, BytesMut};
use serde::Deserialize;

use crate::value::{Map, Value, value};

/// What every body in protobuf starts with.
const MAGIC: &[u8] = b"k8s\0";
const EXPIRED: &str = "too old resource version";

/// JSON whole. Of protobuf: the kind, the identity, the state of deletion, a Status's reason and
/// message, a deletion's precondition, and a Secret's data. Null for anything else.
pub fn outline(body: &[u8]) -> Value {
    match body.strip_prefix(MAGIC) {
        Some(envelope) => outline_protobuf(Message(envelope)),
        None => serde_json::from_slice(body).unwrap_or_default(),
    }
}

fn outline_protobuf(envelope: Message<'_>) -> Value {
    let kind = envelope.child(1).text(2).unwrap_or_default();
    let object = envelope.child(2);
    let fields = match kind {
        "Status" => value!({"message": object.text(3), "reason": object.text(4)}),
        "DeleteOptions" => value!({"preconditions": {"resourceVersion": object.child(2).text(2)}}),
        _ if kind.ends_with("List") => {
            value!({"metadata": {"resourceVersion": object.child(1).text(2)}})
        }
        "Secret" => outline_metadata(object.child(1))
            .with(
                &["data"],
                object.map(2, |bytes| BASE64_STANDARD.encode(bytes)),
            )
            .with(
                &["stringData"],
                object.map(4, |bytes| String::from_utf8_lossy(bytes).into_owned()),
            ),
        _ => outline_metadata(object.child(1)),
    };
    fields.with(&["kind"], kind)
}

fn outline_metadata(metadata: Message<'_>) -> Value {
    let finalizers: Vec<_> = metadata.all(14).map(String::from_utf8_lossy).collect();
    value!({"metadata": {
        "name": metadata.text(1),
        "generateName": metadata.text(2),
        "uid": metadata.text(5),
        "resourceVersion": metadata.text(6),
        "deletionTimestamp": metadata.all(9).next().map(|time| Message(time).number(1)),
        "deletionGracePeriodSeconds": metadata.number(10),
        "finalizers": finalizers,
    }})
}

#[derive(Deserialize)]
struct Versioned {
    metadata: Version,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    resource_version: String,
}

/// The `resourceVersion` of an object or a list, without building the rest of it.
pub fn revision(body: &[u8]) -> Option<u64> {
    if body.starts_with(MAGIC) {
        return outline(body)["metadata"]["resourceVersion"]
            .text()
            .parse()
            .ok();
    }
    let object: Versioned = serde_json::from_slice(body).ok()?;
    object.metadata.resource_version.parse().ok()
}

/// The body of an error, as an API server writes it.
pub fn status(code: u16, reason: &str, message: &str) -> Value {
    value!({
        "apiVersion": "v1", "kind": "Status", "metadata": {},
        "status": "Failure", "code": code, "reason": reason, "message": message,
    })
}

/// How the events of a watch are set apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    /// JSON, an event on each line.
    Lines,
    /// Protobuf, each event after four bytes that give its length.
    LengthPrefixed,
    /// JSON, an event in each frame.
    WebSocket,
    /// An encoding such as CBOR, which is passed on as it arrives.
    Unknown,
}

impl Framing {
    pub fn of(content_type: &str) -> Self {
        if content_type.starts_with("application/json") {
            Self::Lines
        } else if content_type.starts_with("application/vnd.kubernetes.protobuf") {
            Self::LengthPrefixed
        } else {
            Self::Unknown
        }
    }

    /// Takes the first event off the buffer, once all of it is there.
    pub fn split(self, buffer: &mut BytesMut) -> Option<Bytes> {
        let length = match self {
            Self::Lines => buffer.iter().position(|byte| *byte == b'\n')? + 1,
            Self::LengthPrefixed => 4 + big_endian(buffer.get(..4)?),
            Self::WebSocket => websocket_payload(buffer)?.end,
            Self::Unknown => buffer.len().max(1),
        };
        (length <= buffer.len()).then(|| buffer.split_to(length).freeze())
    }

    /// The `resourceVersion` of the object in what [`Self::split`] gave.
    pub fn revision(self, frame: &[u8]) -> Option<u64> {
        #[derive(Deserialize)]
        struct Event {
            object: Versioned,
        }
        let json = match self {
            Self::Lines => frame,
            Self::WebSocket => frame.get(websocket_payload(frame)?)?,
            Self::LengthPrefixed => {
                return revision(Message(frame.get(4..)?).child(2).child(1).0);
            }
            Self::Unknown => return None,
        };
        let event: Event = serde_json::from_slice(json).ok()?;
        event.object.metadata.resource_version.parse().ok()
    }

    /// The last bytes of a watch that the server ends with 410.
    pub fn expiry(self) -> Option<Bytes> {
        let event = value!({"type": "ERROR"}).with(&["object"], status(410, "Expired", EXPIRED));
        let json = format!("{event}\n").into_bytes();
        let bytes = match self {
            Self::Lines => json,
            Self::LengthPrefixed => {
                let event = protobuf_expiry();
                [&(event.len() as u32).to_be_bytes()[..], &event].concat()
            }
            Self::WebSocket => {
                const TEXT_WITH_TWO_BYTES_OF_LENGTH: [u8; 2] = [0x81, 126];
                const NORMAL_CLOSURE: [u8; 4] = [0x88, 2, 0x03, 0xe8];
                let length = (json.len() as u16).to_be_bytes();
                [
                    &TEXT_WITH_TWO_BYTES_OF_LENGTH[..],
                    &length,
                    &json,
                    &NORMAL_CLOSURE,
                ]
                .concat()
            }
            Self::Unknown => return None,
        };
        Some(bytes.into())
    }
}

fn protobuf_expiry() -> Vec<u8> {
    let code = [vec![6 << 3], varint(410)].concat();
    let status = [
        field(2, b"Failure"),
        field(3, EXPIRED.as_bytes()),
        field(4, b"Expired"),
        code,
    ];
    let type_meta = [field(1, b"v1"), field(2, b"Status")].concat();
    let object = [
        MAGIC.to_vec(),
        field(1, &type_meta),
        field(2, &status.concat()),
    ]
    .concat();
    [field(1, b"ERROR"), field(2, &field(1, &object))].concat()
}

fn field(number: u8, bytes: &[u8]) -> Vec<u8> {
    [&[number << 3 | 2][..], &varint(bytes.len()), bytes].concat()
}

fn varint(mut number: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
    bytes
}

fn big_endian(bytes: &[u8]) -> usize {
    bytes
        .iter()
        .fold(0, |number, byte| number << 8 | usize::from(*byte))
}

/// Where the payload of a server's frame lies, once its header is there.
fn websocket_payload(frame: &[u8]) -> Option<std::ops::Range<usize>> {
    let (start, length) = match frame.get(1)? & 0x7f {
        126 => (4_usize, big_endian(frame.get(2..4)?)),
        127 => (10, big_endian(frame.get(2..10)?)),
        length => (2, usize::from(length)),
    };
    Some(start..start.checked_add(length)?)
}

/// A message in protobuf. One that is damaged reads as if it ended there.
#[derive(Clone, Copy)]
struct Message<'a>(&'a [u8]);

enum Field<'a> {
    Number(u64),
    Bytes(&'a [u8]),
}

impl<'a> Message<'a> {
    fn take_varint(&mut self) -> Option<u64> {
        let last = self.0.iter().take(10).position(|byte| byte & 0x80 == 0)?;
        let digits = self.take_bytes(last + 1)?.iter().rev();
        Some(digits.fold(0, |number, byte| number << 7 | u64::from(byte & 0x7f)))
    }

    fn take_bytes(&mut self, length: usize) -> Option<&'a [u8]> {
        let (bytes, rest) = self.0.split_at_checked(length)?;
        self.0 = rest;
        Some(bytes)
    }

    fn take_field(&mut self) -> Option<(u64, Field<'a>)> {
        let key = self.take_varint()?;
        let field = match key & 7 {
            0 => Field::Number(self.take_varint()?),
            1 => Field::Bytes(self.take_bytes(8)?),
            2 => {
                let length = self.take_varint()?.try_into().ok()?;
                Field::Bytes(self.take_bytes(length)?)
            }
            5 => Field::Bytes(self.take_bytes(4)?),
            _ => return None,
        };
        Some((key >> 3, field))
    }

    fn fields(mut self, number: u64) -> impl Iterator<Item = Field<'a>> {
        std::iter::from_fn(move || self.take_field())
            .filter(move |(found, _)| *found == number)
            .map(|(_, field)| field)
    }

    fn all(self, number: u64) -> impl Iterator<Item = &'a [u8]> {
        self.fields(number).filter_map(|field| match field {
            Field::Bytes(bytes) => Some(bytes),
            Field::Number(_) => None,
        })
    }

    fn number(self, number: u64) -> Option<u64> {
        match self.fields(number).next()? {
            Field::Number(found) => Some(found),
            Field::Bytes(_) => None,
        }
    }

    fn child(self, number: u64) -> Self {
        Self(self.all(number).next().unwrap_or_default())
    }

    /// Go writes empty text where JSON would leave the field out.
    fn text(self, number: u64) -> Option<&'a str> {
        let text = std::str::from_utf8(self.child(number).0).ok()?;
        (!text.is_empty()).then_some(text)
    }

    fn map(self, number: u64, spell: impl Fn(&[u8]) -> String) -> Map {
        let entries = self.all(number).map(Message);
        entries
            .filter_map(|entry| Some((entry.text(1)?, spell(entry.child(2).0).into())))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const FRAMINGS: [Framing; 3] = [Framing::Lines, Framing::LengthPrefixed, Framing::WebSocket];

    fn secret() -> Vec<u8> {
        let metadata = [
            field(1, b"login"),
            field(2, b""),
            field(6, b"4711"),
            field(14, b"a/b"),
        ];
        let data = [field(1, b"password"), field(2, b"hunter2")];
        let object = [field(1, &metadata.concat()), field(2, &data.concat())].concat();
        let type_meta = [field(1, b"v1"), field(2, b"Secret")].concat();
        [MAGIC.to_vec(), field(1, &type_meta), field(2, &object)].concat()
    }

    #[test]
    fn protobuf_gives_the_identity_and_the_data_of_a_secret() {
        let outline = outline(&secret());
        assert_eq!(outline["metadata"]["name"].text(), "login");
        assert!(outline["metadata"]["generateName"].is_null());
        assert_eq!(outline["metadata"]["finalizers"], value!(["a/b"]));
        assert_eq!(outline["data"], value!({"password": "aHVudGVyMg=="}));
        assert_eq!(revision(&secret()), Some(4711));
    }

    #[test]
    fn the_revision_of_an_event_is_found_in_each_framing() {
        let json = br#"{"type":"ADDED","object":{"metadata":{"resourceVersion":"4711"}}}"#;
        let event = [field(1, b"ADDED"), field(2, &field(1, &secret()))].concat();
        let frames = [
            [&json[..], b"\n"].concat(),
            [&(event.len() as u32).to_be_bytes()[..], &event].concat(),
            [&[0x81, json.len() as u8][..], json].concat(),
        ];
        for (framing, frame) in FRAMINGS.into_iter().zip(frames) {
            let mut buffer = BytesMut::from(&frame[..frame.len() - 1]);
            assert_eq!(framing.split(&mut buffer), None, "{framing:?}");
            buffer.extend_from_slice(&[frame[frame.len() - 1], b'{']);
            let whole = framing.split(&mut buffer).unwrap();
            assert_eq!(framing.revision(&whole), Some(4711), "{framing:?}");
            assert_eq!(&buffer[..], b"{");
        }
    }

    #[test]
    fn an_expiry_in_protobuf_holds_a_status() {
        let frame = Framing::LengthPrefixed.expiry().unwrap();
        let status = outline(Message(&frame[4..]).child(2).child(1).0);
        assert_eq!(status["reason"].text(), "Expired");
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn no_damage_makes_it_panic(at in 0..64_usize, byte: u8, length in 0..80_usize) {
            let mut body = secret();
            let at = at % body.len();
            body[at] = byte;
            body.truncate(length);
            outline(&body);
            for framing in FRAMINGS {
                framing.revision(&body);
                framing.split(&mut BytesMut::from(&body[..]));
            }
        }
    }
}
