package httplimit

import (
	"log/slog"
	"net/http"
	"net/netip"

	"example.com/tokengate/bucket"
)

// An Option configures [Middleware].
type Option func(*middleware)

// WithTrustedProxies names the networks of your own proxies. When the peer is
// in one, the client is the rightmost address in X-Forwarded-For that is not.
func WithTrustedProxies(nets ...netip.Prefix) Option {
	return func(m *middleware) { m.trusted = append(m.trusted, nets...) }
}

// WithKey limits by something other than the address, such as an API key or a
// user. Where key returns "", the address is used. Return only keys that you
// have verified, or a client can make up a new one for every request.
func WithKey(key func(*http.Request) string) Option {
	return func(m *middleware) { m.key = key }
}

// WithCost sets the tokens that a request takes. A cost of 0 is served without
// asking the limiter. One above the capacity is refused with no Retry-After,
// and a negative one is a failure.
func WithCost(cost func(*http.Request) int64) Option {
	return func(m *middleware) { m.cost = cost }
}

// WithSkip lets through, uncounted, the requests for which skip is true.
func WithSkip(skip func(*http.Request) bool) Option {
	return func(m *middleware) { m.skip = skip }
}

// WithRefusal replaces the plain 429. The headers are already set when refuse
// is called; it writes the status and the body.
func WithRefusal(refuse func(http.ResponseWriter, *http.Request, bucket.Decision)) Option {
	return func(m *middleware) { m.refuse = refuse }
}

// WithDryRun serves everyone, even if the limiter fails, and calls report for
// each request that would have been refused. key is the one the limiter saw: an
// address, or "key:" and a custom key. A nil report logs the peer and the path.
func WithDryRun(report func(r *http.Request, key string, d bucket.Decision)) Option {
	if report == nil {
		report = func(r *http.Request, _ string, _ bucket.Decision) {
			slog.InfoContext(r.Context(), "httplimit: would refuse", "peer", r.RemoteAddr, "path", r.URL.Path)
		}
	}
	return func(m *middleware) { m.dryRun = report }
}
