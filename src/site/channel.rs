//! How DevTools messages travel. Any user of the machine can drive a browser that listens on a port, so pipes come first.

use std::io::ErrorKind::{TimedOut, WouldBlock};
use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::process::{Child, ChildStdin};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use tungstenite::{Message, WebSocket};

/// An answer of the relay may wait this long to be passed on.
const POLL: Duration = Duration::from_millis(10);

pub(super) enum Channel {
    /// Each message ends with a zero byte.
    Pipes { input: ChildStdin, output: Receiver<Vec<u8>> },
    /// For Windows, which has no shell to hand the browser its pipes.
    Socket(Box<WebSocket<TcpStream>>),
}

impl Channel {
    pub(super) fn through_pipes_of(child: &mut Child) -> Result<Self> {
        let (input, stream) = child.stdin.take().zip(child.stdout.take()).context("the browser has no pipes")?;
        let (sender, output) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(stream).split(0).map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        Ok(Self::Pipes { input, output })
    }

    pub(super) fn to_port(port: u16, path: &str) -> Result<Self> {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
        let (socket, _) =
            tungstenite::client(format!("ws://127.0.0.1:{port}{path}"), stream).map_err(|it| anyhow!("{it}"))?;
        socket.get_ref().set_read_timeout(Some(POLL))?;
        Ok(Self::Socket(Box::new(socket)))
    }

    pub(super) fn send(&mut self, message: &str) -> Result<()> {
        match self {
            Self::Pipes { input, .. } => input.write_all(format!("{message}\0").as_bytes())?,
            Self::Socket(socket) => socket.send(Message::text(message))?,
        }
        Ok(())
    }

    /// Waits a moment for one message.
    pub(super) fn receive(&mut self) -> Result<Option<String>> {
        match self {
            Self::Pipes { output, .. } => match output.recv_timeout(POLL) {
                Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).into_owned())),
                Err(RecvTimeoutError::Timeout) => Ok(None),
                Err(RecvTimeoutError::Disconnected) => bail!("the browser has ended"),
            },
            Self::Socket(socket) => match socket.read() {
                Ok(Message::Text(text)) => Ok(Some(text.to_string())),
                Err(tungstenite::Error::Io(error)) if matches!(error.kind(), WouldBlock | TimedOut) => Ok(None),
                other => Ok(other.map(|_| None)?),
            },
        }
    }
}
