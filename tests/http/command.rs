//! `--http` on the command line.

use std::process::{ExitCode, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
};

use crate::{
    client::{Client, LATEST},
    servers::{lab, plain},
    wire::soon,
};

const IS_SERVER: &str = "MCP_CAPS_TEST_IS_SERVER";

/// The server is this same test, in a process of its own.
#[test]
fn a_bare_port_binds_loopback_and_sigterm_drains() {
    if std::env::var_os(IS_SERVER).is_some() {
        let args =
            ["--allow-host=mcp.example", "--http", "0", "--allow-origin", "https://a.example"];
        return assert_eq!(lab().0.run_with(args), ExitCode::SUCCESS);
    }
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let mut server = Command::new(std::env::current_exe().unwrap())
            .arg("a_bare_port_binds_loopback_and_sigterm_drains")
            .env(IS_SERVER, "1")
            .stdout(Stdio::null())
            .stderr(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let mut said = BufReader::new(server.stderr.take().unwrap()).lines();
        let line = soon(said.next_line()).await.unwrap().unwrap();
        let (_, url) = line.split_once(" is listening on http://").expect(&line);
        let client = Client::new(url.strip_suffix("/mcp").unwrap().parse().unwrap(), LATEST);
        assert!(client.address.ip().is_loopback());
        let page =
            client.list().header("host", "mcp.example").header("origin", "https://a.example");
        assert_eq!(page.status().await, 200);

        let listening = client.listen(&["lab://status"]).send().await;
        let call = client.call_with_progress("nap", json!({})).send().await;
        kill_process(Pid::from_raw(server.id().unwrap() as i32).unwrap(), Signal::TERM).unwrap();
        assert_eq!(listening.events().await[1]["result"]["resultType"], "complete");
        assert_eq!(call.events().await[1]["result"]["content"][0]["text"], "rested");
        assert!(soon(server.wait()).await.unwrap().success());
    });
}

#[test]
fn a_wrong_command_line_is_2_and_an_unusable_address_is_1() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = taken.local_addr().unwrap().to_string();
    for (args, code) in [
        (&["--http"][..], 2),
        (&["--allow-host", "mcp.example"], 2),
        (&["--http", "0", "--http", "0"], 2),
        (&["--http", "0", "--allow-origin"], 2),
        (&["--http", "0", "--allow-origin", "a.example"], 1),
        (&["--http", "99999"], 1),
        (&["--http", &taken], 1),
    ] {
        assert_eq!(plain().run_with(args), ExitCode::from(code), "{args:?}");
    }
}
