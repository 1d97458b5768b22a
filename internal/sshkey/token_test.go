package sshkey

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/pem"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// The test plays the token, and OpenSSH confirms that it plays it right.
func TestSignaturesOfSecurityTokens(t *testing.T) {
	if _, err := exec.LookPath("ssh-keygen"); err != nil {
		t.Skip("OpenSSH is not installed")
	}
	message, application, flagsAndCounter := []byte("yes\n"), []byte("ssh:"), []byte{1, 0, 0, 0, 7}
	first, last := sha256.Sum256(application), sha256.Sum256(signedData("test", message))
	signed := slices.Concat(first[:], flagsAndCounter, last[:])

	edPublic, edPrivate, _ := ed25519.GenerateKey(nil)
	ecPrivate, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	point, _ := ecPrivate.PublicKey.Bytes()
	sum := sha256.Sum256(signed)
	r, s, _ := ecdsa.Sign(rand.Reader, ecPrivate, sum[:])
	for kind, token := range map[string][2][]byte{
		typeTokenEd25519: {join(edPublic), ed25519.Sign(edPrivate, signed)},
		typeTokenECDSA:   {join([]byte("nistp256"), point), join(mpint(r), mpint(s))},
	} {
		line := kind + " " + base64.StdEncoding.EncodeToString(slices.Concat(join([]byte(kind)), token[0], join(application)))
		key, err := Parse(line)
		if err != nil {
			t.Fatal(err)
		}
		signature := append(key.envelope("test"), join(append(join([]byte(kind), token[1]), flagsAndCounter...))...)
		dir := t.TempDir()
		for name, content := range map[string][]byte{"signers": []byte("token " + line), "sig": pem.EncodeToMemory(&pem.Block{Type: "SSH SIGNATURE", Bytes: signature})} {
			if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		verify := exec.Command("ssh-keygen", "-Y", "verify", "-f", "signers", "-I", "token", "-n", "test", "-s", "sig")
		verify.Dir, verify.Env, verify.Stdin = dir, []string{"HOME=" + dir}, bytes.NewReader(message)
		if out, err := verify.CombinedOutput(); err != nil || !key.Verify("test", message, signature) {
			t.Errorf("%s does not verify: %v: %s", kind, err, out)
		}
		if signature[len(signature)-1]++; key.Verify("test", message, signature) {
			t.Errorf("%s: the counter does not matter", kind)
		}
	}
}
