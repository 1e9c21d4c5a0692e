// Package clientkey is the rule that turns an address into a client. The
// middleware and replay share it, so that they agree on who is who.
package clientkey

import (
	"net/netip"
	"slices"
	"strings"
)

// Parse reads an address, with or without a port, brackets or a zone. An
// IPv4-mapped address comes back as IPv4.
func Parse(text string) (netip.Addr, bool) {
	addr, err := netip.ParseAddr(host(text))
	return addr.Unmap().WithZone(""), err == nil
}

// host strips the port and brackets, if there are any.
func host(text string) string {
	if inner, ok := strings.CutPrefix(text, "["); ok {
		if inner, port, ok := strings.Cut(inner, "]"); ok && (port == "" || isPort(port)) {
			return inner
		}
	} else if colon := strings.IndexByte(text, ':'); colon > 0 && isPort(text[colon:]) {
		return text[:colon]
	}
	return text
}

func isPort(text string) bool {
	for i := 1; i < len(text); i++ {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return len(text) > 1 && text[0] == ':'
}

// Of returns the key of a parsed address: itself for IPv4, and its /64 for
// IPv6, since one subscriber usually has a whole /64 to pick from.
func Of(addr netip.Addr) string {
	if addr.Is4() {
		return addr.String()
	}
	return netip.PrefixFrom(addr, 64).Masked().String()
}

// OfText is Of after Parse, with no allocation for IPv4.
func OfText(text string) (key string, ok bool) {
	text = host(text)
	addr, err := netip.ParseAddr(text)
	switch {
	case err != nil:
		return "", false
	case addr.Is4():
		return text, true // ParseAddr allows only one spelling
	}
	return Of(addr.Unmap()), true
}

// Addr returns the address that a key starts at, if it is the key of one.
func Addr(key string) (netip.Addr, bool) { return Parse(strings.TrimSuffix(key, "/64")) }

// Networks is a set of addresses.
type Networks []netip.Prefix

// Contains reports whether a parsed address is in the set. IPv4 networks may
// be given in mapped form.
func (n Networks) Contains(addr netip.Addr) bool {
	return slices.ContainsFunc(n, func(p netip.Prefix) bool {
		return p.Contains(addr) || p.Addr().Is4In6() && p.Contains(netip.AddrFrom16(addr.As16()))
	})
}

// Forwarded returns the client in the X-Forwarded-For lines that a trusted
// proxy sent: the first address from the right that is not trusted, since
// anything left of it is the client's own claim. If the list ends or stops
// making sense first, it returns the last address read, or false if none was.
func Forwarded(lines []string, trusted Networks) (client netip.Addr, ok bool) {
	for _, line := range slices.Backward(lines) {
		for line != "" {
			comma := strings.LastIndexByte(line, ',')
			hop := strings.TrimSpace(line[comma+1:])
			line = line[:max(comma, 0)]
			if hop == "" {
				continue
			}
			addr, readable := Parse(hop)
			if !readable {
				return client, ok
			}
			if client, ok = addr, true; !trusted.Contains(addr) {
				return client, true
			}
		}
	}
	return client, ok
}
