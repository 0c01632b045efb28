package egress

import (
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// These tests ask the checks alone. Nothing here opens a connection.

var (
	refusedAddresses = []string{
		"169.254.169.254", "169.254.170.2", "100.100.100.200", "168.63.129.16", "192.0.0.192",
		"fe80::1", "fe80::1%eth0", "febf::1", "fd00:ec2::254", "fd00:ec2::23", "fd20:ce::254",
		"::ffff:169.254.169.254", "::ffff:100.100.100.200", "::169.254.169.254",
		"64:ff9b::a9fe:a9fe", "64:ff9b:1::a83f:8110", "2002:a9fe:a9fe::",
	}
	allowedAddresses = []string{
		"127.0.0.1", "::1", "10.0.0.5", "192.168.1.1", "169.255.0.1", "100.100.100.201", "192.0.2.1",
		"2001:db8::1", "fd00:1::254", "64:ff9b::c000:201",
	}
)

func TestDialerJudgesTheAddress(t *testing.T) {
	control := dialer().Control
	for _, address := range refusedAddresses {
		if err := control("tcp", net.JoinHostPort(address, "80"), nil); !errors.Is(err, ErrRefused) {
			t.Errorf("%s: got %v, want a refusal", address, err)
		}
	}
	for _, address := range allowedAddresses {
		if err := control("tcp", net.JoinHostPort(address, "80"), nil); err != nil {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestHostsBehindAProxyAreJudged(t *testing.T) {
	proxy := &url.URL{Scheme: "http", Host: "proxy.example"}
	choose := func(host string) (*url.URL, error) {
		return guardProxy(http.ProxyURL(proxy))(&http.Request{URL: &url.URL{Scheme: "http", Host: net.JoinHostPort(host, "80")}})
	}
	for _, host := range append([]string{"Metadata.Google.Internal.", "169.254.169.254.", "2852039166", "0xA9FEA9FE", "0251.0376.43518"}, refusedAddresses...) {
		if _, err := choose(host); err == nil {
			t.Errorf("%s is not refused", host)
		}
	}
	for _, host := range append([]string{"api.example", "1.2.3.example"}, allowedAddresses...) {
		if got, err := choose(host); got != proxy {
			t.Errorf("%s: got %v, %v", host, got, err)
		}
	}
}

func TestErrorsNameNoHost(t *testing.T) {
	for _, cause := range []error{&net.DNSError{Name: "token.example", Err: "no such host"}, ErrRefused} {
		err := &url.Error{Op: "Get", URL: "https://token.example", Err: &net.OpError{Op: "dial", Addr: &net.UnixAddr{Name: "token"}, Err: cause}}
		if got := withoutHost(err).Error(); got == "" || strings.Contains(got, "token") {
			t.Errorf("got %q", got)
		}
	}
}
