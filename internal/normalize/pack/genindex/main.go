// Genindex rewrites the index of the built-in packs. Run it with go generate.
package main

import (
	"errors"
	"log"
	"os"

	"github.com/caveat-gate/caveat/internal/normalize/pack"
)

func main() {
	index, services, err := pack.Index(os.DirFS("builtin"))
	if err == nil {
		err = errors.Join(os.WriteFile("index.txt", []byte(index), 0o644), os.WriteFile("services.txt", []byte(services), 0o644))
	}
	if err != nil {
		log.Fatal(err)
	}
}
