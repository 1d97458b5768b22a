// Package sshkey signs with a person's SSH key through their ssh-agent, and verifies such signatures.
// It stands in for golang.org/x/crypto/ssh, which would link crypto/x509 into every hook.
package sshkey

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"
)

const (
	typeEd25519 = "ssh-ed25519"
	typeECDSA   = "ecdsa-sha2-nistp256"
	typeRSA     = "ssh-rsa"
	// The keys of FIDO security tokens.
	typeTokenEd25519 = "sk-ssh-ed25519@openssh.com"
	typeTokenECDSA   = "sk-ecdsa-sha2-nistp256@openssh.com"
	rsaSHA512        = "rsa-sha2-512"
	// An RSA key below the least is weak, and one above the most would only stall a verifier.
	leastRSABits, mostRSABits = 2048, 16384
)

// A Key is a public key, with its owner's name.
type Key struct {
	// Blob is the key in SSH's wire format, spelt canonically, so that equal keys have equal blobs.
	Blob    []byte
	Comment string
	kind    string
	public  crypto.PublicKey
	// application is set in the key of a security token, which signs it too.
	application []byte
}

// Parse reads a line of authorized_keys that has no options.
func Parse(line string) (Key, error) {
	fields := strings.Fields(line)
	if len(fields) < 2 {
		return Key{}, errors.New("an SSH public key is a type, its base64 and a name, as in a .pub file")
	}
	blob, err := base64.StdEncoding.DecodeString(fields[1])
	key := Key{Blob: blob, kind: fields[0], Comment: strings.Join(fields[2:], " ")}
	rest := wire(blob)
	var again []byte
	switch kind := rest.next(); fields[0] {
	case typeEd25519, typeTokenEd25519:
		if point := rest.next(); len(point) == ed25519.PublicKeySize {
			key.public, again = ed25519.PublicKey(point), join(kind, point)
		}
	case typeECDSA, typeTokenECDSA:
		_, point := rest.next(), rest.next()
		if public, err := ecdsa.ParseUncompressedPublicKey(elliptic.P256(), point); err == nil {
			key.public, again = public, join(kind, []byte("nistp256"), point)
		}
	case typeRSA:
		if e, n := rest.number(), rest.number(); e.BitLen() < 32 && n.BitLen() >= leastRSABits && n.BitLen() <= mostRSABits {
			key.public, again = &rsa.PublicKey{N: n, E: int(e.Int64())}, join(kind, mpint(e), mpint(n))
		}
	default:
		return Key{}, fmt.Errorf("keys of type %.40q are not supported; use %s, %s, %s or a security token's", fields[0], typeEd25519, typeECDSA, typeRSA)
	}
	if key.onToken() && again != nil {
		key.application = rest.next()
		again = append(again, join(key.application)...)
	}
	if err != nil || !bytes.Equal(again, blob) || !bytes.HasPrefix(blob, join([]byte(fields[0]))) {
		return Key{}, fmt.Errorf("a key of type %s is damaged or too weak; copy it again from its .pub file", fields[0])
	}
	return key, nil
}

func (k Key) onToken() bool { return k.kind == typeTokenEd25519 || k.kind == typeTokenECDSA }

// Bare spells the key without its comment.
func (k Key) Bare() string { return k.kind + " " + base64.StdEncoding.EncodeToString(k.Blob) }

// Name is the key's comment, or else its fingerprint as ssh-keygen -l prints it.
func (k Key) Name() string {
	if k.Comment != "" {
		return k.Comment
	}
	sum := sha256.Sum256(k.Blob)
	return "SHA256:" + base64.RawStdEncoding.EncodeToString(sum[:])
}

// SamePerson reports whether two names are one person's. What follows an @ is only where a key was made.
func SamePerson(a, b string) bool {
	a, _, _ = strings.Cut(a, "@")
	b, _, _ = strings.Cut(b, "@")
	return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b))
}

// SameOwner reports whether two keys are one, or bear one person's name.
func (k Key) SameOwner(other Key) bool {
	return bytes.Equal(k.Blob, other.Blob) || SamePerson(k.Name(), other.Name())
}

// The parts of OpenSSH's PROTOCOL.sshsig that do not vary here.
const (
	magic   = "SSHSIG"
	version = "\x00\x00\x00\x01"
)

func signedData(namespace string, message []byte) []byte {
	sum := sha512.Sum512(message)
	return append([]byte(magic), join([]byte(namespace), nil, []byte("sha512"), sum[:])...)
}

// envelope is all of a signature that comes before the key's own.
func (k Key) envelope(namespace string) []byte {
	return append([]byte(magic+version), join(k.Blob, []byte(namespace), nil, []byte("sha512"))...)
}

// Verify reports whether signature is the key's over the message, as ssh-keygen -Y sign makes one.
func (k Key) Verify(namespace string, message, signature []byte) bool {
	tail, ok := bytes.CutPrefix(signature, k.envelope(namespace))
	outer := wire(tail)
	inner := wire(outer.next())
	algorithm, value := string(inner.next()), inner.next()
	data := signedData(namespace, message)
	// A token adds its flags and a counter, and signs them between two digests (OpenSSH's PROTOCOL.u2f).
	if k.onToken() {
		application, sum := sha256.Sum256(k.application), sha256.Sum256(data)
		ok = ok && len(inner) == 1+4
		data, inner = slices.Concat(application[:], inner, sum[:]), nil
	}
	if !ok || len(outer)+len(inner) > 0 {
		return false
	}
	switch public := k.public.(type) {
	case ed25519.PublicKey:
		return algorithm == k.kind && ed25519.Verify(public, data, value)
	case *ecdsa.PublicKey:
		sum, pair := sha256.Sum256(data), wire(value)
		r, s := pair.number(), pair.number()
		return algorithm == k.kind && bytes.Equal(value, join(mpint(r), mpint(s))) && ecdsa.Verify(public, sum[:], r, s)
	case *rsa.PublicKey:
		sum := sha512.Sum512(data)
		return algorithm == rsaSHA512 && rsa.VerifyPKCS1v15(public, crypto.SHA512, sum[:], value) == nil
	}
	return false
}

// wire is what is left of a list of strings, each after its length (RFC 4251).
type wire []byte

// next returns nil, and takes nothing, where no whole string is left.
func (w *wire) next() []byte {
	if len(*w) < 4 || uint64(binary.BigEndian.Uint32(*w)) > uint64(len(*w)-4) {
		return nil
	}
	end := 4 + int(binary.BigEndian.Uint32(*w))
	value := (*w)[4:end]
	*w = (*w)[end:]
	return value
}

func (w *wire) number() *big.Int { return new(big.Int).SetBytes(w.next()) }

func mpint(n *big.Int) []byte { return n.FillBytes(make([]byte, n.BitLen()/8+1)) }

func join(values ...[]byte) (joined []byte) {
	for _, value := range values {
		joined = append(binary.BigEndian.AppendUint32(joined, uint32(len(value))), value...)
	}
	return joined
}
