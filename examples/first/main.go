// First is the smallest program that uses the library.
package main

import (
	"fmt"
	"log"

	"example.com/tokengate/bucket"
)

func main() {
	b, err := bucket.New(2, 0.1)
	if err != nil {
		log.Fatal(err)
	}
	for range 3 {
		fmt.Println(b.TryTake(1))
	}
}
