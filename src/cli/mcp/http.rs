//! The server on a port of 127.0.0.1. Every user of the machine can connect, so each request needs the token.

use std::net::Ipv4Addr;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use base64::Engine;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use sha2::{Digest, Sha256};

use super::tools::Server;
use crate::cli::output;

const TOKEN_VARIABLE: &str = "READYLINT_MCP_TOKEN";

/// Port 0 asks for any free one, so the address is told once it listens.
pub(in crate::cli) fn serve(port: u16) -> Result<()> {
    let (server, given) = (Server::new()?, given_token()?);
    let token = given.clone().map_or_else(new_token, Ok)?;
    super::runtime()?.block_on(async {
        let listener = tokio::net::TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
        let listener = listener.with_context(|| format!("cannot listen on 127.0.0.1:{port}"))?;
        let port = listener.local_addr()?.port();
        let hosts = [format!("127.0.0.1:{port}"), format!("localhost:{port}")];
        // Any page in the user's browser can send requests here, under a name of its own that points at loopback.
        let config = StreamableHttpServerConfig::default()
            .with_allowed_origins(hosts.iter().map(|host| format!("http://{host}")))
            .with_allowed_hosts(hosts)
            .with_legacy_session_mode(false)
            .with_json_response(true);
        let service =
            StreamableHttpService::new(move || Ok(server.clone()), Arc::new(LocalSessionManager::default()), config);
        output::tell("listening", &format!("http://127.0.0.1:{port}/mcp"));
        if given.is_none() {
            output::tell("token", &token);
        }
        let guard = middleware::from_fn_with_state(token, require_token);
        Ok(axum::serve(listener, axum::Router::new().route_service("/mcp", service).layer(guard)).await?)
    })
}

fn given_token() -> Result<Option<String>> {
    let value = std::env::var_os(TOKEN_VARIABLE).unwrap_or_default();
    let token = value.to_string_lossy().trim().to_owned();
    ensure!(token.chars().all(|it| it.is_ascii_graphic()), "{TOKEN_VARIABLE} must be ASCII without spaces");
    Ok(Some(token).filter(|token| !token.is_empty()))
}

fn new_token() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes).map_err(|error| anyhow!("cannot make a token: {error}"))?;
    Ok(base64::engine::general_purpose::URL_SAFE_NO_PAD.encode(bytes))
}

async fn require_token(State(token): State<String>, request: Request, next: Next) -> Response {
    let authorization = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
    let (scheme, offered) = authorization.and_then(|value| value.split_once(' ')).unwrap_or_default();
    // How long two hashes take to compare says nothing about the token.
    if scheme.eq_ignore_ascii_case("bearer") && Sha256::digest(offered.trim()) == Sha256::digest(&token) {
        return next.run(request).await;
    }
    let advice = format!("Send the token that the server printed, or that of {TOKEN_VARIABLE}, as a bearer token.\n");
    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], advice).into_response()
}
