//! Passes on the events of a watch, whole and in order, and holds them back while a fault says so.

use std::io;
use std::sync::Arc;

use bytes::{Bytes, BytesMut};
use futures::stream::BoxStream;
use futures::{Stream, StreamExt, TryStreamExt};
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use super::traffic::{Hold, Traffic};
use crate::operator::wire::Framing;

type Chunks = BoxStream<'static, io::Result<Bytes>>;

struct Events {
    traffic: Arc<Traffic>,
    /// With its group.
    resource: String,
    framing: Framing,
    /// `None` once it has ended.
    upstream: Option<Chunks>,
    buffer: BytesMut,
    holds: watch::Receiver<Vec<Hold>>,
}

pub fn events(
    traffic: Arc<Traffic>,
    resource: String,
    framing: Framing,
    upstream: Chunks,
) -> impl Stream<Item = io::Result<Bytes>> + Send {
    let events = Events {
        holds: traffic.holds(),
        traffic,
        resource,
        framing,
        upstream: Some(upstream),
        buffer: BytesMut::new(),
    };
    futures::stream::try_unfold(events, |mut events| async move {
        Ok(events.next().await?.map(|frame| (frame, events)))
    })
}

impl Events {
    async fn next(&mut self) -> io::Result<Option<Bytes>> {
        loop {
            if self.upstream.is_some() && self.sit_out_holds().await {
                self.upstream = None;
                self.traffic.note_expiry(&self.resource);
                return Ok(self.framing.expiry());
            }
            let Some(upstream) = &mut self.upstream else {
                return Ok(None);
            };
            if let Some(frame) = self.framing.split(&mut self.buffer) {
                if let Some(revision) = self.framing.revision(&frame) {
                    self.traffic.note_revision(&self.resource, revision);
                }
                return Ok(Some(frame));
            }
            tokio::select! {
                chunk = upstream.try_next() => match chunk? {
                    Some(chunk) => self.buffer.extend_from_slice(&chunk),
                    None => self.upstream = None,
                },
                _ = self.holds.changed() => {}
            }
        }
    }

    /// Waits while the resource is held, and says whether the watch is then to expire.
    async fn sit_out_holds(&mut self) -> bool {
        let mut expires = false;
        loop {
            let now = Instant::now();
            let is_active = |hold: &&Hold| hold.resource == self.resource && hold.until > now;
            let active = self
                .holds
                .borrow_and_update()
                .iter()
                .find(is_active)
                .cloned();
            let Some(hold) = active else {
                return expires;
            };
            expires |= hold.expires;
            tokio::select! {
                () = sleep_until(hold.until) => {}
                _ = self.holds.changed() => {}
            }
        }
    }
}

/// Joins two upgraded connections, such as those of `exec`, until either ends.
pub async fn tunnel(client: OnUpgrade, server: OnUpgrade) -> io::Result<()> {
    let (client, server) = tokio::try_join!(client, server).map_err(io::Error::other)?;
    tokio::io::copy_bidirectional(&mut TokioIo::new(client), &mut TokioIo::new(server)).await?;
    Ok(())
}

/// The same for a watch over a WebSocket.
pub async fn tunnel_watch(
    client: OnUpgrade,
    server: OnUpgrade,
    traffic: Arc<Traffic>,
    resource: String,
) -> io::Result<()> {
    let (client, server) = tokio::try_join!(client, server).map_err(io::Error::other)?;
    let (mut from_client, mut to_client) = tokio::io::split(TokioIo::new(client));
    let (from_server, mut to_server) = tokio::io::split(TokioIo::new(server));
    let downward = async {
        let mut frames = events(traffic, resource, Framing::WebSocket, chunks(from_server)).boxed();
        while let Some(frame) = frames.try_next().await? {
            to_client.write_all(&frame).await?;
            to_client.flush().await?;
        }
        to_client.shutdown().await
    };
    tokio::select! {
        ended = downward => ended,
        ended = tokio::io::copy(&mut from_client, &mut to_server) => ended.map(drop),
    }
}

fn chunks(reader: impl AsyncRead + Send + Unpin + 'static) -> Chunks {
    let chunks = futures::stream::try_unfold(reader, |mut reader| async move {
        let mut chunk = BytesMut::with_capacity(16 << 10);
        let length = reader.read_buf(&mut chunk).await?;
        Ok((length > 0).then(|| (chunk.freeze(), reader)))
    });
    chunks.boxed()
}
