//! A loopback proxy in front of a test's database server, which fails as a network does.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::Duration;

use crate::TestDatabase;

/// How a connection is cut in a COMMIT.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cut {
    /// The server never gets it.
    Request,
    /// The server commits, and the client never hears.
    Answer,
    /// The server never gets it, and takes the client to be still there.
    Silently,
}

/// Relays connections until it is told otherwise.
pub struct Proxy {
    url: String,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// How many commits pass before one is cut.
    cut: Option<(usize, Cut)>,
    frozen: bool,
    refusing: bool,
    sockets: Vec<TcpStream>,
}

impl Proxy {
    /// Listens on a free port.
    pub fn to(database: &TestDatabase) -> Self {
        let server = database.url().split(['@', '/']).nth(3).unwrap().to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url =
            database.plain_url().replace(&server, &listener.local_addr().unwrap().to_string());
        let shared = Arc::<Shared>::default();
        let weak = Arc::downgrade(&shared);
        thread::spawn(move || {
            for client in listener.incoming().map(Result::unwrap) {
                let Some(shared) = weak.upgrade() else { return };
                if shared.state.lock().unwrap().refusing {
                    continue;
                }
                let server = TcpStream::connect(&server).unwrap();
                for (from, to) in [(&client, &server), (&server, &client)] {
                    from.set_nodelay(true).unwrap();
                    shared.state.lock().unwrap().sockets.push(from.try_clone().unwrap());
                    let (from, to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                    let shared = shared.clone();
                    thread::spawn(move || shared.relay(from, to));
                }
            }
        });
        Self { url, shared }
    }

    /// The database's URL, through the proxy.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// Lets `after` commits pass, and cuts the connection of the next.
    pub fn cut_commit(&self, after: usize, how: Cut) {
        self.shared.state.lock().unwrap().cut = Some((after, how));
    }

    /// Whether that commit has come.
    pub fn has_cut(&self) -> bool {
        self.shared.state.lock().unwrap().cut.is_none()
    }

    /// Holds back all traffic, or lets it go on.
    pub fn freeze(&self, frozen: bool) {
        self.shared.state.lock().unwrap().frozen = frozen;
        self.shared.changed.notify_all();
    }

    /// Hangs up on new connections, or stops doing so.
    pub fn refuse(&self, refusing: bool) {
        self.shared.state.lock().unwrap().refusing = refusing;
    }

    /// Closes every connection that is open now.
    pub fn disconnect(&self) {
        for socket in self.shared.state.lock().unwrap().sockets.drain(..) {
            drop(socket.shutdown(Shutdown::Both));
        }
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.disconnect();
        self.freeze(false);
    }
}

impl Shared {
    fn relay(&self, mut from: TcpStream, mut to: TcpStream) {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            let message = &buffer[..length];
            let cut = self.admit(message);
            if cut.is_some() {
                drop(from.shutdown(Shutdown::Both));
            }
            match cut {
                None if to.write_all(message).is_ok() => {}
                None | Some(Cut::Request) => break,
                Some(Cut::Silently) => return,
                Some(Cut::Answer) => {
                    // The client learns of the loss first, so its questions race with the commit.
                    thread::sleep(Duration::from_millis(5));
                    drop(to.write_all(message));
                    return;
                }
            }
        }
        drop(to.shutdown(Shutdown::Both));
    }

    /// Waits while frozen, and says whether this is the commit to cut.
    fn admit(&self, message: &[u8]) -> Option<Cut> {
        let mut state = self.changed.wait_while(self.state.lock().unwrap(), |s| s.frozen).unwrap();
        let is_commit = message.ends_with(b"\x03COMMIT") || message == b"Q\0\0\0\x0bCOMMIT\0";
        let (left, _) = state.cut.as_mut().filter(|_| is_commit)?;
        if *left > 0 {
            *left -= 1;
            return None;
        }
        state.cut.take().map(|(_, how)| how)
    }
}
