//! What data cannot say about an ecosystem: how its tools select packages, projects and workspace members.

mod cargo;
mod dotnet;
mod go;
mod jvm;
mod node;
mod typescript;
