// Package bridge lets programs that speak other sync protocols reach a vault. A [Client] keeps
// the vault's trees the same as an account on a knowledge-sync server, and a [Server] is such a server.
//
// A bridge reads and writes only the three trees, through the engine's guarded write. Git then
// carries a change on to the other machines. Resources and credentials never cross a bridge.
package bridge
