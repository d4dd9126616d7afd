// Package simulation tests the engine's promises over random histories of several
// machines, with real files and real git. It has only tests.
//
//	go test ./engine/internal/simulation -histories 2000 -seed 1 -timeout 0
package simulation
