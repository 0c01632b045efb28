// Package egress is how workflows reach the network: by HTTP and by SMTP.
//
// A workflow may take its addresses from data, so every connection passes one
// guard, which keeps it away from the services that hand out a cloud machine's
// credentials. Private and loopback addresses are allowed, since calling one's
// own services is the usual case.
//
// Any part of an address may be a secret, and a secret can be masked only
// while it is whole. So errors from here name no host: callers quote the
// address as it was given.
package egress

import (
	"crypto/x509"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// ErrRefused is the guard's refusal.
var ErrRefused = errors.New("link-local and cloud metadata addresses are refused")

// metadata lists the metadata services that lie outside the link-local ranges.
var metadata = []netip.Prefix{
	netip.MustParsePrefix("100.100.100.200/32"),     // Alibaba
	netip.MustParsePrefix("168.63.129.16/32"),       // Azure
	netip.MustParsePrefix("192.0.0.192/32"),         // Oracle
	netip.MustParsePrefix("fd00:ec2::/32"),          // AWS
	netip.MustParsePrefix("fd20:ce::254/128"),       // Google
	netip.MustParsePrefix("fd00:c1::a9fe:a9fe/128"), // Oracle
}

// metadataNames matter only behind a proxy, which resolves names where the guard cannot see.
var metadataNames = []string{"metadata", "metadata.google.internal", "metadata.goog", "instance-data", "instance-data.ec2.internal"}

// carriers are the IPv6 ranges that lead to an IPv4 address, with the byte at which it starts.
var carriers = []struct {
	prefix netip.Prefix
	at     int
}{
	{netip.MustParsePrefix("::/96"), 12},          // IPv4-compatible
	{netip.MustParsePrefix("64:ff9b::/96"), 12},   // NAT64
	{netip.MustParsePrefix("64:ff9b:1::/48"), 12}, // local NAT64
	{netip.MustParsePrefix("2002::/16"), 2},       // 6to4
}

func checkAddr(addr netip.Addr) error {
	addr = addr.WithZone("").Unmap()
	for _, c := range carriers {
		if c.prefix.Contains(addr) {
			addr = netip.AddrFrom4([4]byte(addr.AsSlice()[c.at:]))
		}
	}
	if addr.IsLinkLocalUnicast() || addr.IsLinkLocalMulticast() ||
		slices.ContainsFunc(metadata, func(p netip.Prefix) bool { return p.Contains(addr) }) {
		return ErrRefused
	}
	return nil
}

// numericHost matches the decimal, octal and hex spellings that a proxy may read as an address.
var numericHost = regexp.MustCompile(`^((0x[0-9a-f]*|[0-9]+)\.){0,3}(0x[0-9a-f]*|[0-9]+)$`)

// checkProxied judges a host that a proxy is to connect to.
func checkProxied(host string) error {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	if addr, err := netip.ParseAddr(host); err == nil {
		return checkAddr(addr)
	}
	if numericHost.MatchString(host) {
		return errors.New("write an IPv4 address as four decimal numbers")
	}
	if slices.Contains(metadataNames, host) {
		return ErrRefused
	}
	return nil
}

// dialer judges each address after its name is resolved, so that no DNS answer can get around the guard.
func dialer() *net.Dialer {
	return &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		target, err := netip.ParseAddrPort(address)
		if err != nil {
			return ErrRefused
		}
		return checkAddr(target.Addr())
	}}
}

// withoutHost returns the cause of a network error, which names no host.
func withoutHost(err error) error {
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("the host cannot be found: " + dns.Err)
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return errors.New("the server's certificate is for another host")
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return withoutHost(op.Err)
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err
	}
	return err
}
