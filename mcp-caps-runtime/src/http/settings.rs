use crate::Builder;

/// What the builder was told about HTTP. It is checked when HTTP is first served.
#[derive(Default)]
pub(crate) struct Settings {
    pub path: Option<String>,
    pub origins: Vec<String>,
    pub hosts: Vec<String>,
    pub always_issues_sessions: bool,
    #[cfg(feature = "auth")]
    pub auth: Option<std::sync::Arc<crate::auth::Auth>>,
}

impl Builder {
    /// Lets web pages from `origin`, such as `https://app.example.com`, use the server, with CORS.
    /// Pages from loopback always may. `*` lets every site on the web do so.
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        self.http.origins.push(origin.into());
        self
    }

    /// Accepts `host`, such as `mcp.example.com`, in the `Host` header: on any port, unless it names
    /// one. Loopback names are always accepted, and `*` accepts all.
    ///
    /// A listener that is not on loopback accepts every host until this is called.
    pub fn allow_host(mut self, host: impl Into<String>) -> Self {
        self.http.hosts.push(host.into());
        self
    }

    /// Moves the endpoint from `/mcp`.
    pub fn http_path(mut self, path: impl Into<String>) -> Self {
        self.http.path = Some(path.into());
        self
    }

    /// Gives clients from before 2026-07-28 an `Mcp-Session-Id` even if no handler needs one, so
    /// that they can cancel requests.
    pub fn always_issue_sessions(mut self, enabled: bool) -> Self {
        self.http.always_issues_sessions = enabled;
        self
    }
}
