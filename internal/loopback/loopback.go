// Package loopback tells the hosts whose traffic never leaves this machine.
package loopback

import (
	"net/netip"
	"strings"
)

// Is reports whether a host, without its port, is localhost or a loopback address.
func Is(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}
