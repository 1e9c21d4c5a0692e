package httplimit_test

import (
	"fmt"
	"net/http"
	"net/netip"

	"example.com/tokengate/bucket"
	"example.com/tokengate/httplimit"
)

func ExampleMiddleware() {
	limit, _ := bucket.ParseLimit(2, "1/min")
	perClient, _ := bucket.NewKeyed(limit)
	handler := httplimit.Middleware(perClient)(hello)

	for range 3 {
		fmt.Println(get(handler, "192.0.2.1:4000").Code)
	}
	// Output:
	// 200
	// 200
	// 429
}

func ExampleWithTrustedProxies() {
	perClient := keyed(1, "1/min")
	handler := httplimit.Middleware(perClient,
		httplimit.WithTrustedProxies(netip.MustParsePrefix("10.0.0.0/8")),
	)(hello)

	fmt.Println(get(handler, "10.0.0.1:80", "192.0.2.1").Code)
	fmt.Println(get(handler, "10.0.0.1:80", "192.0.2.2").Code)
	fmt.Println(get(handler, "10.0.0.1:80", "203.0.113.9, 192.0.2.2").Code) // a forged entry changes nothing
	// Output:
	// 200
	// 200
	// 429
}

func verifiedUser(*http.Request) string { return "user-1" }

func Example_options() {
	perClient := keyed(15, "1/min")
	handler := httplimit.Middleware(perClient,
		httplimit.WithKey(verifiedUser),
		httplimit.WithSkip(func(r *http.Request) bool { return r.URL.Path == "/healthz" }),
		httplimit.WithCost(func(*http.Request) int64 { return 10 }),
		httplimit.WithRefusal(func(w http.ResponseWriter, _ *http.Request, d bucket.Decision) {
			w.WriteHeader(http.StatusTooManyRequests)
			fmt.Fprintf(w, `{"remaining": %d}`, d.Remaining)
		}),
	)(hello)

	fmt.Print(get(handler, "192.0.2.1:4000").Body)
	fmt.Print(get(handler, "192.0.2.2:4000").Body)
	// Output:
	// hello
	// {"remaining": 5}
}

func ExampleWithSkip() {
	health := httplimit.WithSkip(func(r *http.Request) bool { return r.URL.Path == "/" })
	handler := httplimit.Middleware(keyed(1, "1/min"), health)(hello)
	fmt.Println(get(handler, "192.0.2.1:4000").Code, get(handler, "192.0.2.1:4000").Code)
	// Output: 200 200
}

func ExampleWithDryRun() {
	perClient := keyed(1, "1/min")
	handler := httplimit.Middleware(perClient,
		httplimit.WithDryRun(func(_ *http.Request, key string, _ bucket.Decision) {
			fmt.Println("would refuse", key)
		}),
	)(hello)

	for range 2 {
		fmt.Println(get(handler, "192.0.2.1:4000").Code)
	}
	// Output:
	// 200
	// would refuse 192.0.2.1
	// 200
}
