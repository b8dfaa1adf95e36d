//! Headless Chromium for the page's tests, driven over its DevTools pipe.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Browser {
    child: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
    session: Value,
    sent: u64,
    /// Every notification so far.
    heard: Vec<Value>,
    folder: TempDir,
}

impl Browser {
    /// `CHROMIUM` names the program, if it is not `chromium` on PATH.
    pub fn showing(html: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let page = folder.path().join("index.html");
        std::fs::write(&page, html).unwrap();
        // Chromium reads commands from descriptor 3 and answers on 4.
        let mut child = Command::new("sh")
            .args([
                "-c",
                r#"exec "${CHROMIUM:-chromium}" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#,
                "sh",
            ])
            .args([
                "--headless",
                "--remote-debugging-pipe",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
            ])
            .args([
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
            ])
            .args([
                "--window-size=1440,1000",
                &format!("--user-data-dir={}/profile", folder.path().display()),
            ])
            .args(nix::unistd::geteuid().is_root().then_some("--no-sandbox"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let requests = child.stdin.take().unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let mut browser = Self {
            child,
            requests,
            replies,
            session: Value::Null,
            sent: 0,
            heard: Vec::new(),
            folder,
        };
        let target =
            browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"].take();
        browser.session = browser.call(
            "Target.attachToTarget",
            json!({"targetId": target, "flatten": true}),
        )["sessionId"]
            .take();
        for domain in ["Page", "Runtime", "Network", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.heard.clear();
        let url = format!("file://{}", page.display());
        browser.load("Page.navigate", json!({"url": url}));
        browser
    }

    pub fn reload(&mut self) {
        self.load("Page.reload", json!({}));
    }

    fn load(&mut self, method: &str, parameters: Value) {
        let loads = self.notifications("Page.loadEventFired").len();
        self.call(method, parameters);
        while self.notifications("Page.loadEventFired").len() == loads {
            let message = self.receive();
            self.heard.push(message);
        }
    }

    /// Returns once the page has been drawn at the new size.
    pub fn resize(&mut self, width: u32, height: u32) {
        let size =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", size);
        self.evaluate(
            "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))",
        );
    }

    pub fn allow_clipboard(&mut self) {
        let permissions = ["clipboardReadWrite", "clipboardSanitizedWrite"];
        self.call(
            "Browser.grantPermissions",
            json!({"permissions": permissions}),
        );
        self.call(
            "Emulation.setFocusEmulationEnabled",
            json!({"enabled": true}),
        );
    }

    pub fn call(&mut self, method: &str, parameters: Value) -> Value {
        self.sent += 1;
        let mut request = json!({"id": self.sent, "method": method, "params": parameters});
        if !self.session.is_null() {
            request["sessionId"] = self.session.clone();
        }
        self.requests
            .write_all(format!("{request}\0").as_bytes())
            .expect("Chromium is running");
        loop {
            let mut message = self.receive();
            if message["id"] == self.sent {
                assert_eq!(message["error"], Value::Null, "{method}");
                return message["result"].take();
            }
            self.heard.push(message);
        }
    }

    fn receive(&mut self) -> Value {
        let mut bytes = Vec::new();
        self.replies.read_until(0, &mut bytes).unwrap();
        assert_eq!(
            bytes.pop(),
            Some(0),
            "Chromium has ended: install it, or name it in CHROMIUM"
        );
        serde_json::from_slice(&bytes).unwrap()
    }

    fn notifications(&self, method: &str) -> Vec<&Value> {
        self.heard
            .iter()
            .filter(|message| message["method"] == method)
            .map(|message| &message["params"])
            .collect()
    }

    pub fn evaluate(&mut self, expression: &str) -> Value {
        let mut reply = self.call(
            "Runtime.evaluate",
            json!({"expression": expression, "returnByValue": true, "awaitPromise": true}),
        );
        assert_eq!(reply["exceptionDetails"], Value::Null, "{expression}");
        reply["result"]["value"].take()
    }

    pub fn text(&mut self, selector: &str) -> String {
        self.evaluate(&format!("document.querySelector({selector:?}).innerText"))
            .as_str()
            .unwrap()
            .to_owned()
    }

    pub fn count(&mut self, selector: &str) -> u64 {
        self.evaluate(&format!("document.querySelectorAll({selector:?}).length"))
            .as_u64()
            .unwrap()
    }

    pub fn click(&mut self, selector: &str) {
        self.drag(selector, 0.5, 0.5);
    }

    /// Presses and releases the mouse at these fractions of an element's width.
    pub fn drag(&mut self, selector: &str, from: f64, to: f64) {
        let place = self.evaluate(&format!(
            "{{ const it = document.querySelector({selector:?}); it.scrollIntoView({{block: 'nearest'}});
                it.getBoundingClientRect().toJSON() }}"
        ));
        let number = |field: &str| place[field].as_f64().unwrap();
        for (kind, fraction) in [("mousePressed", from), ("mouseReleased", to)] {
            let x = number("x") + number("width") * fraction;
            let y = number("y") + number("height") / 2.0;
            let event = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    /// Keys such as `End` or `Shift+ArrowLeft`, with spaces between them.
    pub fn press(&mut self, keys: &str) {
        for key in keys.split(' ') {
            let (key, modifiers) = key.strip_prefix("Shift+").map_or((key, 0), |key| (key, 8));
            let code = if key == "Tab" { 9 } else { 0 };
            let text = if key.len() == 1 { key } else { "" };
            let event = json!({
                "type": "keyDown", "key": key, "text": text, "modifiers": modifiers, "windowsVirtualKeyCode": code,
            });
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    /// No script failed, the browser complained of nothing, and only the page itself was loaded.
    pub fn assert_quiet(&mut self) {
        self.evaluate("0");
        for method in [
            "Runtime.exceptionThrown",
            "Log.entryAdded",
            "Page.javascriptDialogOpening",
        ] {
            assert_eq!(self.notifications(method), Vec::<&Value>::new(), "{method}");
        }
        let page = format!("file://{}/index.html", self.folder.path().display());
        for sent in self.notifications("Network.requestWillBeSent") {
            let url = sent["request"]["url"].as_str().unwrap();
            assert!(
                url == page || url.starts_with("data:"),
                "the page loaded {url}"
            );
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self
            .requests
            .write_all(b"{\"id\":0,\"method\":\"Browser.close\"}\0");
        let _ = self.child.wait();
    }
}
