package clientkey_test

import (
	"testing"

	"go.uber.org/goleak"

	"example.com/tokengate/internal/clientkey"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestKeys(t *testing.T) {
	for text, want := range map[string]string{
		"192.0.2.1": "192.0.2.1", "192.0.2.1:80": "192.0.2.1", "::ffff:192.0.2.1": "192.0.2.1", "[::ffff:c000:201]:80": "192.0.2.1",
		"2001:DB8:0:1:a:b:c:d": "2001:db8:0:1::/64", "[2001:db8:0:1::9]": "2001:db8:0:1::/64", "[fe80::1%eth0]:443": "fe80::/64", "::1": "::/64",
		"": "", "@": "", "host:80": "", "192.0.2.1:": "", "192.0.2.1:x": "", "192.0.02.1": "", "[::1": "", "[::1]x": "",
	} {
		got, ok := clientkey.OfText(text)
		addr, parsed := clientkey.Parse(text)
		if got != want || ok != (want != "") || parsed != ok || ok && clientkey.Of(addr) != want {
			t.Errorf("%q: got %q and %v, want %q", text, got, addr, want)
		}
	}
}
