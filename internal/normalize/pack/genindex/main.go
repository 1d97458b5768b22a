// Genindex rewrites the index of the built-in packs. Run it with go generate.
package main

import (
	"log"
	"os"

	"github.com/caveat-gate/caveat/internal/normalize/pack"
)

func main() {
	index, err := pack.Index(os.DirFS("builtin"))
	if err == nil {
		err = os.WriteFile("index.txt", []byte(index), 0o644)
	}
	if err != nil {
		log.Fatal(err)
	}
}
