package steps

import (
	"fmt"

	"example.com/tokengate/gate"
)

// Batches is step 6.
func Batches() error {
	g, err := gate.New(2, 5)
	if err != nil {
		return err
	}
	defer g.Close()

	batch := []int64{0, 0, 0, 3, 5}
	err = g.SendAll(batch, batch) // one exchange; the answers replace the times
	fmt.Println(batch)
	return err
}
