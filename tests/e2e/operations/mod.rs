//! Operations whose tests need a server of their own, or act while kerf runs. The rest are tested
//! in `tests/cases`.

mod kubectl;

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::json;

use crate::support::{Scratch, plane, unique, until};

/// Serves one file on loopback, and gives the server's URL.
fn serve(path: &'static str, content: String) -> String {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", server.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut client in server.incoming().flatten() {
            let head: Vec<String> = BufReader::new(&client)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let code = if head[0].contains(path) { 200 } else { 404 };
            write!(
                client,
                "HTTP/1.0 {code} X\r\nconnection: close\r\n\r\n{content}"
            )
            .unwrap();
        }
    });
    url
}

#[test]
fn a_file_can_be_a_url() {
    let scratch = Scratch::with_files("file-from-a-url");
    let url = serve("/a.yaml", scratch.read("served.yaml"));
    scratch.fill("__SERVER__", &url);
    scratch
        .run("")
        .fails()
        .says("b.yaml: the server answered 404");
}

#[test]
fn an_assertion_waits_for_a_kind_an_object_and_a_field() {
    let api = &plane().api;
    let namespace = api.namespace();
    let group = unique("late") + ".example.com";
    let scratch = Scratch::with_files("late-kind");
    scratch.fill("__GROUP__", &group);
    let running = scratch
        .kerf(["test", "--namespace", &namespace.name, "--events", "events"])
        .on_cluster()
        .spawn();
    scratch.await_line("waiting");

    let definition = api.define(&group, "Thing");
    let things = format!("/apis/{group}/v1/namespaces/{}/things", namespace.name);
    let thing = json!({
        "apiVersion": format!("{group}/v1"),
        "kind": "Thing",
        "metadata": {"name": "a"},
    });
    api.create(&things, &thing);
    api.patch(&format!("{things}/a"), &json!({"status": {"parts": [1]}}));
    until("the error has begun", || {
        scratch.read("events").contains("error Thing")
    });
    api.patch(&format!("{things}/a"), &json!({"status": {"parts": []}}));

    running.wait().passes();
    api.delete(&definition);
}
