package conformance

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/asn1"
	"encoding/base64"
	"encoding/binary"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
)

// Every key is derived from its name and signs without randomness, so the vectors come out the same each time.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sum(text string) []byte {
	digest := sha256.Sum256([]byte(text))
	return digest[:]
}

var edKeys sync.Map

func edKey(name string) ed25519.PrivateKey {
	key, known := edKeys.Load(name)
	if !known {
		key, _ = edKeys.LoadOrStore(name, ed25519.NewKeyFromSeed(sum(name)))
	}
	return key.(ed25519.PrivateKey)
}

// A machine is the name of a key that signs receipts.
type machine string

func (m machine) Public() []byte             { return edKey(string(m))[ed25519.SeedSize:] }
func (m machine) Sign(message []byte) []byte { return ed25519.Sign(edKey(string(m)), message) }

var strongRSA, weakRSA = rsaKey(2048), rsaKey(1024)

func rsaKey(bits int) func() *rsa.PrivateKey {
	return sync.OnceValue(func() *rsa.PrivateKey {
		random, one := rand.NewChaCha8([32]byte{}), big.NewInt(1)
		prime := func() *big.Int {
			for raw := make([]byte, bits/16); ; {
				must(random.Read(raw))
				raw[0] |= 0xc0
				if n := new(big.Int).SetBytes(raw); n.ProbablyPrime(1) {
					return n
				}
			}
		}
		p, q := prime(), prime()
		key := &rsa.PrivateKey{PublicKey: rsa.PublicKey{N: new(big.Int).Mul(p, q), E: 65537}, Primes: []*big.Int{p, q}}
		key.D = new(big.Int).ModInverse(big.NewInt(65537), new(big.Int).Mul(new(big.Int).Sub(p, one), new(big.Int).Sub(q, one)))
		key.Precompute()
		return key
	})
}

func wire[T string | []byte](values ...T) (joined []byte) {
	for _, value := range values {
		joined = append(binary.BigEndian.AppendUint32(joined, uint32(len(value))), value...)
	}
	return joined
}

func mpint(n *big.Int) []byte { return n.FillBytes(make([]byte, n.BitLen()/8+1)) }

// A person is an SSH key, spelt NAME or NAME=COMMENT. The names p256, rsa and weak, and those that
// start with sk-, have keys of those kinds.
type person string

func (p person) key() (kind string, blob []byte, sign func([]byte) []byte) {
	name, _, _ := strings.Cut(string(p), "=")
	switch name {
	case "p256", "sk-p256":
		key := must(ecdsa.ParseRawPrivateKey(elliptic.P256(), sum(name)))
		kind, blob = "ecdsa-sha2-nistp256", wire([]byte("nistp256"), must(key.PublicKey.Bytes()))
		sign = func(data []byte) []byte {
			var pair struct{ R, S *big.Int }
			must(asn1.Unmarshal(must(key.Sign(nil, sum(string(data)), crypto.SHA256)), &pair))
			return wire(mpint(pair.R), mpint(pair.S))
		}
	case "rsa", "weak":
		key := map[string]func() *rsa.PrivateKey{"rsa": strongRSA, "weak": weakRSA}[name]()
		kind, blob = "ssh-rsa", wire(mpint(big.NewInt(int64(key.E))), mpint(key.N))
		sign = func(data []byte) []byte {
			digest := sha512.Sum512(data)
			return must(rsa.SignPKCS1v15(nil, key, crypto.SHA512, digest[:]))
		}
	default:
		kind, blob, sign = "ssh-ed25519", wire(machine(name).Public()), machine(name).Sign
	}
	if strings.HasPrefix(name, "sk-") {
		kind, blob = "sk-"+kind+"@openssh.com", append(blob, wire("ssh:")...)
	}
	return kind, append(wire(kind), blob...), sign
}

func (p person) bare() string {
	kind, blob, _ := p.key()
	return kind + " " + base64.StdEncoding.EncodeToString(blob)
}

func (p person) line() string {
	name, comment, renamed := strings.Cut(string(p), "=")
	if !renamed {
		comment = name
	}
	return strings.TrimSpace(p.bare() + " " + comment)
}

// signature returns one entry of a body's signatures.
func (p person) signature(namespace string, message []byte) string {
	kind, blob, sign := p.key()
	digest, scope := sha512.Sum512(message), wire(namespace, "", "sha512")
	data := slices.Concat([]byte("SSHSIG"), scope, wire(digest[:]))
	var flagsAndCounter []byte
	if strings.HasPrefix(kind, "sk-") {
		flagsAndCounter = []byte{1, 0, 0, 0, 7}
		data = slices.Concat(sum("ssh:"), flagsAndCounter, sum(string(data)))
	}
	inner := append(wire([]byte(strings.Replace(kind, "ssh-rsa", "rsa-sha2-512", 1)), sign(data)), flagsAndCounter...)
	value := slices.Concat([]byte("SSHSIG\x00\x00\x00\x01"), wire(blob), scope, wire(inner))
	return `{"key":"` + p.line() + `","signature":"` + base64.StdEncoding.EncodeToString(value) + `"}`
}
