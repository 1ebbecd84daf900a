//! The cryptography behind every HTTPS client.

pub(crate) fn install() {
    // It fails only where a provider is installed already.
    #[allow(deprecated, reason = "its successor would be a second C build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}
