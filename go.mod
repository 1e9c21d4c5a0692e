module example.com/tokengate

go 1.26.0

require (
	github.com/matryer/is v1.4.1
	go.uber.org/goleak v1.3.0
	pgregory.net/rapid v1.3.0
)

require github.com/anishathalye/porcupine v1.3.1
