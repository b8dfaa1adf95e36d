//! How a test tells the simulated node its rules: lines of JSON over a loopback connection.
//!
//! Rules last as long as their connection, so a run that is killed leaves none behind on a kept
//! cluster. The port and a token are in an annotation of the Node, which only the cluster's users
//! can read.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ring::rand::{SecureRandom, SystemRandom};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Mutex, RwLock, watch};

use super::rules::{Client, Rule, Rules};
use crate::value::Value;

pub const ANNOTATION: &str = "kerf/control";
const ACCEPTED: &str = "accepted\n";
const LONGEST_LINE: u64 = 64 << 10;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Address {
    port: u16,
    token: String,
}

#[derive(Serialize, Deserialize)]
struct Message {
    token: String,
    rule: Rule,
}

/// The rules of one test. They are withdrawn when this is dropped.
#[derive(Default)]
pub struct Fates(Mutex<HashMap<Address, BufReader<TcpStream>>>);

impl Fates {
    /// Returns once the rule is in force on the node, which is given as its Node object.
    pub async fn set(&self, node: &Value, rule: Rule) -> io::Result<()> {
        let annotation = node["metadata"]["annotations"][ANNOTATION].text();
        let address: Address = serde_json::from_str(annotation)?;
        let message = Message {
            token: address.token.clone(),
            rule,
        };
        let mut connections = self.0.lock().await;
        let connection = match connections.entry(address) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(new) => {
                let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, new.key().port)).await?;
                new.insert(BufReader::new(stream))
            }
        };
        let line = serde_json::to_string(&message)? + "\n";
        connection.write_all(line.as_bytes()).await?;
        if read_line(connection).await? == ACCEPTED {
            Ok(())
        } else {
            Err(io::Error::other("it refused the rule"))
        }
    }

    pub async fn withdraw(&self) {
        self.0.lock().await.clear();
    }
}

/// What the node's connections share with its Pods' tasks.
#[derive(Default)]
pub struct RuleBook {
    pub rules: watch::Sender<Rules>,
    /// A task holds it for reading from when it consults the rules until its write is answered.
    pub in_use: RwLock<()>,
}

/// The node's end.
pub struct Listener {
    socket: TcpListener,
    pub address: Address,
}

impl Listener {
    pub async fn bind() -> io::Result<Self> {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let mut random = [0; 24];
        SystemRandom::new()
            .fill(&mut random)
            .map_err(|_| io::Error::other("the system gives no random numbers"))?;
        let address = Address {
            port: socket.local_addr()?.port(),
            token: BASE64_URL_SAFE_NO_PAD.encode(random),
        };
        Ok(Self { socket, address })
    }

    /// Keeps the rules current. It ends only with an error.
    pub async fn serve(self, book: Arc<RuleBook>) -> io::Error {
        let mut accepted = 0;
        loop {
            let stream = match self.socket.accept().await {
                Ok((stream, _)) => stream,
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => continue,
                Err(error) => return error,
            };
            accepted += 1;
            let client = Client(accepted);
            let token = self.address.token.clone();
            let book = book.clone();
            tokio::spawn(async move {
                // However the connection ends, its rules go.
                let _ = take_rules(stream, client, &token, &book).await;
                book.rules.send_modify(|rules| rules.withdraw(client));
            });
        }
    }
}

async fn take_rules(
    stream: TcpStream,
    client: Client,
    token: &str,
    book: &RuleBook,
) -> io::Result<()> {
    let mut connection = BufReader::new(stream);
    loop {
        let message: Message = serde_json::from_str(&read_line(&mut connection).await?)?;
        if message.token != token {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        if !book
            .rules
            .send_if_modified(|rules| rules.add(client, message.rule).is_ok())
        {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        // No write that follows an older rule may land after the test has gone on.
        drop(book.in_use.write().await);
        connection.write_all(ACCEPTED.as_bytes()).await?;
    }
}

async fn read_line(connection: &mut BufReader<TcpStream>) -> io::Result<String> {
    let mut line = String::new();
    connection.take(LONGEST_LINE).read_line(&mut line).await?;
    Ok(line)
}
